"""Weights that stay quantised in blocks: MatMulNBits, GatherBlockQuantized, and DequantizeLinear before a MatMul."""

import itertools
import json
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import explain, mortise


def pack(codes, bits):
    """Along the last axis, which is padded to whole bytes."""
    per_byte = 8 // bits
    padded = np.pad(codes, [(0, 0)] * (codes.ndim - 1) + [(0, -codes.shape[-1] % per_byte)])
    return (padded.reshape(*codes.shape[:-1], -1, per_byte) << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


def rounded(a, block):
    """To 8 bits, in the groups that aicore uses."""
    size = np.gcd(block, 32)
    groups = np.pad(a, [(0, 0), (0, -a.shape[1] % size)]).reshape(len(a), -1, size)
    peaks = np.abs(groups).max(-1, keepdims=True)
    peaks[peaks == 0] = 1
    return (np.rint(groups * (np.float32(127) / peaks)) * (peaks / 127.0)).reshape(len(a), -1)[:, : a.shape[1]]


@dataclass
class Weights:
    operands: list[str]
    attributes: dict[str, int]
    matrix: np.ndarray  # [K, N], in float64.


def weights(cases, depth, columns, bits=4, block=32, zero_points=None, short_scales=False, codes=None):
    blocks = -(-depth // block)
    codes = cases.rng.integers(2**bits, size=(columns, blocks, block)) if codes is None else codes
    scales = cases.array([columns, blocks]) / 2**bits
    if short_scales:
        scales = scales.astype(ml_dtypes.bfloat16).astype(np.float32)
    operands = [cases.constant(pack(codes, bits)), cases.constant(scales), ""]
    zeros = np.full(scales.shape, 2 ** (bits - 1))
    if zero_points == "packed":
        zeros = cases.rng.integers(2**bits, size=scales.shape)
        operands[2] = cases.constant(pack(zeros, bits))
    elif zero_points == "float":
        zeros = zeros.astype(np.float32) + cases.array(scales.shape)
        operands[2] = cases.constant(zeros)
    matrix = ((codes - zeros[..., None].astype(np.float64)) * scales[..., None]).reshape(columns, -1)[:, :depth].T
    return Weights(operands, {"K": depth, "N": columns, "bits": bits, "block_size": block}, matrix)


def product(cases, x, right, level=0, bias=None):
    """The name of a MatMulNBits' result, and its value."""
    a = cases.inputs[x]
    operands = [*right.operands, "", cases.constant(bias)] if bias is not None else filter(None, right.operands)
    name = cases.op("com.microsoft.MatMulNBits", x, *operands, accuracy_level=level, **right.attributes)
    left = rounded(a, right.attributes["block_size"]) if level == 4 else a
    return name, left @ right.matrix + (0 if bias is None else bias)


def check(cases, results):
    cases.outputs += [name for name, _ in results]
    cases.check(expected=[value for _, value in results])


@pytest.mark.parametrize("level", [0, 4])
def test_every_form_of_weights(cases, level):
    results = []
    sizes = itertools.cycle(
        [(1, 100, 33), (2, 256, 1), (7, 77, 70), (1, 7, 16), (5, 129, 41), (3, 64, 129), (4, 300, 9)]
    )
    for bits, block, zero_points in itertools.product((2, 4, 8), (8, 16, 24, 32, 64, 256), (None, "packed", "float")):
        rows, depth, columns = next(sizes)
        right = weights(cases, depth, columns, bits, block, zero_points, short_scales=len(results) % 2 == 0)
        bias = cases.array([columns]) if len(results) % 5 < 2 else None
        results.append(product(cases, cases.input([rows, depth]), right, level, bias))
    check(cases, results)


def test_several_bands_and_threads(cases):
    right = weights(cases, 1000, 601)
    check(cases, [product(cases, cases.input([rows, 1000]), right, level) for rows in (1, 2, 70) for level in (0, 4)])


def test_the_largest_codes_do_not_saturate(cases):
    results = []
    for bits, sign, is_top in itertools.product((4, 8), (1, -1), (False, True)):
        right = weights(cases, 256, 20, bits, 128, codes=np.full((20, 2, 128), is_top * (2**bits - 1)))
        results.append(product(cases, cases.input(np.full((5, 256), sign, np.float32)), right, level=4))
    check(cases, results)


def test_activations_that_8_bits_cannot_hold_are_not_rounded(cases):
    right = weights(cases, 70, 40, zero_points="packed")
    results = []
    for rows, odd in itertools.product((1, 5), (np.nan, np.inf, -np.inf, 1e-37)):
        a = cases.array([rows, 70])
        a[-1, 64:] = [0, 0, 0, 0, 0, odd]
        with np.errstate(all="ignore"):
            results.append((product(cases, cases.input(a), right, level=4)[0], a @ right.matrix))
    results.append(product(cases, cases.input(np.zeros((2, 70), np.float32)), right, level=4))
    check(cases, results)


@pytest.mark.parametrize("operand", [1, 2], ids=["scales", "zero points"])
def test_weights_that_are_not_finite_act_one_by_one(cases, operand):
    """Infinite products with both signs sum to NaN. The depth of 33 leaves a block with one weight, and padding."""
    for rows, level, bits in itertools.product((1, 2, 5), (0, 4), (4, 8)):
        right = weights(cases, 33, 40, bits, 16, zero_points="float")
        columns, blocks = [1, 9, 17, 20, 39], [0, 2, 1, 2, 1]
        cases.weights[right.operands[operand]][columns, blocks] = [np.inf, np.inf, -np.inf, -np.inf, np.nan]
        x = cases.input([rows, 33])
        cases.output("Relu", product(cases, x, right, level)[0])
        gate = cases.op("Relu", product(cases, x, weights(cases, 33, 40, bits, 16), level)[0])
        cases.output("Mul", gate, product(cases, x, right, level)[0])
    cases.check_against_other_stores()


def test_a_sum_that_would_overflow_before_it_is_scaled(cases):
    right = weights(cases, 70, 40, bits=8)
    check(cases, [product(cases, cases.input(cases.array([rows, 70]) * np.float32(3e36)), right) for rows in (1, 2, 3)])


def test_a_bias_a_residual_and_an_activation_are_fused(cases):
    results = []
    for rows, level, broadcasts in itertools.product((1, 6), (0, 4), (False, True)):
        y, value = product(cases, cases.input([rows, 50], dynamic=True), weights(cases, 50, 37), level)
        bias, residual = cases.array([37]), cases.array([1 if broadcasts else rows, 37])
        y = cases.op("Add", cases.input(residual, dynamic=True), cases.op("Add", y, cases.constant(bias)))
        results.append((cases.op("Relu", y), np.maximum(value + bias + residual, 0)))
    check(cases, results)
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedBlockProduct": 4 * 8}


def test_a_gated_activation_is_one_group_with_both_products(cases):
    results = []
    for rows, level in itertools.product((1, 9), (0, 4)):
        x = cases.input([rows, 500])
        up, up_value = product(cases, x, weights(cases, 500, 301, bits=8), level, cases.array([301]))
        gate, value = product(cases, x, weights(cases, 500, 301), level)
        factors = [cases.op("Mul", gate, cases.op("Sigmoid", gate)), up]
        results.append((cases.op("Mul", *factors[:: 1 if level else -1]), value / (1 + np.exp(-value)) * up_value))
    check(cases, results)
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedBlockProduct": 5 * 4}


def test_products_of_different_inputs_gate_each_other_outside_their_groups(cases):
    gate, value = product(cases, cases.input([3, 40]), weights(cases, 40, 20))
    up, up_value = product(cases, cases.input([1, 40]), weights(cases, 40, 20))
    check(cases, [(cases.op("Mul", cases.op("Relu", gate), up), np.maximum(value, 0) * up_value)])


def standard_blocks(cases, dtype, shape, axis, block, has_zero_points):
    """The codes, scales and zero points of the standard's operators, and the numbers that they stand for."""
    limits = ml_dtypes.iinfo(dtype)
    blocks = [-(-extent // block) if i == axis else extent for i, extent in enumerate(shape)]
    codes, zeros = (cases.rng.integers(limits.min, limits.max + 1, each) for each in (shape, blocks))
    scales = cases.array(blocks)
    operands = [codes.astype(dtype), scales, zeros.astype(dtype)][: 2 + has_zero_points]
    block_of = np.arange(shape[axis]) // block
    numbers = (codes - has_zero_points * zeros.take(block_of, axis)) * scales.take(block_of, axis).astype(np.float64)
    return [cases.constant(each) for each in operands], numbers


def test_dequantize_linear_before_a_matmul(cases):
    results = []
    sizes = itertools.cycle([(1, 75, 16), (5, 64, 32), (2, 33, 2**30)])
    for dtype, axis, has_zero_points in itertools.product(
        (ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8), (0, 1), (False, True)
    ):
        rows, depth, block = next(sizes)
        operands, numbers = standard_blocks(
            cases, dtype, [depth, 35][:: -1 if axis else 1], axis, block, has_zero_points
        )
        right = cases.op("DequantizeLinear", *operands, axis=axis, block_size=block)
        a = cases.array([2, rows, depth][rows == 1 :])
        y = cases.op("MatMul", cases.input(a), cases.op("Transpose", right) if axis else right)
        results.append((y, a @ (numbers.T if axis else numbers)))
    check(cases, results)
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedBlockProduct": 2 * 16 + 8}


def test_blocks_across_the_columns_are_dequantised_ahead(cases):
    operands, numbers = standard_blocks(cases, np.int8, [32, 32], 1, 16, True)
    a = cases.array([3, 32])
    right = cases.op("DequantizeLinear", *operands, axis=1, block_size=16)
    check(cases, [(cases.op("MatMul", cases.input(a), right), a @ numbers)])
    assert "FusedBlockProduct" not in cases.groups()


def gather(cases, operands, table, indices, **attributes):
    codes, *parameters = filter(None, operands)
    name = cases.op("com.microsoft.GatherBlockQuantized", codes, cases.input(indices), *parameters, **attributes)
    is_valid = (indices >= -len(table)) & (indices < len(table))
    return name, table[indices % len(table)] * is_valid[..., None]


def test_gather(cases):
    indices = np.int64([[0, 36, -1, 17], [-37, 37, -38, 2**40]])
    results = []
    for dtype, has_zero_points in itertools.product((ml_dtypes.int4, ml_dtypes.uint4), (False, True)):
        operands, table = standard_blocks(cases, dtype, [37, 43], 1, 16, has_zero_points)
        results.append(gather(cases, operands, table, indices, block_size=16))
    for bits, zero_points in itertools.product((2, 4, 8), (None, "packed")):
        rows = weights(cases, 96, 37, bits, zero_points=zero_points)
        cases.weights[rows.operands[0]].shape = (37, -1)
        results.append(gather(cases, rows.operands, rows.matrix.T, np.int32(indices[0]), bits=bits, block_size=32))
    check(cases, results)
    assert all(node["stores"] == ["aicore"] and not node["group"] for node in explain(cases.model()))


@pytest.mark.parametrize("rows", [1, 5])
def test_a_compiled_file_holds_a_tied_table_once_and_packed(cases, rows, tmp_path):
    tied = weights(cases, 256, 2048, short_scales=True)
    table = cases.op("Reshape", tied.operands[0], cases.constant(np.int64([2048, -1])))
    results = [
        gather(cases, [table, tied.operands[1]], tied.matrix.T, np.int64([5, 2047]), block_size=32),
        product(cases, cases.input([rows, 256]), tied, level=4),
    ]
    cases.outputs += [name for name, _ in results]
    onnx.save(cases.model(), tmp_path / "model.onnx")
    assert mortise("compile", "model.onnx", "--output", "model.mtm", "--strip", cwd=tmp_path).returncode == 0
    assert (tmp_path / "model.mtm").stat().st_size < 0.6 * 256 * 2048
    for name, array in cases.inputs.items():
        np.save(tmp_path / name, array)
    inputs = [f"--input={name}={name}.npy" for name in cases.inputs]
    done = mortise("run", "model.mtm", *inputs, "--output-dir", ".", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for i, (_, value) in enumerate(results):
        np.testing.assert_allclose(np.load(tmp_path / f"output_{i}.npy"), value, atol=1e-4)


def test_compare_allows_rounding_only_at_accuracy_level_4(cases, tmp_path):
    right = weights(cases, 128, 40)
    cases.outputs += [product(cases, cases.input([4, 128]), right, level)[0] for level in (0, 4)]
    onnx.save(cases.model(), tmp_path / "model.onnx")
    done = mortise("compare", "model.onnx", "--store", "aicore", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    tolerances = {node["name"]: node["tolerance"] for node in json.loads(done.stdout)["nodes"]}
    assert tolerances[cases.outputs[0]] < 1e-3 < tolerances[cases.outputs[1]] < 0.05


def test_compare_allows_for_an_outlier_that_costs_its_block_its_digits(cases, tmp_path):
    codes = cases.rng.integers(16, size=(40, 2, 32))
    codes[..., 0] = 8  # The outliers meet weights of zero.
    a = cases.array([4, 64])
    a[:, ::32] = 100
    cases.outputs.append(product(cases, cases.input(a), weights(cases, 64, 40, codes=codes), level=4)[0])
    onnx.save(cases.model(), tmp_path / "model.onnx")
    np.save(tmp_path / "a.npy", a)
    done = mortise("compare", "model.onnx", "--store", "aicore", "--input", "0=a.npy", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout)["nodes"][0]["max_rel_error"] > 0.05
