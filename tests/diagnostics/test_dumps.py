"""--dump, and `mortise dump`."""

import json
import re
import resource
import signal
import subprocess

import dumps
import numpy as np
import pytest
from files import fail, normal, run_file, save_model, small_cnn, succeed
from harness import BUILD, mortise_json, parse_model, plugin_dir
from single_op import entry

X = normal(1, 3, 8, 8)


def dump_flags(folder, **settings):
    (folder / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(folder / "new/dump")} | settings}))
    return "--dump", folder / "acl.json"


def files_in(folder):
    return sorted((path for path in (folder / "new").rglob("*") if path.is_file()), key=lambda path: path.suffix)


def dumped(folder):
    return [dumps.read(path) for path in files_in(folder)]


def as_outputs(folder, *flags):
    """What each node of the CNN gives when it is an output of the graph."""
    model = small_cnn()
    del model.graph.output[:]
    for node in model.graph.node:
        model.graph.output.add(name=node.output[0])
    (folder / "plain").mkdir()
    outputs, _ = run_file(save_model(folder / "plain/net.onnx", model), *flags, x=X)
    return {"x": X} | {node.name: output for node, output in zip(model.graph.node, outputs, strict=True)}


@pytest.mark.parametrize("compiled", [False, True])
def test_every_task_is_dumped_under_its_makers_name(compiled, tmp_path):
    model = save_model(tmp_path / "cnn.onnx", small_cnn())
    if compiled:
        succeed("compile", model, "--output", model := tmp_path / "cnn.mtm")
    run_file(model, *dump_flags(tmp_path, dump_list=[]), x=X)
    wanted = as_outputs(tmp_path)
    got = {dump.makers[0]: dump.outputs[0] for dump in dumped(tmp_path)}
    assert list(got) == ["x", "relu1", "relu2", "pool", "flat", "dense"]
    for name, array in got.items():
        np.testing.assert_array_equal(array, wanted[name], strict=True)
    for path in files_in(tmp_path):
        assert re.fullmatch(r"\d{14}/0/cnn/1/0/\w+\.\w+\.\d+\.0\.\d{16}", str(path.relative_to(tmp_path / "new/dump")))


@pytest.mark.parametrize("name", [{"model_name": "cnn"}, {"model_name": "net"}, {}])
def test_a_named_layer_is_not_fused_away(name, tmp_path):
    flags = dump_flags(tmp_path, dump_list=[name | {"layer": ["conv1", "relu2", "nobody"]}], dump_mode="all")
    _, warnings = run_file(save_model(tmp_path / "cnn.onnx", small_cnn()), *flags, x=X)
    assert "no layer 'nobody'" in warnings
    wanted, (conv, relu) = as_outputs(tmp_path), dumped(tmp_path)
    assert [path.name.split(".")[:2] for path in files_in(tmp_path)] == [["Conv", "conv1"], ["Relu", "relu2"]]
    np.testing.assert_equal([conv.inputs, conv.outputs], [[X, normal(24, 3, 3, 3)], [wanted["conv1"]]])
    np.testing.assert_equal([relu.inputs, relu.outputs], [[wanted["conv2"]], [wanted["relu2"]]])


def test_device_memory_in_a_private_layout(tmp_path):
    npu = (*plugin_dir("npu"), "--precision", "fp16", "--prefer", "npu")
    model = save_model(tmp_path / "cnn.onnx", small_cnn())
    run_file(model, *npu, *dump_flags(tmp_path, dump_list=[{"layer": ["conv2"]}]), x=X)
    ((got,),) = (dump.outputs for dump in dumped(tmp_path))
    np.testing.assert_array_equal(got, as_outputs(tmp_path, *npu)["conv2"])
    np.testing.assert_array_equal(got, got.astype(np.float16))


def test_steps_and_changing_shapes(tmp_path):
    model = save_model(tmp_path / "m.onnx", "g (float[n] x) => (float[n] y) { [neg] y = Neg(x) }")
    flags = dump_flags(tmp_path, dump_list=[{"layer": ["neg"]}], dump_step="0|3-4", dump_mode="input")
    succeed(
        "bench",
        model,
        "--warmup",
        0,
        "--runs",
        2,
        "--also-shape",
        "x:5",
        "--also-shape",
        "x:2",
        "--also-shape",
        "x:9",
        *flags,
    )
    got = [(path.parent.name, dumps.read(path)) for path in files_in(tmp_path)]
    assert [(step, dump.inputs[0].shape, dump.outputs) for step, dump in got] == [
        ("0", (1,), []),
        ("3", (5,), []),
        ("4", (2,), []),
    ]


def test_folded_nodes_loops_and_shapes_that_depend_on_data(tmp_path):
    graph = """g (float[3] x) => (int64[1,?] y) <int64 twice = {2}, float half = {0.5}> {
      [folded] minus = Neg(half)
      z = Loop(twice, "", x) <body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w) {
        d = Identity(c) [step] w = Add(v, minus) }>
      [found] y = NonZero(z) }"""
    flags = dump_flags(tmp_path, dump_list=[{"layer": ["folded", "step", "found"]}])
    run_file(save_model(tmp_path / "m.onnx", graph), *flags, x=np.float32([0, 1, 2]))
    got = [(dump.name, dump.outputs[0].tolist()) for dump in dumped(tmp_path)]
    assert got == [("folded", -0.5), ("step", [-0.5, 0.5, 1.5]), ("step", [-1, 0, 1]), ("found", [[0, 2]])]


def test_any_name_gives_a_file_of_its_own_inside(tmp_path):
    names = ["../../../up", "a/b", "a.b", "<b>&'", "n" * 300, "n" * 301, "/"]
    model = parse_model(
        "g (float[2] v0) => (float[2] v7) {" + " ".join(f"v{i + 1} = Atan(v{i})" for i in range(7)) + "}"
    )
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    run_file(save_model(tmp_path / "m.onnx", model), *dump_flags(tmp_path), v0=np.float32([1, 2]))
    assert [dump.name for dump in dumped(tmp_path)] == ["v0", *names]
    assert len({path.parent for path in files_in(tmp_path)}) == 1
    succeed("dump", tmp_path / "new", "--output-dir", tmp_path / "arrays")
    assert len(list((tmp_path / "arrays").iterdir())) == 8


@pytest.mark.parametrize(("switch", "count"), [("on", 1), ("off", 0)])
def test_the_switch_for_single_operators(switch, count, tmp_path):
    (tmp_path / "op.json").write_text(json.dumps([entry("Relu6", [X], [X])]))
    run_file(
        tmp_path / "op.json", *dump_flags(tmp_path, dump_op_switch=switch, dump_list=[{"model_name": "other"}]), x=X
    )
    assert [path.parent.name for path in files_in(tmp_path)] == ["0"] * count
    for path in files_in(tmp_path):
        assert (path.parents[2].name, path.name.split(".")[0]) == ("dump", "Relu6")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"dump_mode": "both"}, "dump_mode"),
        ({"dump_step": "5-2"}, "ends before it starts"),
        ({"dump_step": "1|x"}, "'x' is no step"),
        ({"dump_op_switch": "off"}, "nothing to dump"),
        ({"dump_path": None}, "dump_path"),
        ({"dump_path": "/dev/null/dump"}, "cannot use the dump directory"),
    ],
)
def test_a_bad_configuration_fails_before_the_run(settings, words, tmp_path):
    model = save_model(tmp_path / "m.onnx", small_cnn())
    assert fail(2, "run", model, "--random-inputs", *dump_flags(tmp_path, **settings)).count(words) == 1


def test_a_full_disk_leaves_no_half_written_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    command = [
        BUILD / "bin/mortise",
        "run",
        save_model(tmp_path / "m.onnx", small_cnn()),
        "--random-inputs",
        *dump_flags(tmp_path),
    ]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert (done.returncode, "cannot write" in done.stderr) == (1, True)
    assert [dump.name for dump in dumped(tmp_path)] == ["x"]


def test_statistics_leave_nan_out(tmp_path):
    file = dumps.write_output(tmp_path / "Add.a.1.0.1", np.float16([[1, np.nan, 4], [np.nan, -2, 1]]), "a")
    (tensor,) = mortise_json("dump", file)["files"][0]["tensors"]
    assert [tensor[key] for key in ("data_type", "shape", "min", "max", "mean", "nan_count")] == [
        "float16",
        [2, 3],
        -2,
        4,
        1,
        2,
    ]
