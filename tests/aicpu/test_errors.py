"""Bad data is an error that names the node, and never a signal or a stray read."""

import numpy as np
import pytest
from onnx import TensorProto


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize("op", ["Div", "Mod"])
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint64])
def test_integer_division_by_zero(node, op, dtype):
    assert "division by zero" in node.error(op, dtype([1, 2]), dtype([1, 0]))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_the_quotient_that_overflows(node, dtype):
    assert "overflows" in node.error("Div", dtype([np.iinfo(dtype).min]), dtype([-1]))


@pytest.mark.parametrize("index", [3, -4, 2**62])
def test_an_index_out_of_range(node, index):
    data, indices = ones(3), np.int64([index])
    wanted = f"index {index} is out of range"
    assert wanted in node.error("Gather", data, indices)
    assert wanted in node.error("GatherElements", data, indices)
    assert wanted in node.error("GatherND", data, indices)
    assert wanted in node.error("ScatterElements", data, indices, ones(1))
    assert wanted in node.error("ScatterND", data, indices[None], ones(1), reduction="add")
    assert wanted in node.error("MaxUnpool", ones(1, 1, 1), indices[None, None], kernel_shape=[3])
    assert wanted in node.error("RoiAlign", ones(3, 1, 2, 2), ones(1, 4), indices)
    assert wanted in node.error("NegativeLogLikelihoodLoss", ones(1, 3), indices)
    assert wanted in node.error("RotaryEmbedding", ones(1, 1, 1, 2), ones(3, 1), ones(3, 1), indices[None])
    assert wanted in node.error("TensorScatter", ones(1, 3, 1), ones(1, 1, 1), indices, opset=24)


MISFITS = [
    ("BatchNormalization", [ones(1, 3, 2), ones(2), ones(2), ones(2), ones(2)], {"opset": 9}),
    ("Cast", [np.array(["many"], object)], {"to": TensorProto.FLOAT}),
    ("CausalConvWithState", [ones(1, 2, 4), ones(2, 1, 3), None, ones(1, 2, 1)], {"opset": 27, "outputs": 2}),
    ("CenterCropPad", [ones(2, 2), np.int64([-1, 2])], {}),
    ("Clip", [ones(2), ones(0)], {}),
    ("Col2Im", [ones(1, 4, 3), np.int64([4, 4]), np.int64([2, 2])], {}),
    ("Compress", [ones(2), np.array([False, False, True])], {}),
    ("Conv", [ones(1, 3, 4, 4), ones(2, 4, 1, 1)], {}),
    ("Conv", [ones(1, 3, 4, 4), ones(2, 3, 1, 1), ones(1)], {}),
    ("Conv", [ones(1, 3, 4, 4), ones(2, 3, 1, 1)], {"kernel_shape": [3, 3]}),
    ("Conv", [ones(1, 3, 4, 4), ones(2, 3, 1, 1)], {"group": 0}),
    ("ConvTranspose", [ones(1, 3, 4, 4), ones(2, 3, 1, 1)], {}),
    ("CumSum", [ones(2), np.int64(1)], {}),
    ("DeformConv", [ones(1, 1, 3, 3), ones(1, 1, 2, 2), ones(1, 2, 2, 2)], {}),
    ("DepthToSpace", [ones(1, 6, 1, 1)], {"blocksize": 2}),
    ("DequantizeLinear", [np.ones((2, 3), np.int8), ones(2)], {}),
    ("Einsum", [ones(2, 3), ones(4, 2)], {"equation": "ij,jk"}),
    ("GatherElements", [ones(2, 2), np.zeros((1, 3), np.int64)], {}),
    ("Gemm", [ones(2, 3), ones(4, 2)], {}),
    ("Gemm", [ones(2, 3), ones(3, 2), ones(3)], {}),
    ("GridSample", [ones(1, 1, 2, 2), ones(2, 1, 1, 2)], {}),
    ("InstanceNormalization", [ones(1, 3, 2), ones(2), ones(2)], {}),
    ("LayerNormalization", [ones(2, 3), ones(2)], {}),
    ("LSTM", [ones(1, 1, 2), ones(1, 4, 3), ones(1, 4, 1)], {"hidden_size": 1}),
    ("MatMulInteger", [np.ones((2, 2), np.int8), np.ones((2, 2), np.int8), np.ones(3, np.int8)], {}),
    ("NonMaxSuppression", [ones(1, 2, 4), ones(1, 1, 3)], {}),
    ("Pad", [ones(0), np.int64([1, 1])], {"mode": "edge"}),
    ("PRelu", [ones(1, 3), ones(2, 3)], {}),
    ("QuantizeLinear", [ones(2, 6), ones(2, 2)], {"block_size": 2}),
    ("Reshape", [ones(2, 3), np.int64([7])], {}),
    ("Resize", [ones(2), None, np.float32([2])], {"mode": "sinc"}),
    ("Resize", [ones(2), np.float32([2])], {"mode": "cubic", "opset": 10}),
    ("ReverseSequence", [ones(2, 1), np.int64([3])], {}),
    ("RNN", [ones(1, 1, 1), ones(1, 1, 1), ones(1, 1, 1), None, np.int32([2])], {"hidden_size": 1}),
    ("RotaryEmbedding", [ones(1, 1, 2, 4), ones(1, 3, 2), ones(1, 3, 2)], {}),
    ("ScatterND", [ones(2, 3), np.int64([[0]]), ones(1, 2)], {}),
    ("Slice", [ones(2), np.int64([0]), np.int64([2]), np.int64([0]), np.int64([0])], {}),
    ("Split", [ones(4), np.int64([5, -1])], {"outputs": 2}),
    ("TopK", [ones(2), np.int64([3])], {"outputs": 2}),
    ("Transpose", [ones(2, 3)], {"perm": [0]}),
]


@pytest.mark.parametrize(("op", "inputs", "options"), MISFITS, ids=[case[0] for case in MISFITS])
def test_operands_that_do_not_fit(node, op, inputs, options):
    node.error(op, *inputs, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_a_range_that_never_advances(node, dtype):
    assert "delta is 0" in node.error("Range", dtype(0), dtype(3), dtype(0))


def test_too_many_axes(node):
    assert "more than 64 axes" in node.error("ReduceSum", ones(2, 2), np.zeros(65, np.int64))
