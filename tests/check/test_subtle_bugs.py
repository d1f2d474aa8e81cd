"""Bugs that show only with two attributes together, past a tile, in a fused epilogue or through a cache."""

import json
import shlex

import numpy as np
import onnx
import pytest
from harness import BUILD, explain, mortise, parse_model

SUBTLE = BUILD / "test_plugins/subtle/libsubtle.so"

# The operator that has the bug, whether it needs a group, and what the shrunk case must still have.
BUGS = {
    "dilation_with_stride": ("Conv", False, "strides=["),
    "same_lower_with_stride": ("Conv", False, "SAME_LOWER"),
    "pointwise_ignores_pads": ("Conv", False, "pads=["),
    "depthwise_with_dilation": ("Conv", False, "dilations=["),
    "bias_with_groups": ("Conv", False, "group="),
    "batch_with_groups": ("Conv", False, "group="),
    "channel_tail": ("Conv", False, "float32[1,5"),
    "wide_line": ("Conv", False, "2051]"),
    "few_taps": ("Conv", False, "float32["),
    "later_block": ("Gemm", False, "257]"),
    "two_batch_axes": ("MatMul", False, "float32[1,2,"),
    "shapes_by_size": ("Conv", False, "then in the same session"),
    "alpha_with_transpose": ("Gemm", False, "transA=1, alpha="),
    "beta_with_column": ("Gemm", False, "beta="),
    "beta_in_each_block": ("Gemm", False, "1025]"),
    "whole_tiles": ("Gemm", False, "float32["),
    "row_tail": ("Gemm", False, "65"),
    "short_index": ("Gemm", False, "4097]"),
    "reads_output": ("Gemm", False, "memory that it has not written"),
    "rounds_to_half": ("Gemm", False, "with all digits in use"),
    "keeps_first_weights": ("Gemm", False, "of run 2"),
    "key_without_transpose": ("Gemm", False, "and beside it"),
    "key_of_shape": ("Gemm", False, "and beside it"),
    "key_of_first_bytes": ("Gemm", False, "weights that differ in one element"),
    "in_place": ("Gemm", False, "with in_place granted"),
    "batch_broadcast": ("MatMul", False, "float32["),
    "relu_in_each_block": ("Gemm", True, "1025]"),
    "clip_assumes_zero": ("Gemm", True, "Clip(-2,3)"),
    "fused_alpha": ("Gemm", True, "LeakyRelu(alpha)"),
    "residual_after_relu": ("Gemm", True, "Add("),
    "residual_broadcast": ("MatMul", True, "Add("),
    "hides_a_value": ("Gemm", True, "too"),
    "fused_depthwise_bias": ("Conv", True, "group="),
}


def check(*flags, cwd):
    report = json.loads(mortise("check-plugin", SUBTLE, "--json", *flags, cwd=cwd, timeout=600).stdout)
    return report, {entry["name"]: entry for entry in report["checks"] if not entry["passed"]}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_named_and_shrunk(bug, tmp_path):
    op, is_fused, words = BUGS[bug]
    _, failed = check("--option", f"subtle.bug={bug}", "--ops", op, cwd=tmp_path)
    entry = failed[f"group Layer ({op}, ...)" if is_fused else op]
    assert is_fused == (op not in failed)
    assert words in entry["detail"]

    replay = shlex.split(entry["replay"])[1:]
    folder = tmp_path / replay[replay.index("--cases") + 1]
    assert (folder / "model.onnx").stat().st_size < 100_000
    assert mortise(*replay, cwd=tmp_path).returncode == 1
    assert mortise(*(word.replace(f"bug={bug}", "bug=") for word in replay), cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("precision", "store"), [("fp32", "aicore"), ("bf16", "subtle")])
def test_a_pattern_leaves_out_a_node_that_the_store_would_round(precision, store):
    weights = {"w": np.ones((2, 2, 1, 1), np.float32)}
    model = parse_model("g (float[1,2,3,3] x) => (y) { c = Conv(x, w) y = Relu(c) }", 21, weights)
    flags = ("--plugin-dir", SUBTLE.parent, "--option", "subtle.bug=says_inexact", "--precision", precision)
    assert explain(model, *flags)[0]["store"] == store


def test_without_a_bug_it_passes_and_says_what_was_covered(tmp_path):
    report, failed = check(cwd=tmp_path)
    assert not failed
    coverage = {entry["name"]: entry["coverage"] for entry in report["checks"]}
    for name in ("Conv", "Gemm", "group Layer (Conv, ...)", "group Layer (Gemm, ...)"):
        assert min(coverage[name]["longest"].values()) >= 4096
        assert coverage[name]["graphs_of_two"] > 20
        assert coverage[name]["runs_in_one_session"] >= 5
    # The store does not list these two.
    assert {"Clip(0,6)", "LeakyRelu"} <= set(coverage["group Layer (Gemm, ...)"]["tried"]["chain"])
    assert "float64" in coverage["Gemm"]["refused"]["type"]
    assert [entry["name"] for entry in report["untested"]] == ["group Unreachable"]


@pytest.mark.parametrize("bug", ["", "beta_in_each_block"])
def test_the_nodes_of_a_model_are_cases(bug, tmp_path):
    rng = np.random.default_rng(0)
    weights = {name: rng.standard_normal(shape, np.float32) for name, shape in {"w": (1100, 4), "c": (4,)}.items()}
    body = "a = Tanh(x) [layer] b = Gemm <beta = 2.0> (a, w, c) d = Relu(b) y = Exp(d)"
    onnx.save(parse_model(f"g (float[n, 1100] x) => (y) {{ {body} }}", weights=weights), tmp_path / "m.onnx")
    report, failed = check("--option", f"subtle.bug={bug}", "--only-cases", "--model", "m.onnx", cwd=tmp_path)
    if not bug:
        assert ("model m.onnx", "2 cases") in [(entry["name"], entry["detail"]) for entry in report["checks"]]
        return
    assert "node 'layer' (Gemm+Relu)" in failed["model m.onnx"]["detail"]
    assert mortise(*shlex.split(failed["model m.onnx"]["replay"])[1:], cwd=tmp_path).returncode == 1


def test_a_file_that_is_no_model_is_bad_usage(tmp_path):
    (tmp_path / "m.onnx").write_text("not a model")
    done = mortise("check-plugin", SUBTLE, "--model", "m.onnx", cwd=tmp_path)
    assert (done.returncode, "m.onnx" in done.stderr) == (2, True)
