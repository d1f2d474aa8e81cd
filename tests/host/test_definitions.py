"""Operators outside ONNX's default domain: checked, given their defaults, and run as their decompositions."""

import math

import numpy as np
import pytest
from harness import explain, mortise, parse_model, plugin_dir, run, stores_by_op, try_run

X = np.float32([[-3, -0.5, 0], [0.25, 1, 4]])
BIAS = np.float32([1, -1, 0.5])


def one_node(node, element="float", result=""):
    graph = f"g ({element}[2, 3] x, float[3] bias) => ({result or element}[] y) {{ y = {node} }}"
    return parse_model(graph, opset=17, domains=["com.microsoft", "ai.onnx.ml", "ascend"])


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def fast_gelu(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


@pytest.mark.parametrize(
    ("node", "wanted"),
    [
        ("com.microsoft.Gelu(x)", gelu(X)),
        ("com.microsoft.BiasGelu(x, bias)", gelu(X + BIAS)),
        ("com.microsoft.FastGelu(x)", fast_gelu(X)),
        ('com.microsoft.FastGelu(x, "")', fast_gelu(X)),
        ("com.microsoft.FastGelu(x, bias)", fast_gelu(X + BIAS)),
        ("com.microsoft.QuickGelu(x)", X / (1 + np.exp(-1.702 * X))),
        ("com.microsoft.QuickGelu<alpha = 1.0>(x)", X / (1 + np.exp(-X))),
        ("ai.onnx.ml.Binarizer(x)", X > 0),
        ("ai.onnx.ml.Binarizer<threshold = 0.25>(x)", X > 0.25),
        ("ai.onnx.ml.Scaler<offset = [1.0, -1.0, 0.5], scale = [2.0]>(x)", (X - BIAS) * 2),
    ],
)
def test_decompositions(node, wanted):
    np.testing.assert_allclose(run(one_node(node), {"x": X, "bias": BIAS})[0], wanted, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("element", "dtype"), [("int64", np.int64), ("double", np.float64)])
def test_features_that_float32_cannot_hold(element, dtype):
    x = np.array([[2**24 - 1, 2**24, 2**24 + 1]] * 2, dtype)
    model = one_node("ai.onnx.ml.Binarizer<threshold = 16777216.0>(x)", element)
    (got,) = run(model, {"x": x, "bias": BIAS})
    assert (got.dtype, got.tolist()) == (dtype, [[0, 0, 1]] * 2)


def test_the_parts_go_to_the_fast_store():
    assert stores_by_op(one_node("com.microsoft.BiasGelu(x, bias)")) == [("BiasGelu", "aicore")]


@pytest.mark.parametrize(
    ("node", "element", "message"),
    [
        ("com.microsoft.BiasGelu(x)", "float", "input size 1"),
        ("com.microsoft.Gelu(x)", "int32", "unsupported type: tensor(int32)"),
        ("com.microsoft.BiasGelu(x, bias)", "double", "inconsistent type"),
        ("ai.onnx.ml.Binarizer<beta = 1.0>(x)", "float", "Unrecognized attribute: beta"),
        ("com.microsoft.QuickGelu<alpha = 1>(x)", "float", "Mismatched attribute type"),
        ("ai.onnx.ml.Scaler<scale = [1.0]>(x)", "float", "attribute 'offset' is missing"),
        ("ascend.Conv2D(x, x)", "float", "Required attribute"),
        ("ascend.SoftmaxV2(x, x)", "float", "input size 2"),
    ],
)
def test_a_node_that_does_not_suit_its_definition(node, element, message):
    result = try_run(one_node(node, element), {}, "--random-inputs")
    assert result.status == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("com.microsoft.QuickGelu<beta = 1.0>(x)", "attribute 'beta' is not implemented"),
        ("com.microsoft.QuickGelu(x, bias)", "2 inputs; only 1 are implemented"),
    ],
)
def test_what_a_later_onnxruntime_adds_is_refused(node, message):
    result = try_run(one_node(node), {}, "--random-inputs")
    assert (result.status, message in result.stderr) == (3, True), result.stderr


@pytest.mark.parametrize(
    ("node", "defaults"),
    [
        ("com.microsoft.QuickGelu(x)", "alpha[]=1.702"),
        ("ai.onnx.ml.Binarizer(x)", "threshold[]=0"),
        ("ascend.Conv2D<strides = [1, 1, 1, 1], pads = [0, 0, 0, 0]>(x, x)", "dilations[4]=1,1,1,1 groups[]=1"),
    ],
)
def test_a_store_gets_the_defaults(node, defaults):
    result = try_run(one_node(node), {}, "--random-inputs", *plugin_dir("ascend_probe"), "--require", "ascend_probe")
    assert defaults in result.stderr


def test_a_store_that_lists_it_gets_it_whole_with_no_shape_rule_of_its_own():
    model = one_node("com.microsoft.Gelu(x)")
    assert [node["store"] for node in explain(model, *plugin_dir("ascend_probe"))] == ["ascend_probe"]
    assert run(model, {"x": X, "bias": BIAS}, *plugin_dir("ascend_probe"))[0].tolist() == X.tolist()


def test_check_plugin_judges_it_by_its_decomposition(tmp_path):
    (library,) = plugin_dir("ascend_probe")[1].glob("*.so")
    done = mortise("check-plugin", library, "--ops", "Gelu", cwd=tmp_path)
    assert done.returncode == 1
    assert "com.microsoft.Gelu" in done.stdout
    assert "Case: Gelu(float32[1,1])" in " ".join(done.stdout.split())
