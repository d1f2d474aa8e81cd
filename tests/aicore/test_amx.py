"""The AMX microkernels, on the software model of the tiles. MORTISE_AICORE_AMX=on runs these on the hardware."""

import itertools
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import explain, mortise

from . import test_bfloat16, test_int8, test_quantized
from .test_bfloat16 import LOWERED, reference_of_rounded_operands, rounded
from .test_int8 import QuantizedCases

# The smallest float32 product that is split, and a little more, which leaves a rest at every edge.
ROWS, DEPTH, COLUMNS = 131, 391, 533


@pytest.fixture(autouse=True)
def instruction_set(monkeypatch):
    """Unlike the rest of this folder, these run only with the widest vectors, as AMX does."""
    monkeypatch.setenv("MORTISE_AICORE_AMX", "on" if os.environ.get("MORTISE_AICORE_AMX") == "on" else "model")


def test_bfloat16_operands_are_rounded_once(cases):
    test_bfloat16.test_products_round_each_operand_once(cases)


def test_bfloat16_attention(cases):
    test_bfloat16.test_attention_is_as_close_as_its_operands_allow(cases)


def test_every_edge_of_a_block_with_its_epilogue(cases):
    for (rows, depth), columns in itertools.product([(1, 1), (16, 32), (17, 33), (32, 7), (49, 70)], (5, 32, 33, 113)):
        y = cases.op("MatMul", cases.input([rows, depth]), cases.constant([depth, columns]))
        y = cases.op("Add", cases.op("Add", y, cases.constant([columns])), cases.input([rows, columns]))
        cases.output("Relu" if rows % 2 else "Abs", y)
    for arrays in (cases.inputs, cases.weights):
        arrays.update({name: rounded(x) for name, x in arrays.items()})
    cases.check(*LOWERED)


def perceptrons(cases):
    """Returns the results that only the next product reads."""
    hidden = []
    for shape, widths in [([2, 100, 70], [300, 70]), ([1, 9], [33, 5, 130, 9]), ([40], [64, 40])]:
        x = y = cases.op("Neg", cases.input(shape))
        for depth, columns in itertools.pairwise([shape[-1], *widths]):
            if y != x:
                y = cases.op("Gelu", y)
                hidden.append(y)
            if len(shape) == 2:
                y = cases.op("Gemm", y, cases.constant([columns, depth]), cases.constant([columns]), transB=1)
            else:
                y = cases.op("Add", cases.op("MatMul", y, cases.constant([depth, columns])), cases.constant([columns]))
        cases.output("Relu", cases.op("Add", y, x))
    return hidden


def test_results_that_only_products_read_stay_narrow(cases):
    hidden = perceptrons(cases)
    assert "FeedForward" not in cases.groups()
    products = [node for node in explain(cases.model(), *LOWERED) if node["op"] in ("MatMul", "Gemm")]
    assert [node["group"] for node in products] == ["FeedForward"] * 8
    fused = [cases.run(*LOWERED, "--threads", threads).outputs for threads in (1, 3)]
    cases.outputs += hidden
    apart = cases.run(*LOWERED).outputs[:3]
    for outputs in fused:
        for got, wanted in zip(outputs, apart, strict=True):
            np.testing.assert_array_equal(got, wanted)


def test_what_ends_a_run_of_products(cases):
    x, shared = cases.input([5, 5]), cases.constant([5, 5])
    cases.output("MatMul", cases.op("MatMul", x, shared), shared)
    for residual in (cases.input([5, 5]), cases.constant([5, 1])):
        y = cases.op("Add", cases.op("MatMul", x, cases.constant([5, 5])), residual)
        cases.output("MatMul", y, cases.constant([5, 5]))
    for attributes in ({"transA": 1}, {"alpha": 2.0}):
        cases.output("Gemm", cases.op("MatMul", x, cases.constant([5, 5])), cases.constant([5, 5]), **attributes)
    assert all(node["group"] != "FeedForward" for node in explain(cases.model(), *LOWERED))


def test_infinity_and_nan_stay_in_their_rows_and_columns(cases):
    x, weights = cases.array([20, 35]), cases.array([35, 70])
    x[3, 0], x[17, 34], weights[0, 64] = np.inf, np.nan, -np.inf
    cases.output("MatMul", cases.input(x), cases.constant(weights))
    cases.check(*LOWERED, expected=reference_of_rounded_operands(cases))


def test_bfloat16_flushes_subnormals(cases):
    cases.output("MatMul", cases.input(np.float32([[2**-127], [2**-126]])), cases.constant(np.float32([[4, 0.5]])))
    assert cases.run(*LOWERED).outputs[0].tolist() == [[0, 0], [2**-124, 0]]


@pytest.mark.parametrize("kind", ["symmetric", "asymmetric"])
def test_quantised_convolutions_are_exact(kind):
    test_int8.test_convolutions(QuantizedCases(), kind)


@pytest.mark.parametrize(
    "test",
    [
        test_int8.test_integer_convolutions_take_their_zero_point_at_launch,
        test_int8.test_a_convolution_takes_in_clips_and_a_residual,
        test_int8.test_qgemm,
    ],
)
def test_quantised_results_of_every_kind(test):
    test(QuantizedCases())


def test_integer_products_are_exact(cases):
    test_quantized.test_integer_products_are_exact(cases, 128)


def test_integer_products_with_their_epilogue(cases):
    test_quantized.test_scaling_bias_residual_and_activation_are_fused(cases)


def test_split_float32_is_as_exact_as_plain(cases):
    depth = 530  # Two blocks.
    y = cases.op("MatMul", cases.input([ROWS, depth]), cases.constant([depth, COLUMNS]))
    cases.output("Abs", cases.op("Add", cases.op("Add", y, cases.constant([COLUMNS])), cases.input([ROWS, COLUMNS])))
    (split,), (wanted,) = cases.run("--threads", 3).outputs, cases.reference(21)
    (plain,) = cases.run(env={"MORTISE_AICORE_AMX": "off"}).outputs
    assert np.mean(split != plain) > 0.5
    assert np.linalg.norm(split - wanted) < np.linalg.norm(plain - wanted)


def test_what_splitting_would_spoil_is_summed_in_float32(cases):
    x, weights = cases.array([ROWS, DEPTH]), cases.array([DEPTH, COLUMNS])
    x[0, 5], x[1, 390], weights[7, 530] = np.inf, np.nan, -np.inf
    x[32], x[32, 9], weights[9] = 0, np.finfo(np.float32).max, weights[9] / 8  # Its high part is infinite.
    x[64] *= 2.0**-120  # Its middle and low parts are subnormal.
    weights[:, 100] *= 2.0**-130
    cases.output("MatMul", cases.input(x), cases.constant(weights))
    (got,), (wanted,) = cases.run("--threads", 1).outputs, cases.reference(21)
    finite = np.isfinite(wanted)
    np.testing.assert_array_equal(got[~finite], wanted[~finite])
    with np.errstate(invalid="ignore"):
        # Each element by the size of its own terms, and by the rounding of subnormal ones.
        bound = 1e-6 * (abs(x).astype(float) @ abs(weights)) + DEPTH * 2.0**-149
        assert np.all((abs(got - wanted) <= bound)[finite])


def test_a_stripped_file_runs_only_with_the_tiles_that_it_was_packed_for(tmp_path):
    cases = QuantizedCases()
    x, weights = (rounded(cases.array(shape)) for shape in ([9, 100], [100, 70]))
    cases.output("MatMul", cases.input(x, dynamic=True), cases.constant(weights))
    small = [cases.rng.integers(-2, 3, shape).astype(np.float32) for shape in ([3, 40], [40, 70], [70, 9])]
    y = cases.op("MatMul", cases.input(small[0], dynamic=True), cases.constant(small[1]))
    cases.output("MatMul", y, cases.constant(small[2]))  # Integers up to 256 lose nothing in bfloat16.
    cases.outputs.append(cases.conv(cases.tensor(np.uint8, [1, 24, 9, 9]), np.uint8, [80, 24, 3, 3])[0])
    onnx.save(cases.model(), tmp_path / "model.onnx")
    done = mortise("compile", "model.onnx", "--output", "model.mtm", "--strip", *LOWERED, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    arguments = ["run", "model.mtm", "--output-dir", "."]
    for name, array in cases.inputs.items():
        np.save(tmp_path / f"{name}.npy", array)
        arguments += ["--input", f"{name}={name}.npy"]
    done = mortise(*arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for i, wanted in enumerate(cases.run("--exclude", "aicore").outputs):
        np.testing.assert_allclose(np.load(tmp_path / f"output_{i}.npy"), wanted, atol=1e-4)
    done = mortise(*arguments, cwd=tmp_path, env={"MORTISE_AICORE_AMX": "off"})
    assert done.returncode != 0
    assert "AMX" in done.stderr


def test_the_switch_says_what_is_wrong(cases):
    cases.output("Relu", cases.input([3]))
    assert "wanted on, off or model" in cases.run("--require", "aicore", env={"MORTISE_AICORE_AMX": "yes"}).stderr
    if "amx" not in Path("/proc/cpuinfo").read_text():
        result = cases.run("--require", "aicore", env={"MORTISE_AICORE_AMX": "on"})
        assert result.status != 0
        assert "MORTISE_AICORE_AMX is 'on', but " in result.stderr
