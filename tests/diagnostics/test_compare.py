"""`mortise compare`, with a store that is 1% wrong where it is told to be."""

import json
import shlex

import blocked_formats
import dumps
import numpy as np
import onnx
import pytest
from files import fail, input_flags, normal, run_file, save_model, small_cnn, succeed
from harness import mortise, plugin_dir


@pytest.fixture
def chain(tmp_path):
    """50 nodes called n0 to n49. The store takes all but every fifth."""
    ops = ["Abs", "Neg", "Neg", "Relu", "Cos"] * 10
    nodes = " ".join(f"[n{i}] v{i + 1} = {op}(v{i})" for i, op in enumerate(ops))
    return save_model(tmp_path / "chain.onnx", f"g (float[n,10] v0) => (float[n,10] v50) {{ {nodes} }}")


def compare(model, *flags, **options):
    for key, value in options.items():
        flags += ("--option", f"skewed.{key}={value}")
    store = () if {"--store", "--against"} & set(flags) else (*plugin_dir("skewed"), "--store", "skewed")
    done = mortise("compare", model, "--json", *store, *flags, cwd=model.parent)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["first_divergence"] is None and report["compared"] else 1)
    return report


def failed(report):
    return [node["name"] for node in report["nodes"] if node["verdict"] == "failed"]


def test_a_right_store_passes(chain):
    report = compare(chain)
    assert report["first_divergence"] is None
    assert [node["verdict"] for node in report["nodes"]] == ["passed"] * 40


def test_the_wrong_node_is_named_and_blurs_no_other(chain):
    report = compare(chain, wrong="n27")
    found = report["first_divergence"]
    assert (found["node"], found["op"], found["store"]) == ("n27", "Neg", "skewed")
    assert found["max_rel_error"] == pytest.approx(0.01, rel=1e-3)
    assert failed(report) == ["n27"]
    after = next(node for node in report["nodes"] if node["name"] == "n28")
    assert (after["max_abs_error"], after["accumulated"]["max_rel_error"]) == (0, pytest.approx(0.01, rel=1e-3))


@pytest.mark.parametrize("name", ["n25", "n26", "n27", "n28"])
@pytest.mark.parametrize(
    ("options", "size"), [({"wrong": 1}, 1), ({"fused": 1}, 2), ({"wrong": 1, "only_groups": 0}, 2)]
)
def test_a_group_is_narrowed(name, options, size, chain):
    found = compare(chain, fuse=4, **{key: name if named else "" for key, named in options.items()})["first_divergence"]
    assert (found["node"], len(found["nodes"]), found["group_nodes"]) == (name, size, ["n25", "n26", "n27", "n28"])
    assert name in found["suspects"]


def test_nodes_that_cannot_be_told_apart_are_all_named(chain):
    assert compare(chain, fuse=2, fused="n0")["first_divergence"]["suspects"] == ["n0", "n1"]
    assert compare(chain, fuse=2, late="n2")["first_divergence"]["suspects"] == ["n2", "n3"]
    assert compare(chain, fuse=2, wrong="n2")["first_divergence"]["suspects"] == ["n2"]


@pytest.mark.parametrize("hidden", [-1e4, -1e9, np.finfo(np.float32).min, -np.inf])
def test_a_mask_hides_no_fault(hidden, tmp_path):
    graph = "g (float[4,8] x) => (float[4,8] y) { [add] s = Add(x, mask) y = Softmax(s) }"
    model = save_model(tmp_path / "m.onnx", graph, weights={"mask": np.triu(np.full([4, 8], hidden, np.float32), 2)})
    faulty = (*plugin_dir("faulty"), "--store", "faulty")
    assert failed(compare(model, *faulty, "--option", "faulty.fault=scales")) == ["add"]
    assert failed(compare(model, *faulty)) == []


def test_a_result_near_zero_is_no_alarm(tmp_path):
    w, x = normal(512, 1), normal(1, 512, seed=1)
    at_right_angles = x - (x @ w) / (w.T @ w) * w.T
    for node, array in {"MatMul(x, w)": at_right_angles, "ReduceMean(x)": x - x.mean(), "Gelu(x)": x / 4 - 5}.items():
        model = save_model(
            tmp_path / "m.onnx", f"g (float[1,512] x) => (float[1,?] y) {{ y = {node} }}", weights={"w": w}
        )
        (row,) = compare(model, "--store", "aicore", *input_flags(tmp_path, x=array))["nodes"]
        assert (row["verdict"], row["max_rel_error"] <= row["tolerance"]) == ("passed", True), node


def test_a_loop_whose_state_starts_at_zero(tmp_path):
    graph = """g (float[3] x) => (float[3] y) <int64 n = {4}, float[3] zero = {0, 0, 0}> {
      y = Loop(n, "", zero) <body = step (int64 i, bool go, float[3] h) => (bool on, float[3] next) {
        on = Identity(go)
        [inner] turned = Neg(h)
        next = Add(turned, x)
        }>
    }"""
    assert failed(compare(save_model(tmp_path / "m.onnx", graph), wrong="inner")) == ["inner"]


def test_what_shows_nothing_is_not_passed(tmp_path):
    model = save_model(tmp_path / "m.onnx", "g (float[3] x) => (float[3] y) { r = Sqrt(x) [n] y = Neg(r) }")
    (row,) = compare(model, *input_flags(tmp_path, x=np.float32([-1, -2, -3])), wrong="n")["nodes"]
    assert (row["verdict"], "only NaN" in row["reason"]) == ("unchecked", True)
    done = mortise("compare", model, "--store", "aicpu")
    assert (done.returncode, "2 of 2 unchecked: no other reference" in done.stdout) == (1, True)
    done = mortise("compare", model, "--store", "host_cpu")
    assert (done.returncode, done.stdout) == (1, "")
    assert "nothing was compared: store 'host_cpu' takes no node" in done.stderr


def test_open_dimensions_get_several_sizes(tmp_path):
    """The store's Relu goes wrong from 65 elements on. Two of the sizes do not suit the Reshape."""
    graph = """g (float[n, w] x, float[n, w] z) => (y) {
        halves = Constant <value_ints = [-1, 2]> ()  s = Sub(x, z)  r = Reshape(s, halves)  [n] y = Relu(r) }"""
    model = save_model(tmp_path / "m.onnx", graph)
    flags = (*plugin_dir("faulty"), "--store", "faulty", "--option", "faulty.fault=last_element")
    report = compare(model, *flags)
    assert [(size["shapes"], size["skipped"] is None) for size in report["sizes"]] == [
        ("x:1,1;z:1,1", False),
        ("x:2,7;z:2,7", True),
        ("x:3,17;z:3,17", False),
        ("x:1,32;z:1,32", True),
        ("x:2,131;z:2,131", True),
    ]
    assert report["first_divergence"]["shapes"] == "x:2,131;z:2,131"
    assert "with the shapes x:2,131;z:2,131" in mortise("compare", model, *flags, cwd=tmp_path).stdout

    assert compare(model, *flags, "--input_shape", "x:2,2~8;z:2,2~8")["first_divergence"] is None
    assert compare(model, *flags, *input_flags(tmp_path, x=normal(2, 3)))["sizes"] == []
    gears = compare(model, *flags, "--input_shape", "x:-1,4;z:-1,4", "--dynamic_batch_size", "1,20")
    assert (len(gears["sizes"]), gears["first_divergence"]["shapes"]) == (2, "x:20,4;z:20,4")


@pytest.mark.parametrize("stems", [("input_1", "input_2"), ("input_0", "input_1")])
def test_names_that_look_like_positions(stems, tmp_path):
    graph = "g (float[1] input_1, float[1] input_2) => (float[1] y) { d = Sub(input_1, input_2) [n] y = Neg(d) }"
    (tmp_path / "set").mkdir()
    for stem, value in zip(stems, (7, 2), strict=True):
        np.save(tmp_path / f"set/{stem}.npy", np.float32([value]))
    report = compare(save_model(tmp_path / "m.onnx", graph), "--inputs", tmp_path / "set", wrong="n")
    assert report["first_divergence"]["detail"].endswith("wanted -5")


def test_a_fault_that_needs_the_whole_model(chain):
    report = compare(chain, late="n12")
    assert (failed(report), report["first_divergence"]["fails_alone"]) == (["n12"], False)


def test_the_reproduction_is_one_command(chain):
    found = compare(chain, fuse=4, wrong="n31")["first_divergence"]
    assert [node.name for node in onnx.load(f"{found['saved']}/model.onnx").graph.node] == ["n31"]
    done = mortise(*shlex.split(found["replay"])[1:])
    assert (done.returncode, "First divergence: node 'n31' (Neg)" in done.stdout) == (1, True)


def test_tolerances_can_be_set(chain):
    assert compare(chain, "--rtol", "0.02", wrong="n2")["first_divergence"] is None
    assert compare(chain, "--rtol", "0", "--atol", "1e-4", wrong="n2")["first_divergence"]["node"] == "n2"


@pytest.mark.parametrize(
    "flags", [("--store", "aicore"), (*plugin_dir("npu"), "--store", "npu", "--precision", "fp16")]
)
def test_rounding_is_no_alarm(flags, tmp_path):
    report = compare(save_model(tmp_path / "cnn.onnx", small_cnn("1,3,32,32")), *flags)
    assert {node["verdict"] for node in report["nodes"]} == {"passed"}
    assert any(node["max_abs_error"] > 0 and len(node["nodes"]) > 1 for node in report["nodes"])


def test_a_data_set_with_top_k_agreement(tmp_path):
    graph = "g (float[1,3] x) => (float[1,3] y) <float[3] bias = {0, -1.005, -9}> { [n] a = Relu(x) y = Add(a, bias) }"
    (tmp_path / "set").mkdir()
    # The first is zero at the Relu, and the third close enough for 1% to change the winner.
    for i, x in enumerate([[-1, -1, -1], [5, 1, 0], [0, 1, 0], [0, 5, 0]]):
        np.save(tmp_path / f"set/{i}.npy", np.float32([x]))
    report = compare(save_model(tmp_path / "m.onnx", graph), "--inputs", tmp_path / "set", "--top-k", 2, wrong="n")
    assert (report["samples"], report["first_divergence"]["input"]) == (4, str(tmp_path / "set/1.npy"))
    assert (report["outputs"][0]["top_1_agreement"], report["outputs"][0]["top_k_agreement"]) == (0.75, 1)


def test_against_our_own_dumps_which_hold_the_input(chain, tmp_path):
    (tmp_path / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(tmp_path / "dump")}}))
    skewed = (*plugin_dir("skewed"), "--prefer", "skewed", "--option", "skewed.wrong=n7")
    run_file(chain, "--dump", tmp_path / "acl.json", *skewed, v0=normal(2, 10))
    report = compare(chain, "--against", tmp_path / "dump")
    assert (report["first_divergence"]["node"], report["unmatched"], report["not_dumped"]) == ("n7", [], [])


def test_against_the_newest_run_and_a_wrong_size(tmp_path):
    model = save_model(tmp_path / "m.onnx", "g (float[3] x) => (float[3] y) { [neg] y = Neg(x) }")
    x, board = normal(3), tmp_path / "board"
    for day, (output, verdict) in enumerate([(x, "failed"), (-x, "passed"), (-x[:2], "failed")], 1):
        (board / f"2026010{day}120000").mkdir(parents=True)
        dumps.write_output(board / f"2026010{day}120000/Neg.neg.1.0.1", output, "neg")
        (row,) = compare(model, "--against", board, *input_flags(tmp_path, x=x))["nodes"]
        assert row["verdict"] == verdict


def test_against_dumps_of_lowered_precision(tmp_path):
    model = save_model(tmp_path / "cnn.onnx", small_cnn())
    (tmp_path / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(tmp_path / "dump")}}))
    flags = (*plugin_dir("npu"), "--prefer", "npu", "--precision", "fp16")
    run_file(model, "--dump", tmp_path / "acl.json", *flags, x=normal(1, 3, 8, 8))
    report = compare(model, "--against", tmp_path / "dump", "--precision", "fp16")
    assert failed(report) == []
    assert min(row["tolerance"] for row in report["nodes"]) >= 1e-2


def test_against_dumps_of_other_hardware(tmp_path):
    model = save_model(
        tmp_path / "m.onnx", "g (float[1,20,2,3] x) => (float[1,20,2,3] y) { a = Neg(x) b = Abs(a) y = Cos(b) }"
    )
    named = onnx.load(model)
    for node, name in zip(named.graph.node, ["/net/neg", "/net/abs.1", "cos"], strict=True):
        node.name = name
    onnx.save(named, model)
    x, board = normal(1, 20, 2, 3), tmp_path / "board"
    board.mkdir()
    dumps.write_output(board / "Fused.f.1.0.1", blocked_formats.nc1hwc0(np.float16(-x)), "/net/neg", "NC1HWC0")
    dumps.write_output(board / "Abs._net_abs_1.2.0.2", np.abs(x) * np.float32(1.05), "")
    dumps.write_output(board / "TransData.t.3.0.3", x, "trans_0")
    (board / "notes.txt").write_text("from the board")
    report = compare(model, "--against", board, *input_flags(tmp_path, x=x))
    assert [(node["name"], node["verdict"]) for node in report["nodes"]] == [
        ("/net/neg", "passed"),
        ("/net/abs.1", "failed"),
    ]
    assert [entry["file"] for entry in report["unmatched"]] == [
        str(board / "TransData.t.3.0.3"),
        str(board / "notes.txt"),
    ]
    assert report["not_dumped"] == ["cos"]
    assert "neither given nor in the dumps" in fail(2, "compare", model, "--against", board)


def test_the_table_and_bad_usage(chain):
    assert "No divergence" in succeed("compare", chain, "--store", "aicore").stdout
    assert "there is no store 'nobody'" in fail(2, "compare", chain, "--store", "nobody")
    assert "--store" in fail(2, "compare", chain)
