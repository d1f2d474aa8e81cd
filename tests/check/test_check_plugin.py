"""check-plugin on stores that are right, and on ones with a known fault."""

import json
import shlex
import xml.etree.ElementTree as ET

import numpy as np
import onnx
import pytest
from harness import BUILD, mortise, parse_model
from onnx import numpy_helper
from single_op import entry as single_op_entry
from single_op import reals


def library(name):
    return BUILD / f"test_plugins/{name}/lib{name}.so"


def check(path, *flags, cwd):
    done = mortise("check-plugin", path, "--json", *flags, cwd=cwd, timeout=900)
    report = json.loads(done.stdout)
    failed = {entry["name"]: entry for entry in report["checks"] if not entry["passed"]}
    assert done.returncode == (1 if failed else 0), done.stderr
    return report, failed


def check_fault(fault, *flags, cwd):
    return check(library("faulty"), "--option", f"faulty.fault={fault}", *flags, cwd=cwd)


def names(entries):
    return {entry["name"] for entry in entries}


# One operator for each kind of kernel. Every activation heads a group too, so all of aicore takes many minutes.
AICORE_SAMPLE = (
    "Add,Concat,Conv,ConvTranspose,DequantizeLinear,Gather,InstanceNormalization,LSTM,LayerNormalization,MatMul,"
    "MaxPool,Pad,QLinearMatMul,ReduceSum,Resize,Sigmoid,Slice,Softmax,Transpose"
)


@pytest.mark.parametrize("store", ["aicore", "aicpu", "host_cpu"])
def test_the_shipped_stores_pass(store, tmp_path):
    flags = ("--ops", AICORE_SAMPLE) if store == "aicore" else ()
    report, failed = check(BUILD / f"lib/mortise/plugins/lib{store}.so", *flags, cwd=tmp_path)
    assert not failed
    assert ("Reshape" if store == "host_cpu" else "Conv") in names(report["checks"])
    assert not list(tmp_path.iterdir())


def test_a_store_that_takes_only_groups_is_reached(tmp_path):
    report, failed = check(library("npu"), "--precision", "fp16", cwd=tmp_path)
    assert not failed
    assert {"Conv", "MatMul", "Add", "Relu"} <= names(report["checks"])


@pytest.mark.parametrize(
    ("store", "name"), [("gemm_store", "group ConvRelu (Conv, Relu)"), ("int8_store", "QLinearConv")]
)
def test_the_examples_pass(store, name, tmp_path):
    report, failed = check(library(store), cwd=tmp_path)
    assert (failed, report["untested"]) == ({}, [])
    assert name in names(report["checks"])


def test_a_port_has_single_op_tasks_from_the_sdk(tmp_path):
    report, failed = check(library("ported"), cwd=tmp_path)
    assert (failed, "NonZero" in names(report["checks"])) == ({}, True)


def test_a_crash_is_shrunk_like_any_failure(tmp_path):
    _, failed = check_fault("crashes_when_long", cwd=tmp_path)
    assert "crashed with SIGSEGV. Case: Relu(float32[1,1001])" in failed["Relu"]["detail"]


def test_what_was_not_run_is_never_passed(tmp_path):
    report, failed = check_fault("prints", cwd=tmp_path)
    assert not failed
    assert {"Relu", "Add", "LeakyRelu"} <= names(report["checks"])
    assert (names(report["untested"]), names(report["unchecked"])) == ({"Tanh"}, {"com.example.Own"})
    assert "it is not ready" in report["untested"][0]["detail"]
    assert not {"Tanh", "com.example.Own"} & names(report["checks"])


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        ("saturates", "Relu", "is 100, wanted"),
        ("last_element", "Relu", "1 of 65 values differ. The worst: [64]"),
        ("broadcasting", "Add", "its result is wrong"),
        ("overrun", "Relu", "writes past the end of output 0"),
        ("underrun", "Relu", "writes before the start of output 0"),
        ("changes_input", "Relu", "it changes input 0"),
        ("ignores_attribute", "LeakyRelu", "LeakyRelu<alpha="),
        ("drops_nan", "Relu", "with NaN and infinity"),
        ("accepts_then_fails", "Relu", "it accepts the node, and then fails"),
        ("launch_fails", "Relu", "the device is on fire"),
        ("keeps_pointer", "Relu", "pointer"),
        ("races", "Relu", "it races"),
        ("crashes", "Relu", "crashed with SIGSEGV"),
        ("exits", "Relu", "exited with status 0"),
        ("no_reason", "Relu", "refuses without a reason"),
        ("one_host", "life cycle", "initialised already"),
        ("finalize_fails", "finalize", "it leaks"),
        ("aborts_at_load", "load", "crashed with SIGABRT"),
    ],
)
def test_a_fault_is_caught_by_name(fault, name, words, tmp_path):
    _, failed = check_fault(fault, cwd=tmp_path)
    assert words in failed[name]["detail"]


def test_the_checks_go_on_after_a_hang(tmp_path):
    report, failed = check_fault("hangs", "--timeout", "2", cwd=tmp_path)
    assert list(failed) == ["Relu"]
    assert "hung" in failed["Relu"]["detail"]
    assert report["checks"][-1]["name"] == "finalize"


def test_stray_symbols_are_named(tmp_path):
    _, failed = check(library("leaky"), cwd=tmp_path)
    assert "mortise_add_plugin" in failed["exported symbols"]["detail"]


@pytest.mark.parametrize("fault", ["broadcasting", "crashes", "races"])
def test_a_failure_is_replayed_by_its_command(fault, tmp_path):
    folder = tmp_path / "it's $here"
    folder.mkdir()
    (entry,) = check_fault(fault, cwd=folder)[1].values()
    words = shlex.split(entry["replay"])[1:]
    assert len(onnx.load(f"{words[words.index('--cases') + 1]}/model.onnx").graph.node) == 1
    assert mortise(*words, cwd=tmp_path).returncode == 1
    assert mortise(*(word.replace(f"fault={fault}", "fault=") for word in words), cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("expected", "passes"), [([0, 2], True), ([0, 3], False)])
def test_a_vendors_own_cases(expected, passes, tmp_path):
    data = tmp_path / "cases/own/test_data_set_0"
    data.mkdir(parents=True)
    graph = "g (float[2] x) => (float[2] y) { y = com.example.Own(x) }"
    onnx.save(parse_model(graph, domains=["com.example"]), data.parent / "model.onnx")
    onnx.save_tensor(numpy_helper.from_array(np.float32([-1, 2])), data / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(np.float32(expected)), data / "output_0.pb")
    report, failed = check_fault("", "--cases", tmp_path / "cases", cwd=tmp_path)
    assert not report["unchecked"]
    assert list(failed) == ([] if passes else [f"case {data.parent}"])


def test_junit_and_a_choice_of_operators(tmp_path):
    check_fault("ignores_attribute", "--ops", "LeakyRelu,Tanh", "--junit", "out/report.xml", cwd=tmp_path)
    cases = {
        case.get("name"): [child.tag for child in case] for case in ET.parse(tmp_path / "out/report.xml").getroot()
    }
    assert (cases["LeakyRelu"], cases["Tanh"], cases["load"]) == (["failure"], ["skipped"], [])
    assert "Relu" not in cases


@pytest.mark.parametrize(
    ("args", "words"),
    [(["nowhere.so"], "no such library"), ([library("faulty"), "--ops", "Conv"], "does not list 'Conv'")],
)
def test_bad_usage(args, words, tmp_path):
    done = mortise("check-plugin", *args, cwd=tmp_path)
    assert done.returncode == 2
    assert words in done.stderr


def test_ascend_operators_are_judged_by_their_decompositions(tmp_path):
    """That store's SoftmaxV2 copies its input."""
    _, failed = check(library("ascend_probe"), "--ops", "SoftmaxV2", cwd=tmp_path)
    assert "its result is wrong" in failed["ascend.SoftmaxV2"]["detail"]

    (tmp_path / "op.json").write_text(
        json.dumps([single_op_entry("SoftmaxV2", [reals(3, 4)], [reals(3, 4)], axes=[0])])
    )
    _, failed = check(library("ascend_probe"), "--only-cases", "--cases", "op.json", cwd=tmp_path)
    assert list(failed) == ["case op.json, entry 0 (SoftmaxV2)"]
