"""The quantised operators of com.microsoft.

ONNX Runtime folds scales together, so a value beside a tie may round the other way: results may differ by one step.
"""

import ml_dtypes
import mortise
import numpy as np
import pytest
from judged import assert_matches, assert_node_matches, by_mortise, by_onnxruntime, one_node, without_ranks
from onnx import helper

f32 = np.float32
BYTES = [np.uint8, np.int8]
# Those that ONNX Runtime multiplies.
BYTE_PAIRS = [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def integers(rng, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def weights_of(rng, dtype, *shape):
    """Signed ones have 7 bits, since ONNX Runtime's products with larger ones saturate on processors without VNNI."""
    return integers(rng, dtype, *shape) // (2 if dtype == np.int8 else 1)


def above_lowest(dtype, steps):
    return dtype(np.iinfo(dtype).min + steps)


def quantized(rng, dtype, *shape, scale=0.043, zero=121):
    return [integers(rng, dtype, *shape), f32(scale), above_lowest(dtype, zero)]


def forms(op_type, inputs, data=(0,), **attributes):
    """As converters write it, with all but `data` constant; and with no constant and no size declared."""
    constants = [i for i, value in enumerate(inputs) if i not in data and value is not None]
    return [
        one_node(op_type, inputs, constants=constants, **attributes),
        one_node(op_type, inputs, is_open=True, **attributes),
    ]


def check(op_type, inputs, data=(0,), steps=1, atol=1e-6, **attributes):
    for model, feed in forms(op_type, inputs, data, **attributes):
        assert_matches(model, feed, steps=steps, atol=atol)
    assert_matches(without_ranks(model), feed, steps=steps, atol=atol)


def test_products_are_requantized_to_the_same_step(rng):
    """The factor is near 0.1, so every tenth sum lies beside a tie, and the precision of the scales decides it."""
    small = [rng.integers(0, 8, shape).astype(np.uint8) for shape in [(1, 16, 9, 9), (9, 16, 1, 1), (33, 16), (16, 33)]]
    for op_type, (a, b) in [("QLinearConv", small[:2]), ("QLinearMatMul", small[2:])]:
        inputs = [a, f32(0.3), np.uint8(0), b, f32(0.7), np.uint8(0), f32(2.1), np.uint8(3)]
        assert_matches(*one_node(op_type, inputs, domain="", constants=range(1, 8)))


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("op_type", ["QLinearAdd", "QLinearMul"])
@pytest.mark.parametrize(
    ("a", "b"), [((3, 37), (3, 37)), ((2, 3, 5), (5,)), ((), (4, 3)), ((4, 1), (3,)), ((0, 3), (3,))]
)
def test_binary(rng, op_type, dtype, a, b):
    result = [f32(0.071), above_lowest(dtype, 130)]
    check(op_type, [*quantized(rng, dtype, *a), *quantized(rng, dtype, *b, scale=0.029, zero=90), *result], (0, 3))


@pytest.mark.parametrize("dtype", BYTES)
def test_absent_zero_points_and_scales_as_vectors(rng, dtype):
    a, b = integers(rng, dtype, 40), integers(rng, dtype, 40)
    # ONNX Runtime's shape rule for QLinearAdd rejects both.
    plain = one_node("QLinearAdd", [a, f32(0.043), dtype(0), b, f32(0.029), dtype(7), f32(0.071), dtype(0)])
    loose = [a, f32([0.043]), None, b, f32([0.029]), np.array([7], dtype), f32([0.071])]
    assert_matches(*plain, steps=1)
    assert_node_matches("QLinearAdd", loose, expected=by_mortise(*plain))
    check("QLinearSigmoid", [a, f32([0.043]), None, f32([0.009]), None])


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize(
    ("op_type", "scale", "attributes"),
    [("QLinearSigmoid", 1 / 256, {}), ("QLinearLeakyRelu", 0.021, {}), ("QLinearLeakyRelu", 0.031, {"alpha": 0.3})],
)
def test_activations_of_every_byte(dtype, op_type, scale, attributes):
    x = np.arange(256).astype(dtype)
    check(op_type, [x, f32(0.043), above_lowest(dtype, 121), f32(scale), above_lowest(dtype, 20)], **attributes)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("axis", [None, 0, 1, -2, 2])
def test_softmax(rng, dtype, opset, axis):
    inputs = [*quantized(rng, dtype, 2, 3, 5), f32(1 / 256), above_lowest(dtype, 0)]
    check("QLinearSoftmax", inputs, opset=opset, axis=axis)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_concat(rng, dtype, axis):
    parts = [value for scale in (0.043, 0.017, 0.09) for value in quantized(rng, dtype, 2, 3, 4, scale=scale)]
    check("QLinearConcat", [f32(0.043), above_lowest(dtype, 121), *parts], (2, 5, 8), axis=axis)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("shape", [(3, 7), (3, 1)])
def test_where(rng, dtype, shape):
    x, y = quantized(rng, dtype, 3, 7), quantized(rng, dtype, 7, scale=0.029, zero=90)
    check("QLinearWhere", [rng.random(shape) < 0.5, *x, *y, f32(0.051), above_lowest(dtype, 110)], (0, 1, 4))


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize(("axes", "keepdims"), [([1], 1), ([0, -1], 0)])
def test_reduce_mean(rng, dtype, axes, keepdims):
    """ONNX Runtime has its schema, but no kernel."""
    x, scale, zero = quantized(rng, dtype, 3, 5, 7)
    wanted = np.rint((x.astype(int) - zero).mean(tuple(axes), keepdims=bool(keepdims)) * scale / 0.031) + zero
    for model, feed in forms("QLinearReduceMean", [x, scale, zero, f32(0.031), zero], axes=axes, keepdims=keepdims):
        np.testing.assert_array_equal(by_mortise(model, feed)[0], wanted.astype(dtype), strict=True)


WINDOWS = [
    {"kernel_shape": [2, 3]},
    {"kernel_shape": [3, 3], "strides": [2, 1], "pads": [1, 0, 2, 1]},
    {"kernel_shape": [3, 2], "strides": [2, 2], "auto_pad": "SAME_UPPER"},
    {"kernel_shape": [3], "pads": [1, 1]},
    {"kernel_shape": [2, 2, 2]},
]
CEILING = {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}
DILATED = {"kernel_shape": [2, 2], "dilations": [2, 3]}


def image_shape(window, channels_last):
    sizes = (7, 9, 3)[: len(window["kernel_shape"])]
    return (2, *sizes, 4) if channels_last else (2, 4, *sizes)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("channels_last", [0, 1])
@pytest.mark.parametrize("window", [*WINDOWS, CEILING, WINDOWS[1] | {"count_include_pad": 1}])
def test_average_pool(rng, dtype, channels_last, window):
    inputs = [*quantized(rng, dtype, *image_shape(window, channels_last)), f32(0.031), above_lowest(dtype, 130)]
    check("QLinearAveragePool", inputs, channels_last=channels_last, **window)


def test_an_average_counts_nothing_beyond_the_padding():
    """As AveragePool, which it was quantised from. ONNX Runtime's QLinearAveragePool gives 90, 60, 60 and 40."""
    inputs = [np.full((1, 1, 4, 4), 90, np.uint8), f32(1), np.uint8(0), f32(1), np.uint8(0)]
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    assert by_mortise(*one_node("QLinearAveragePool", inputs, **window))[0].ravel().tolist() == [90] * 4


def test_a_negative_id_is_an_error(rng):
    words, positions, gamma = (integers(rng, np.uint8, *shape) for shape in [(9, 8), (5, 8), (8,)])
    scales, zeros = ([each, each, None, each, each] for each in (f32(0.1), np.uint8(1)))
    inputs = [np.int32([[1, -2]]), None, words, positions, None, gamma, gamma, None, *scales, *zeros]
    with pytest.raises(mortise.Error, match="no negative input_ids"):
        by_mortise(*one_node("QEmbedLayerNormalization", inputs, outputs=2))


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("channels_last", [0, 1])
@pytest.mark.parametrize("shape", [(2, 5, 7), (2, 5, 7, 3), (1, 2, 3, 4, 5)])
def test_global_average_pool(rng, dtype, channels_last, shape):
    inputs = [*quantized(rng, dtype, *shape), f32(0.013), above_lowest(dtype, 130)]
    check("QLinearGlobalAveragePool", inputs, channels_last=channels_last)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("window", [*WINDOWS, CEILING, DILATED])
def test_max_pool(rng, dtype, window):
    check("NhwcMaxPool", [integers(rng, dtype, *image_shape(window, 1))], steps=0, **window)


@pytest.mark.parametrize("channels_last", [0, 1])
@pytest.mark.parametrize("window", [*WINDOWS, DILATED])
def test_conv(rng, channels_last, window):
    for group, (dtype, weight_type) in zip([1, 2, 4], BYTE_PAIRS, strict=True):
        x = quantized(rng, dtype, *image_shape(window, channels_last))
        scale = rng.uniform(0.002, 0.004, 8 if group > 1 else ()).astype(f32)
        w = [
            weights_of(rng, weight_type, 8, 4 // group, *window["kernel_shape"]),
            scale,
            above_lowest(weight_type, 128),
        ]
        bias = [rng.integers(-9999, 9999, 8, np.int32)] if group < 4 else []
        inputs = [*x, *w, f32(0.041), above_lowest(dtype, 130), *bias]
        check("QLinearConv", inputs, channels_last=channels_last, group=group, **window)


@pytest.mark.parametrize(("dtype", "weight_type"), BYTE_PAIRS)
@pytest.mark.parametrize(("trans_a", "trans_b"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_gemm(rng, dtype, weight_type, trans_a, trans_b):
    a = quantized(rng, dtype, *((19, 5) if trans_a else (5, 19)))
    b = [weights_of(rng, weight_type, *((7, 19) if trans_b else (19, 7))), f32(0.003), above_lowest(weight_type, 128)]
    per_column = [b[0], rng.uniform(0.002, 0.004, 7).astype(f32), np.full(7, b[2])]
    result = [f32(0.057), above_lowest(dtype, 130)]
    for weights, c, y, alpha in [
        (b, (7,), result, None),
        (per_column, None, result, 0.7),
        (per_column, (5, 7), [], 1.5),
        (b, (5, 1), [], None),
    ]:
        bias = None if c is None else rng.integers(-9999, 9999, c, np.int32)
        # A sum and a bias of up to 8 are scaled apart, so their roundings show where they cancel.
        check("QGemm", [*a, *weights, bias, *y], transA=trans_a, transB=trans_b, alpha=alpha, atol=2e-6)


def weights_and_bias(rng, dtype, columns, has_zero, has_bias):
    scale = rng.uniform(0.002, 0.004, columns).astype(f32)
    zero = (above_lowest(dtype, 120) + rng.integers(0, 16, columns)).astype(dtype) if has_zero else None
    return weights_of(rng, dtype, 19, 7), scale, zero, rng.standard_normal(7, f32) if has_bias else None


PRODUCTS = [
    ((5, 19), (), False, False),
    ((2, 3, 19), (7,), True, True),
    ((19,), (1,), True, False),
    ((0, 19), (), True, True),
]


@pytest.mark.parametrize(("dtype", "weight_type"), BYTE_PAIRS)
@pytest.mark.parametrize("product", PRODUCTS)
def test_matmul_integer_to_float(rng, dtype, weight_type, product):
    a, a_scale, a_zero = quantized(rng, dtype, *product[0])
    b, b_scale, b_zero, bias = weights_and_bias(rng, weight_type, *product[1:])
    check("MatMulIntegerToFloat", [a, b, a_scale, b_scale, None if b_zero is None else a_zero, b_zero, bias], (0, 2, 4))


def test_scales_that_the_optimizer_swapped_or_that_are_for_rows(rng):
    a, b = integers(rng, np.uint8, 5, 19), weights_of(rng, np.int8, 19, 7)
    for shape in [(7,), (5, 1)]:
        check("MatMulIntegerToFloat", [a, b, rng.uniform(0.002, 0.004, shape).astype(f32), f32(0.043)])


@pytest.mark.parametrize("weight_type", BYTES)
@pytest.mark.parametrize("product", PRODUCTS)
def test_dynamic_quantize_matmul(rng, weight_type, product):
    check(
        "DynamicQuantizeMatMul",
        [rng.standard_normal(product[0], f32), *weights_and_bias(rng, weight_type, *product[1:])],
    )


def test_matmul_integer16(rng):
    check("MatMulInteger16", [integers(rng, np.int16, 2, 5, 19), integers(rng, np.int16, 19, 7) // 32], steps=0)
    a = np.uint16([[65535, 3]])
    for b, wanted in [(np.uint16([[65535], [2]]), np.uint32(65535**2 + 6)), (np.int16([[-2], [5]]), np.int32(-131055))]:
        np.testing.assert_array_equal(
            by_mortise(*one_node("MatMulInteger16", [a, b]))[0], np.array([[wanted]]), strict=True
        )


@pytest.mark.parametrize("dtype", [*BYTES, np.int16, np.uint16, ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize(("axis", "count"), [(None, ()), (None, 4), (0, 3), (-1, 6)])
def test_quantize_and_dequantize(rng, dtype, axis, count):
    """As a pair, since NumPy cannot take 4-bit integers from ONNX Runtime."""
    x, scale = rng.standard_normal((3, 4, 6), f32), rng.uniform(0.01, 0.3, count).astype(f32)
    model, feed = one_node(
        "QuantizeLinear", [x, scale, rng.integers(1, 7, count).astype(dtype)], constants=[1, 2], axis=axis
    )
    model.graph.node[0].output[0] = "steps"
    model.graph.node.append(
        helper.make_node("DequantizeLinear", ["steps", "x1", "x2"], ["y0"], domain="com.microsoft", axis=axis)
    )
    assert_matches(model, feed, rtol=0, atol=0)


def test_quantize_and_dequantize_without_zero_points(rng):
    check("QuantizeLinear", [rng.standard_normal(40, f32), f32(0.007)], steps=0)
    check("DequantizeLinear", [rng.integers(-99999, 99999, 40, np.int32), f32(0.007)])


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("has_segments", [False, True])
@pytest.mark.parametrize("has_mask", [False, True])
def test_embed_layer_normalization(rng, dtype, has_segments, has_mask):
    tables = [
        quantized(rng, dtype, *shape, scale=0.01 + 0.003 * i, zero=120 + i)
        for i, shape in enumerate([(11, 8), (9, 8), (2, 8), (8,), (8,)])
    ]
    if not has_segments:
        tables[2] = [None] * 3
    values, scales, zeros = zip(*tables, strict=True)
    ids, segments = rng.integers(0, 11, (2, 5), np.int32), rng.integers(0, 2, (2, 5), np.int32)
    mask = np.int32([[1, 1, 1, 0, 0], [1] * 5]) if has_mask else None
    inputs = [ids, segments if has_segments else None, *values, mask, *scales, *zeros]
    assert_node_matches(
        "QEmbedLayerNormalization",
        inputs,
        constants=[i for i in range(2, 18) if i != 7],
        outputs=2,
        epsilon=0.1 if has_mask else None,
    )


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"direction": "reverse", "clip": 0.8},
        {"direction": "bidirectional", "input_forget": 1},
        {"activations": ["HardSigmoid", "Tanh", "Softsign"], "activation_alpha": [0.3], "activation_beta": [0.4]},
    ],
)
def test_lstm(rng, dtype, is_full, attributes):
    directions, hidden = 2 if attributes.get("direction") == "bidirectional" else 1, 3
    shape = (directions, 4 * hidden) if is_full else (directions,)
    x, zero = rng.standard_normal((4, 2, 5), f32), np.full(shape, above_lowest(dtype, 128))
    w, r = (weights_of(rng, dtype, directions, depth, 4 * hidden) for depth in (5, hidden))
    w_scale, r_scale = rng.uniform(0.002, 0.004, (2, *shape)).astype(f32)
    bias, h, c, peepholes = (
        rng.uniform(-1, 1, (directions, *rest)).astype(f32) for rest in [[24], [2, 3], [2, 3], [9]]
    )
    optional = [bias, np.int32([4, 2]), h, c, peepholes] if is_full else [None] * 5
    attributes = attributes | {"hidden_size": hidden, "outputs": 3}
    inputs = [x, w, r, *optional, w_scale, zero, r_scale, zero]
    # ONNX Runtime also rounds the state, which lies within 1 of 0, to 8 bits. That is at most 1 / 255 for each of
    # `hidden` weights.
    check("DynamicQuantizeLSTM", inputs, atol=hidden * 128 * r_scale.max() / 255, **attributes)

    # Apart from that, it is exactly the LSTM of the rounded X and weights.
    steps, x_scale, x_zero = by_onnxruntime(*one_node("DynamicQuantizeLinear", [x], domain="", outputs=3))
    w, r = (
        (q.swapaxes(1, 2).astype(f32) - zero.flat[0]) * scale.reshape(directions, -1, 1)
        for q, scale in [(w, w_scale), (r, r_scale)]
    )
    plain = one_node("LSTM", [(steps.astype(f32) - x_zero) * x_scale, w, r, *optional], domain="", **attributes)
    found = by_mortise(*one_node("DynamicQuantizeLSTM", inputs, **attributes))
    for ours, theirs in zip(found, by_onnxruntime(*plain), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-6, strict=True)
