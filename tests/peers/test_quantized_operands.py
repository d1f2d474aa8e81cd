"""Where the quantised operators of com.microsoft run, and what they say to operands that do not suit them."""

import mortise
import numpy as np
import pytest
from harness import explain
from judged import by_mortise, one_node, run_node

f32, u8 = np.float32, np.uint8
A, B = np.ones((3, 8), u8), np.ones((8, 4), np.int8)
SCALE, ZERO, B_ZERO = f32(0.5), u8(3), np.int8(0)
QA, QB, QY = [A, SCALE, ZERO], [B, SCALE, B_ZERO], [SCALE, ZERO]
IMAGE = np.ones((1, 3, 4, 4), u8)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "group"),
    [
        ("QGemm", [*QA, B.T, f32([1, 2, 3, 4]), B_ZERO, np.int32([1, 2, 3, 4]), *QY], {"transB": 1}, None),
        ("MatMulIntegerToFloat", [A, B, f32([1]), SCALE, ZERO, B_ZERO, f32([1, 2, 3, 4])], {}, "FusedIntegerProduct"),
        ("DynamicQuantizeMatMul", [f32(A), B, f32([1, 2, 3, 4]), B_ZERO, f32([1, 2, 3, 4])], {}, "FusedIntegerProduct"),
        ("QLinearAdd", [*QA, *QA, *QY], {}, None),
        ("QLinearSigmoid", [*QA, f32([1]), u8([0])], {}, None),
        ("QLinearGlobalAveragePool", [IMAGE, *QY, *QY], {"channels_last": 1}, None),
    ],
)
def test_the_parts_go_to_the_fast_store(op_type, inputs, attributes, group):
    (node,) = explain(one_node(op_type, inputs, constants=range(1, len(inputs)), **attributes)[0])
    assert (node["stores"], node["group"]) == (["aicore"], group)


def lstm(w_scale):
    weights = np.ones((1, 1, 4), u8)
    return [np.ones((2, 1, 1), f32), weights, weights, *[None] * 5, w_scale, u8([0]), f32([1]), u8([0])]


def embedding(ids, segments=None, mask=None):
    scales, zeros = [SCALE, SCALE, None, SCALE, SCALE], [ZERO, ZERO, None, ZERO, ZERO]
    return [np.int32(ids), segments, A, A, None, A[0], A[0], mask, *scales, *zeros]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("QLinearAdd", [*QA, *QB, *QY], {}, "inconsistent type"),
        ("QLinearAdd", [*QA, A[:2], *QY, *QY], {}, "Incompatible dimensions"),
        ("QLinearAdd", [A, np.ones(8, f32), ZERO, *QA, *QY], {}, r"scale is float32\[8\]; wanted one number"),
        ("QLinearMul", [*QA, *QA, SCALE, u8([])], {}, r"output's zero point is uint8\[0\]; wanted one number"),
        ("QLinearSigmoid", [*QA, *QY, SCALE], {}, "6 inputs; only 5"),
        ("QLinearConcat", [*QY, *QA, A], {"axis": 0}, "it has 6 inputs; wanted 2, and then"),
        ("QLinearConcat", [*QY, *QB], {"axis": 0}, "wanted uint8, float32 and uint8"),
        ("QLinearConcat", [*QY, A, SCALE, None], {"axis": 0}, "is left out|empty string"),
        ("QLinearSoftmax", [*QA, *QY], {}, "Required attribute 'opset'"),
        ("QLinearSoftmax", [*QA, *QY], {"opset": 13, "axis": 2}, "axis"),
        ("QLinearSoftmax", [*QA, *QY], {"opset": 11, "axis": 2}, "axis"),
        ("QLinearGlobalAveragePool", [*QA, *QY], {"channels_last": 1}, "has rank 2; wanted at least 3"),
        ("QLinearAveragePool", [IMAGE, *QY, *QY], {"kernel_shape": [2, 0]}, "'kernel_shape' holds 0"),
        ("NhwcMaxPool", [IMAGE], {"kernel_shape": [2]}, "kernel_shape"),
        ("QGemm", [*QA, *QB], {"transB": 1}, "Incompatible dimensions"),
        ("QGemm", [A[None], *QY, *QB], {}, r"A is uint8\[1,3,8\]; wanted rank 2"),
        ("QGemm", [*QA, *QB, np.ones((2, 3, 4), np.int32)], {}, "C is .* does not broadcast"),
        ("QGemm", [*QA, *QB, None, SCALE], {}, "only one of y_scale and y_zero_point"),
        ("MatMulIntegerToFloat", [A, B, SCALE, SCALE, u8([1, 2, 3])], {}, "a_zero_point is uint8"),
        ("DynamicQuantizeMatMul", [f32(A), B, f32([1, 2, 3])], {}, "the scale is .* does not broadcast"),
        ("DynamicQuantizeLSTM", lstm(f32([1, 2])), {"hidden_size": 1}, "a scale or zero point of W has shape"),
        ("QEmbedLayerNormalization", embedding([[0]], np.int32([[0]])), {"outputs": 2}, "only one of segment_ids"),
        ("QEmbedLayerNormalization", embedding([[0]], mask=np.int32([[1, 1]])), {"outputs": 2}, "mask has shape"),
        ("QEmbedLayerNormalization", embedding([[3]]), {"outputs": 2}, "index"),
        ("QEmbedLayerNormalization", embedding([[0] * 4]), {"outputs": 2}, "index"),
    ],
)
def test_bad_operands(op_type, inputs, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        run_node(op_type, inputs, **attributes)


def test_a_scale_that_turns_out_to_be_a_vector():
    with pytest.raises(mortise.Error, match="Reshape"):
        by_mortise(*one_node("QLinearSigmoid", [A, np.ones(8, f32), None, SCALE], is_open=True))
