import numpy as np
import pytest
from harness import explain, parse_model, run


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("(double[3] x) => (y) { y = Relu(x) }", "float64"),
        ("(float[3] x, float low) => (y) { y = Clip(x, low) }", "computed at run time"),
        ("(int8[4] x, float[2] s) => (y) { y = DequantizeLinear<axis=0, block_size=2>(x, s) }", "whole tensor"),
        ("(float[3] x) => (y) <int64 e = {3}> { y = Pow(x, e) }", "int64"),
        ("(float[1,1,4] x) => (y, i) { y, i = MaxPool<kernel_shape=[2]>(x) }", "output 1 is int64"),
        ("(float[1,1,2,2,2,2] x) => (y) { y = AveragePool<kernel_shape=[1,1,1,1]>(x) }", "4 axes"),
        ("(float[2,3,4] x, int64[2] axes) => (y) { y = ReduceMean(x, axes) }", "computed at run time"),
        ("(float[2,3] x, float[1] s) => (y) { y = LayerNormalization(x, s) }", "normalised axes"),
        ("(float[1,3,4] x) => (y) { y = LRN<size=0>(x) }", "size is 0"),
        ("(float[2,3] x, float[3] p) => (y) { y = BatchNormalization(x, p, p, p, p) }", "computed at run time"),
    ],
)
def test_a_refusal_says_why(graph, reason):
    (node,) = explain(parse_model(f"refused {graph}"))
    assert node["store"] != "aicore"
    assert any(refusal["store"] == "aicore" and reason in refusal["reason"] for refusal in node["refusals"])


def test_gemm_transposes_only_a_matrix():
    (node,) = explain(parse_model("g (float[] a, float[4,5] b) => (y) { y = Gemm<transA = 1>(a, b) }", 29))
    assert any(refusal["store"] == "aicore" and "transA" in refusal["reason"] for refusal in node["refusals"])


@pytest.mark.parametrize(("count", "store"), [(32, "aicore"), (33, "aicpu"), (64, "aicpu")])
def test_a_mean_over_more_axes_than_a_task_saves(count, store):
    x = np.arange(6, dtype=np.float32).reshape(2, *[1] * (count - 2), 3)
    graph = f"mean (float{list(x.shape)} x) => (y) {{ y = ReduceMean<keepdims = 0>(x, axes) }}"
    model = parse_model(graph, weights={"axes": np.arange(count)})
    (node,) = explain(model)
    assert node["store"] == store
    if store != "aicore":
        assert any(f"it lists {count} axes; at most 32" in refusal["reason"] for refusal in node["refusals"])
    assert run(model, {"x": x}) == [2.5]


def test_weights_for_other_channels_are_an_error(cases):
    cases.output("Conv", cases.input([1, 3, 4, 4], dynamic=True), cases.constant(np.ones([2, 5, 1, 1], np.float32)))
    result = cases.run()
    assert result.status != 0
    assert "channels" in result.stderr


@pytest.mark.parametrize(("option", "wanted"), [("winograd=maybe", "'on' or 'off'"), ("speed=11", "only 'winograd'")])
def test_a_wrong_option_says_what_is_wanted(cases, option, wanted):
    cases.output("Relu", cases.input([3]))
    result = cases.run("--require", "aicore", "--option", f"aicore.{option}")
    assert result.status != 0
    assert wanted in result.stderr


def test_an_unknown_instruction_set_says_what_is_wanted(cases):
    cases.output("Relu", cases.input([3]))
    result = cases.run("--require", "aicore", env={"MORTISE_AICORE_MAX_ISA": "mmx"})
    assert result.status != 0
    assert "avx512, avx2 or sse2" in result.stderr
