"""Products and convolutions with what ONNX Runtime's optimiser joins to them."""

import itertools

import mortise
import numpy as np
import pytest
from judged import assert_node_matches, by_onnxruntime, normal, one_node, run_node


@pytest.mark.parametrize("op_type", ["FusedMatMul", "TransposeMatMul"])
@pytest.mark.parametrize(("trans_a", "trans_b"), list(itertools.product([0, 1], repeat=2)))
def test_transposed_products(op_type, trans_a, trans_b):
    a, b = normal(2, 1, *[3, 7][:: 1 - 2 * trans_a]), normal(4, *[7, 5][:: 1 - 2 * trans_b])
    assert_node_matches(op_type, [a, b], transA=trans_a, transB=trans_b, alpha=0.3)


@pytest.mark.parametrize("flags", list(itertools.product([0, 1], repeat=4)))
def test_transposed_batches(flags):
    def stored(x, transposes, moves_batch):
        x = x.swapaxes(-1, -2) if transposes else x
        return np.moveaxis(x, -2, 0).copy() if moves_batch else x.copy()

    inputs = [stored(normal(2, 4, 3, 7), *flags[:2]), stored(normal(2, 4, 7, 5), *flags[2:])]
    attributes = dict(zip(["transA", "transBatchA", "transB", "transBatchB"], flags, strict=True))
    assert_node_matches("FusedMatMul", inputs, any_rank=False, **attributes)


def test_a_vector_is_not_transposed():
    assert_node_matches("FusedMatMul", [normal(7), normal(5, 7)], transA=1, transB=1, any_rank=False)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [(name, {}) for name in ["Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"]]
    + [(name, {"alpha": 0.3}) for name in ["Elu", "LeakyRelu", "ThresholdedRelu"]]
    + [(name, {"alpha": 0.3, "beta": 0.6}) for name in ["HardSigmoid", "ScaledTanh", "ParametricSoftplus"]]
    + [("Selu", {"alpha": 1.5, "gamma": 1.25})],
)
def test_fused_gemm(activation, parameters):
    named = {f"activation_{name}": value for name, value in parameters.items()} | {"activation": activation}
    assert_node_matches("FusedGemm", [normal(3, 7), normal(5, 7), normal(5)], transB=1, constants=[1, 2], **named)
    assert_node_matches("FusedGemm", [normal(7, 3), normal(7, 5), normal(3, 1)], transA=1, alpha=0.5, beta=2.0, **named)


@pytest.mark.parametrize(
    "activation",
    [{}]
    + [{"activation": name} for name in ["Relu", "Sigmoid", "Tanh"]]
    + [
        {"activation": "LeakyRelu", "activation_params": [0.2]},
        {"activation": "Clip", "activation_params": [-1.0, 2.0]},
        {"activation": "HardSigmoid", "activation_params": [0.3, 0.4]},
    ],
)
def test_fused_conv(activation):
    inputs = [normal(2, 4, 7, 6), normal(6, 2, 3, 3), normal(6), normal(2, 6, 4, 6)]
    window = {"group": 2, "pads": [1, 2, 1, 2], "strides": [2, 1], "dilations": [1, 2], "kernel_shape": [3, 3]}
    assert_node_matches("FusedConv", inputs, constants=[1, 2], **window, **activation)
    assert_node_matches("FusedConv", [normal(1, 3, 9), normal(4, 3, 2)], auto_pad="SAME_UPPER", **activation)


def test_nhwc_conv():
    x, w, bias = normal(2, 4, 7, 6), normal(6, 2, 3, 2), normal(6)
    window = {"group": 2, "pads": [1, 0, 1, 2], "strides": [2, 1]}
    (wanted,) = by_onnxruntime(*one_node("Conv", [x, w, bias], domain="", **window))
    x, w, wanted = (np.moveaxis(each, 1, -1).copy() for each in (x, w, wanted))
    assert_node_matches("NhwcConv", [x, w, bias], expected=[wanted], constants=[1, 2], **window)


@pytest.mark.parametrize("bias", [None, normal(5)])
def test_gemm_fast_gelu(bias):
    x, w = normal(2, 3, 7), normal(7, 5)
    assert_node_matches("GemmFastGelu", [x, w, bias], expected=by_onnxruntime(*one_node("FastGelu", [x @ w, bias])))


def test_bias_add():
    x, bias, skip = normal(2, 3, 8), normal(8), normal(2, 3, 8, seed=1)
    assert_node_matches("BiasAdd", [x, bias, skip], expected=[x + bias + skip])


IMAGE = [normal(1, 3, 5, 5), normal(4, 3, 3, 3)]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("FusedGemm", [normal(3, 3)] * 2, {"activation": "Softmax"}, "activation 'Softmax' is not implemented"),
        ("FusedConv", IMAGE, {"activation": "Mish"}, "activation 'Mish' is not implemented"),
        ("FusedConv", IMAGE, {"activation": "Clip"}, "activation_params has 0 values; wanted 2"),
        ("FusedConv", [*IMAGE, None, normal(1, 4, 1, 1)], {}, r"Z has shape \[1,4,1,1\]; wanted \[1,4,3,3\]"),
        ("FusedMatMul", [normal(3, 3)] * 2, {"transBatchA": 1}, "rank 2 has no batch"),
        ("BiasSplitGelu", [normal(1, 2, 5), normal(5)], {}, "hidden size is 5; wanted a positive multiple of 2"),
    ],
)
def test_errors(op_type, inputs, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        run_node(op_type, inputs, **attributes)
