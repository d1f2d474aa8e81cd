import math

import numpy as np
import onnx.parser
import pytest
from harness import explain, parse_model, plugin_dir, run, stores_by_op, try_run
from scripted import scripted_flags


def test_one_report_names_every_unknown_operator():
    model = parse_model(
        """g (float[2] x) => (float[2] y) {
            a = acme.Foo(x)
            b = acme.Foo(a)
            c = Relu(b)
            d = other.Bar(c)
            y = Baz(d)
        }""",
        domains=["acme", "other"],
    )
    result = try_run(model, {"x": np.float32([1, 2])})
    assert result.status == 3
    for line in [
        "Foo (domain acme, version 1): 2 nodes",
        "Bar (domain other, version 1): 1 node",
        "Baz (domain ai.onnx, version 21): 1 node",
        *(f"{store}: it does not list acme.Foo" for store in ["aicore", "aicpu", "host_cpu"]),
    ]:
        assert line in result.stderr
    assert "Relu" not in result.stderr


def test_every_refusal_is_kept_in_the_order_asked():
    (node,) = explain(parse_model("g (double[2] x) => (double[2] y) { y = Relu(x) }"), *plugin_dir("plain"))
    assert node["store"] == "aicpu"
    assert [refusal["store"] for refusal in node["refusals"]] == ["plain", "aicore", "host_cpu"]
    assert node["refusals"][0]["reason"] == "only float32 is implemented"


@pytest.mark.parametrize(
    ("node", "store"),
    [
        ("Gemm(matrix, matrix)", "open_ended"),
        ("Gemm(stack, matrix)", "bounded"),
        ("Gemm(any_rank, matrix)", "bounded"),
        ("Mod<fmod = 1>(matrix, matrix)", "open_ended"),
        ("Mod(wide, wide)", "open_ended"),
        ("Mod(matrix, matrix)", "bounded"),
        ("Mod(half, half)", "bounded"),
        ("GatherND(matrix, wide)", "open_ended"),
        ("GatherND(matrix, narrow)", "bounded"),
        ('ScatterND<reduction = "add">(stack, wide, matrix)', "open_ended"),
        ('ScatterND<reduction = "mean">(stack, wide, matrix)', "bounded"),
        ('ScatterElements<reduction = "mean">(matrix, wide, matrix)', "bounded"),
    ],
)
def test_a_new_form_goes_only_to_a_row_that_names_its_version(node, store):
    inputs = "float[2, 2] matrix, float[2, 2, 2] stack, float[] any_rank, int64[2, 2] wide, int32[2, 2] narrow"
    inputs += ", float16[2] half"
    (placed,) = explain(parse_model(f"g ({inputs}) => (y) {{ y = {node} }}", opset=29), *plugin_dir("versions"))
    assert placed["store"] == store
    assert all("is new in version" in refusal["reason"] for refusal in placed["refusals"])


def test_require_lets_views_shapes_and_constants_go_elsewhere():
    graph = """g (float[n, 2] x) => (float[m] y) <int64[1] zero = {0}, int64[1] two = {2}> {
        shape = Shape(x)
        rows = Gather(shape, zero)
        four = Add(two, two)
        size = Mul(rows, two)
        flat = Reshape(x, size)
        y = OP(flat)
    }"""
    inputs, flags = {"x": np.float32([[1, -2]])}, (*plugin_dir("plain"), "--require", "plain")
    assert run(parse_model(graph.replace("OP", "Relu")), inputs, *flags)[0].tolist() == [1, 0]
    result = try_run(parse_model(graph.replace("OP", "Abs")), inputs, *flags)
    assert result.status == 3
    assert "plain is required, but does not take 1 node of the model (Abs)" in result.stderr


GELU = """g (float[2, 3] x) => (float[2, 3] y) <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
    scaled = Div(x, root)
    erf = Erf(scaled)
    sum = Add(erf, one)
    ENDING
}"""


@pytest.mark.parametrize(
    "ending",
    ["p = Mul(x, sum) y = Mul(p, half)", "p = Mul(half, x) y = Mul(sum, p)", "p = Mul(sum, half) y = Mul(x, p)"],
)
def test_gelu_is_recognised_in_any_order(ending):
    model = parse_model(GELU.replace("ENDING", ending))
    assert {node["note"] for node in explain(model)} == {"part of a Gelu"}
    x = np.linspace(-2, 2, 6, dtype=np.float32).reshape(2, 3)
    expected = [value * (1 + math.erf(value / math.sqrt(2))) / 2 for value in x.ravel()]
    np.testing.assert_allclose(run(model, {"x": x})[0].ravel(), expected, atol=1e-6)


def test_a_rewrite_takes_no_work_from_a_vendor():
    model = parse_model(GELU.replace("ENDING", "p = Mul(x, sum) y = Mul(p, half)"))
    assert ("Erf", "scripted") in stores_by_op(model, *scripted_flags(), "--prefer", "scripted", "--precision", "fp16")


def test_a_pattern_whose_inside_is_read_elsewhere_stays_as_it_is():
    model = parse_model(GELU.replace("ENDING", "p = Mul(x, sum) q = Mul(p, half) y = Sub(q, erf)"))
    assert all(node["note"] is None for node in explain(model))


def test_layer_normalization_is_recognised():
    model = parse_model(
        """g (float[n, 3] x) => (float[n, 3] y)
        <float two = {2}, float epsilon = {0.25}, float[3] scale = {1, 2, 3}, float[3] bias = {0, 1, 0}> {
            mean = ReduceMean<axes = [-1]>(x)
            centered = Sub(x, mean)
            squares = Pow(centered, two)
            variance = ReduceMean<axes = [-1]>(squares)
            padded = Add(variance, epsilon)
            deviation = Sqrt(padded)
            normal = Div(centered, deviation)
            scaled = Mul(normal, scale)
            y = Add(scaled, bias)
        }""",
        opset=11,
    )
    assert {node["note"] for node in explain(model)} == {"part of a LayerNormalization"}
    x = np.float32([[1, 2, 6], [0, 0, 1]])
    expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.25) * [1, 2, 3] + [0, 1, 0]
    np.testing.assert_allclose(run(model, {"x": x})[0], expected, atol=1e-6)


def with_function(body):
    model = parse_model("g (float[2] x) => (float[2] y) { y = local.F<slope = 0.5>(x) }", domains=["local"])
    header = '<domain: "local", opset_import: ["": 21, "local": 1]> F <slope> (a) => (b)'
    model.functions.append(onnx.parser.parse_function(f"{header} {{ {body} }}"))
    return model


def test_a_models_own_function_runs_as_its_parts():
    model = with_function("n = Neg(a) b = LeakyRelu<alpha: float = @slope>(n)")
    assert run(model, {"x": np.float32([4, -2])})[0].tolist() == [-2, 2]
    assert explain(model, *scripted_flags(), "--prefer", "scripted")[0]["stores"] == ["scripted", "aicore"]


def test_a_function_that_calls_itself_is_refused():
    result = try_run(with_function("b = local.F(a)"), {"x": np.float32([4, -2])})
    assert result.status == 2
    assert "nest more than 30 deep" in result.stderr
