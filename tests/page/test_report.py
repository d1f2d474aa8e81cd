"""What the page is made from: `explain --json`, traces and Graphviz."""

import json

import numpy as np
import pytest
from harness import ROOT, mortise, mortise_json, plugin_dir

DIGITS = ROOT / "examples/digits/model.onnx"
GELU = """
    g (float[4,8] x) => (float[4,8] y) <float root = {1.4142135}, float one = {1.0}, float half = {0.5}> {
        a = Div(x, root)
        b = Erf(a)
        c = Add(b, one)
        d = Mul(x, c)
        y = Mul(d, half)
    }"""


def focus_of(report):
    return next(store for store in report["stores"] if store["name"] == report["focus"])


def ranking(report):
    return [(entry["op"], entry["share"]) for entry in focus_of(report)["missing"]]


def test_operators_are_ranked_by_estimated_operations(mixed):
    report = mortise_json("explain", *mixed)
    product, each = 2 * 8 * 16 * 32, 8 * 32
    total = product + 4 * each
    assert report["measure"] == "flops"
    assert [node["flops"] for node in report["nodes"]] == [product, each, each, each, each]
    assert ranking(report) == [("Gemm", product / total), ("Relu", each / total), ("Tan", each / total)]
    assert focus_of(report)["taken"] == {"share": 2 * each / total, "nodes": [1, 2]}
    assert [entry["causes"][0]["listed"] for entry in focus_of(report)["missing"]] == [False, True, False]


def test_the_text_ends_with_the_ranking(mixed):
    lead, product, relu, _ = mortise("explain", *mixed).stdout.splitlines()[-4:]
    assert lead.startswith("npu has 5.56% of the estimated operations")
    assert product.split() == ["Gemm", "88.89%", "1", "node", "not", "listed"]
    assert "refused: " in relu and "float64" in relu


def test_a_trace_ranks_by_time_and_a_group_shares_its_own(mixed, trace):
    report = mortise_json("explain", *mixed, "--profile", trace)
    assert report["measure"] == "time"
    assert report["profile"] == {"total_us": 200, "transfers_us": 7, "runs": 1, "nodes_on_other_stores": 0}
    assert [node["time_us"] for node in report["nodes"]] == [20, 20, 20, 130, 10]
    assert ranking(report) == [("Tan", 0.65), ("Gemm", 0.1), ("Relu", 0.05)]


def test_a_trace_of_a_real_run_is_read(tmp_path):
    done = mortise("run", DIGITS, "--random-inputs", "--profile", tmp_path / "trace.json")
    assert done.returncode == 0, done.stderr
    report = mortise_json("explain", DIGITS, "--profile", tmp_path / "trace.json")
    assert report["profile"]["nodes_on_other_stores"] == 0
    assert all(node["time_us"] > 0 for node in report["nodes"] if node["kind"] == "work")
    assert sum(node["time_us"] for node in report["nodes"]) == pytest.approx(report["profile"]["total_us"])


@pytest.mark.parametrize("is_full", [False, True])
def test_times_are_those_of_one_run(mixed, trace, is_full):
    events = json.loads(trace.read_text())["traceEvents"]
    three_runs = [*events, {"cat": "run", "dur": 300}] * 3
    trace.write_text(json.dumps({"traceEvents": three_runs + events * is_full, "dropped_events": 5 * is_full}))
    report = mortise_json("explain", *mixed, "--profile", trace)
    assert report["profile"] == {"total_us": 200, "transfers_us": 7, "runs": 3, "nodes_on_other_stores": 0}
    assert [node["time_us"] for node in report["nodes"]] == [20, 20, 20, 130, 10]


def test_a_trace_with_another_placement_gets_a_warning(mixed, trace):
    done = mortise("explain", mixed[0], "--profile", trace)
    assert done.returncode == 0
    assert "the trace has 2 nodes on another store" in done.stderr


def task(**fields):
    return json.dumps({"traceEvents": [{"cat": "task", "dur": 1, "args": {"store": "s", "nodes": ["x"]}} | fields]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        ("\x08\x0a", "it is not JSON"),
        ("[1]", 'it has no "traceEvents"'),
        (task(cat="copy"), "it holds no task"),
        (task(args={}), "a task lacks"),
        (task(dur="long"), "a task lacks"),
        (task(dur=-1), "negative duration"),
        (task(), 'is a trace of another model: this one has no node "x"'),
    ],
)
def test_what_is_no_trace_of_the_model_is_refused(tmp_path, text, message):
    path = tmp_path / "trace.json"
    if text is not None:
        path.write_text(text)
    done = mortise("explain", DIGITS, "--profile", path, "--html", tmp_path / "page.html")
    assert done.returncode == 2
    assert message in done.stderr and str(path) in done.stderr
    assert not (tmp_path / "page.html").exists()


@pytest.mark.parametrize(
    ("flags", "focus"),
    [((), "aicore"), (plugin_dir("npu"), "npu"), ((*plugin_dir("npu"), "--prefer", "aicpu"), "aicpu")],
)
def test_the_focus_is_the_preferred_store_or_one_that_does_not_ship(flags, focus):
    assert mortise_json("explain", DIGITS, *flags)["focus"] == focus


def test_a_store_that_was_not_asked_lacks_nothing(save):
    report = mortise_json("explain", save("g (float[2] x) => (float[2] y) { y = Relu(x) }"))
    (store,) = (store for store in report["stores"] if store["name"] == "aicpu")
    assert (store["missing"], store["not_asked"]) == ([], {"share": 1, "nodes": [0]})


def test_reasons_that_differ_only_in_names_and_shapes_are_one_cause(save):
    model = save("g (float[N,2] a, float[N,3] b) => (float[N,2] y, float[N,3] z) { y = Relu(a) z = Relu(b) }")
    report = mortise_json("explain", model, *plugin_dir("npu"), "--prefer", "npu")
    first, second = (node["refusals"][0]["reason"] for node in report["nodes"])
    assert first != second
    assert focus_of(report)["missing"][0]["causes"] == [{"listed": True, "reason": first, "share": 1, "nodes": [0, 1]}]


def test_the_parts_of_a_pattern_keep_their_own_operands_and_refusals(save):
    report = mortise_json("explain", save(GELU), "--prefer", "host_cpu")
    assert report["groups"] == [{"type": "Gelu", "store": "aicore"}]
    assert [node["outputs"][0]["name"] for node in report["nodes"]] == ["a", "b", "c", "d", "y"]
    for node in report["nodes"]:
        assert node["group_id"] == 0
        assert node["refusals"] == [{"store": "host_cpu", "reason": f"it does not list {node['op']}"}]


def test_operands_have_the_shapes_and_formats_of_the_plan(save):
    graph = "g (float[N,16,8,8] x) => (float[N,16,8,8] y) { a = Conv(x, w) b = Relu(a) y = Conv(b, w) }"
    model = save(graph, weights={"w": np.ones((16, 16, 1, 1), np.float32)})
    conv, relu, _ = mortise_json("explain", model, "--input_shape", "x:3~9,16,8,8")["nodes"]
    (inner,), (result,) = conv["outputs"], relu["outputs"]
    assert (inner["type"], inner["planned_type"]) == ("float32[?,16,8,8]", "float32[3,16,8,8]")
    assert conv["flops"] == 2 * 16 * 3 * 16 * 8 * 8
    assert conv["inputs"][1]["constant"]
    assert "format" not in inner
    assert result["format"] != "ND" and result["memory"] == "host"


def test_a_compiled_model_is_explained_like_its_source(save, tmp_path):
    model = save(GELU)
    assert mortise("compile", model, "--output", tmp_path / "model.mtm").returncode == 0
    assert mortise_json("explain", tmp_path / "model.mtm")["nodes"] == mortise_json("explain", model)["nodes"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "Install it with"),
        ("echo 'no memory' >&2; exit 3", "ended with status 3: no memory"),
        ("echo nonsense", "cannot read the layout"),
    ],
)
def test_a_missing_or_broken_graphviz_is_reported(tmp_path, script, message):
    program = tmp_path / "dot"
    if script is not None:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    done = mortise("explain", DIGITS, "--html", tmp_path / "page.html", env={"GRAPHVIZ_DOT": str(program)})
    assert done.returncode == 1
    assert message in done.stderr
    assert not (tmp_path / "page.html").exists()
