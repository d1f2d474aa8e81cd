"""Weights that are quantised in blocks."""

import ml_dtypes
import mortise
import numpy as np
import pytest
from harness import explain
from judged import assert_node_matches, by_mortise, by_onnxruntime, normal, one_node, run_node


def random_bytes(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(256, size=shape, dtype=np.uint8)


def nbits(bits=4, depth=64, block=16, columns=6, zero_points=None, dtype=np.float32, rows=(2, 3)):
    """The inputs and attributes of a MatMulNBits whose results are near 1."""
    blocks = -(-depth // block)
    scales = (normal(columns, blocks) / 2**bits / depth**0.5).astype(dtype)
    inputs = [normal(*rows, depth, dtype=dtype), random_bytes(columns, blocks, block * bits // 8), scales, None]
    if zero_points == "packed":
        inputs[3] = random_bytes(columns, -(-blocks * bits // 8), seed=1)
    elif zero_points == "float":
        inputs[3] = 2 ** (bits - 1) + normal(columns, blocks, seed=1, dtype=dtype)
    return inputs, {"K": depth, "N": columns, "bits": bits, "block_size": block}


def nbits_by_numpy(inputs, attributes):
    a, packed, scales, zero_points = inputs
    bits = attributes["bits"]
    codes = (packed[..., None] >> np.arange(0, 8, bits) & 2**bits - 1).reshape(*scales.shape, -1)
    weights = ((codes - zero_points[..., None]) * scales[..., None]).reshape(len(scales), -1)
    return [(a @ weights[:, : attributes["K"]].T).astype(a.dtype)]


@pytest.mark.parametrize("constants", [(), range(1, 6)])
@pytest.mark.parametrize("zero_points", [None, "packed", "float"])
@pytest.mark.parametrize(("depth", "block"), [(64, 32), (40, 16), (7, 128)])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_matmul_nbits(bits, depth, block, zero_points, constants):
    inputs, attributes = nbits(bits, depth, block, zero_points=zero_points)
    # ONNX Runtime has float zero points only with 4 bits.
    expected = nbits_by_numpy(inputs, attributes) if zero_points == "float" and bits != 4 else None
    assert_node_matches("MatMulNBits", inputs, constants=constants, expected=expected, **attributes)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("zero_points", [None, "packed", "float"])
def test_a_bias_and_flat_parameters(zero_points, dtype):
    inputs, attributes = nbits(depth=48, zero_points=zero_points, dtype=dtype, rows=())
    inputs[2:] = [None if each is None else each.ravel() for each in inputs[2:]] + [None, normal(6, dtype=dtype)]
    assert_node_matches("MatMulNBits", inputs, constants=range(1, 6), **attributes)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_accuracy_levels_below_4_are_exact(level):
    inputs, attributes = nbits()
    exact = by_onnxruntime(*one_node("MatMulNBits", inputs, **attributes))
    assert_node_matches("MatMulNBits", inputs, constants=[1, 2], expected=exact, accuracy_level=level, **attributes)


@pytest.mark.parametrize("block", [16, 32, 128])
@pytest.mark.parametrize("bits", [4, 8])
def test_accuracy_level_4_rounds_no_more_than_onnx_runtime_does(bits, block):
    inputs, attributes = nbits(bits, depth=256, block=block, columns=64, zero_points="packed", rows=(16,))
    (exact,) = by_onnxruntime(*one_node("MatMulNBits", inputs, **attributes))
    model, feed = one_node("MatMulNBits", inputs, constants=[1, 2, 3], accuracy_level=4, **attributes)
    np.testing.assert_allclose(by_mortise(model, feed, exclude=["aicore"])[0], exact, atol=1e-5)
    # Its rule is to round each block to 127 steps, where the processor has the kernels.
    blocks = inputs[0].reshape(16, -1, block)
    steps = np.abs(blocks).max(-1, keepdims=True) / 127
    rounded = (np.rint(blocks / steps) * steps).reshape(16, -1)
    (theirs,) = by_onnxruntime(*one_node("MatMulNBits", [rounded, *inputs[1:]], **attributes))
    assert np.linalg.norm(by_mortise(model, feed)[0] - exact) < 1.01 * np.linalg.norm(theirs - exact)


def test_no_rows():
    inputs, attributes = nbits(rows=(2, 0))
    assert_node_matches("MatMulNBits", inputs, constants=[1, 2], **attributes)


def test_weights_too_large_to_fold_whole_are_still_dequantised_only_once():
    inputs, attributes = nbits(depth=1024, block=128, columns=16400, zero_points="packed", rows=(1,))
    model, feed = one_node("MatMulNBits", inputs, constants=[1, 2, 3], **attributes)
    np.testing.assert_allclose(by_mortise(model, feed)[0], by_onnxruntime(model, feed)[0], atol=1e-5)
    assert [node["stores"] for node in explain(model)] == [["aicore"]]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("quant_type", [0, 1])
@pytest.mark.parametrize(("depth", "columns", "transposes"), [(32, 6, 1), (21, 5, 1), (21, 5, 0)])
def test_matmul_bnb4(depth, columns, transposes, quant_type, dtype):
    size = depth * columns
    a = normal(2, 3, depth if transposes else columns, dtype=dtype)
    inputs = [a, random_bytes(-(-size // 2)), normal(-(-size // 16), dtype=dtype) / 4]
    attributes = {"K": depth, "N": columns, "block_size": 16, "quant_type": quant_type, "transB": transposes}
    expected = None
    if not transposes:
        # ONNX Runtime's CPU kernel lacks this form, so it only supplies the weights.
        identity = [np.eye(depth, dtype=dtype), *inputs[1:]]
        expected = [a @ by_onnxruntime(*one_node("MatMulBnb4", identity, **attributes | {"transB": 1}))[0].T]
    assert_node_matches("MatMulBnb4", inputs, constants=[1, 2], expected=expected, **attributes)


INDICES = np.int64([[0, 4, -1], [-5, 2, 2]])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_gathering_from_bytes(bits, has_zero_points, dtype):
    zero_points = random_bytes(5, -(-3 * bits // 8), seed=1) if has_zero_points else None
    inputs = [random_bytes(5, 48 * bits // 8), INDICES, normal(5, 3, dtype=dtype), zero_points]
    for constants in ([0, 2, 3], []):
        assert_node_matches("GatherBlockQuantized", inputs, constants=constants, bits=bits, block_size=16)


@pytest.mark.parametrize("code", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize(
    ("shape", "gather_axis", "quantize_axis"),
    [((5, 32), 0, 1), ((5, 35), 0, -1), ((37, 6), 0, 0), ((20, 6), 1, 0), ((2, 5, 40), -2, 2)],
)
def test_gathering_from_four_bits(shape, gather_axis, quantize_axis, has_zero_points, code):
    blocks = list(shape)
    blocks[quantize_axis] = -(-shape[quantize_axis] // 16)
    zero_points = random_bytes(*blocks, seed=1).astype(code) if has_zero_points else None
    inputs = [random_bytes(*shape).astype(code), INDICES.astype(np.int32), normal(*blocks), zero_points]
    axes = {"gather_axis": gather_axis, "quantize_axis": quantize_axis}
    assert_node_matches("GatherBlockQuantized", inputs, constants=[0, 2, 3], block_size=16, **axes)


@pytest.mark.parametrize("code", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2fnuz, ml_dtypes.float4_e2m1fn])
@pytest.mark.parametrize(("block", "scales"), [(16, (5, 2)), (0, (5, 1)), (0, (1, 1))])
def test_gathering_from_small_floats(block, scales, code):
    inputs = [normal(5, 32).astype(code), INDICES, normal(*scales)]
    assert_node_matches("GatherBlockQuantized", inputs, constants=[0, 2], block_size=block)


@pytest.mark.parametrize("indices", [np.int64([5, 1, -6, 2**62]), np.int64(3), np.zeros((2, 0), np.int64)])
def test_unusual_indices(indices):
    assert_node_matches(
        "GatherBlockQuantized", [random_bytes(5, 16), indices, normal(5, 2)], constants=[0, 2], block_size=16
    )


@pytest.mark.parametrize(
    ("changed", "settings", "message"),
    [
        ({4: np.zeros(64, np.int32)}, {}, "g_idx is not implemented"),
        ({}, {"weight_prepacked": 1}, "weight_prepacked is 1; only 0"),
        ({1: random_bytes(6, 4, 6)}, {"bits": 3}, "bits is 3; only 2, 4 and 8"),
        ({}, {"block_size": 0}, "block_size is 0"),
        ({}, {"N": 7}, "B has 192 elements; wanted 224"),
        ({}, {"K": 2**31 - 1, "N": 2**31 - 1}, "A has 64 columns"),
        ({2: normal(5)}, {}, "scales has 5 elements; wanted 24"),
        ({3: random_bytes(24)}, {}, "zero_points has 24 elements; wanted 12"),
        ({5: normal(1)}, {}, r"bias has shape \[1\]; wanted \[6\]"),
    ],
)
def test_errors_of_matmul_nbits(changed, settings, message):
    inputs, attributes = nbits()
    inputs = [changed.get(i, each) for i, each in enumerate([*inputs, None, None])]
    with pytest.raises(mortise.Error, match=message):
        run_node("MatMulNBits", inputs, constants=[1, 2], **attributes | settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"block_size": 32}, r"scales has shape \[5,2\]; wanted \[5,1\]"),
        ({"block_size": 0}, "block_size is 0"),
        ({"gather_axis": 2}, "gather_axis is 2; wanted -2 to 1"),
        ({"gather_axis": 1}, "only if its last axis is quantised and not gathered"),
    ],
)
def test_errors_of_gathering(settings, message):
    with pytest.raises(mortise.Error, match=message):
        run_node("GatherBlockQuantized", [random_bytes(5, 16), INDICES, normal(5, 2)], **{"block_size": 16} | settings)
