"""Compiling for the simulated NPU on a machine that has none."""

import json

import numpy as np
import pytest
from harness import mortise, mortise_json

NO_DEVICE = {"NPU_DEVICES": "0"}


@pytest.fixture
def model(graph):
    x = graph.input((1, 3, 8, 8), dtype=np.float16)
    conv = graph.op("Conv", x, graph.constant((4, 3, 3, 3), scale=0.2, dtype=np.float16))
    graph.output("Sigmoid", graph.op("Add", graph.op("Relu", conv), graph.constant((1, 4, 6, 6), dtype=np.float16)))
    return graph.save()


def compile_(npu, model, *flags, env=NO_DEVICE):
    return mortise("compile", model, "--output", model.with_suffix(".mtm"), *npu.flags, *flags, env=env)


def run_compiled(npu, model, *flags):
    done = mortise("run", model.with_suffix(".mtm"), *npu.flags, "--random-inputs", "--log-level", "trace", *flags)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ("--target", "npu=npu1"),
        ("--target", "npu1", "--require", "npu", "--require", "aicore"),
        ("--soc_version=npu1",),
    ],
)
def test_the_file_is_the_one_that_the_device_would_have_given(npu, model, flags):
    done = compile_(npu, model, "--strip", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    without = model.with_suffix(".mtm").read_bytes()
    status, log = run_compiled(npu, model, "--no-recompile")
    assert (status, "launch on device 0" in log, "again" in log) == (0, True, False)

    assert compile_(npu, model, "--strip", *flags[2:], env={}).returncode == 0
    assert model.with_suffix(".mtm").read_bytes() == without


def test_an_isolated_store_compiles_for_a_target(npu, model):
    assert compile_(npu, model, "--target", "npu1", "--isolate", "npu").returncode == 0
    status, log = run_compiled(npu, model, "--no-recompile", "--isolate", "npu")
    assert (status, "launch on device 0" in log) == (0, True)


def test_a_file_for_another_model_of_device_is_compiled_again(npu, model):
    assert compile_(npu, model, "--target", "npu2").returncode == 0
    status, log = run_compiled(npu, model)
    assert (status, "rejects its tasks" in log, "launch on device 0" in log) == (0, True, True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "store 'npu' has no device here. Name a target to compile for (npu=npu1, npu=npu2), or exclude"),
        (("--target", "npu9"), "there is no target 'npu9'; the targets are npu=npu1, npu=npu2"),
        (("--target", "aicpu=npu1"), "there is no target 'aicpu=npu1'"),
        (("--target", "npu1", "--exclude", "npu"), "both excluded and asked for"),
    ],
)
def test_it_never_writes_a_file_for_the_cpu_unasked(npu, model, flags, words):
    done = compile_(npu, model, *flags)
    assert (done.returncode, words in done.stderr, model.with_suffix(".mtm").exists()) == (2, True, False)
    assert compile_(npu, model, "--exclude", "npu").returncode == 0


def test_a_target_can_be_explained_but_not_run(npu, model):
    report = mortise_json("explain", model, *npu.flags, "--target", "npu1", env=NO_DEVICE)
    assert [node["store"] for node in report["nodes"]][:3] == ["npu"] * 3
    done = mortise("run", model, *npu.flags, "--target", "npu1", "--random-inputs")
    assert (done.returncode, "compiles for a target cannot run" in done.stderr) == (2, True)


def test_a_store_that_cannot_compile_without_its_device_gets_its_work_later(opencl, graph, tmp_path):
    graph.output("Relu", graph.input((3, 5)))
    model = graph.save()
    (tmp_path / "no vendors").mkdir()
    done = compile_(opencl, model, env={"OCL_ICD_VENDORS": tmp_path / "no vendors"})
    assert (done.returncode, "store 'opencl' has no device here" in done.stderr) == (0, True)
    done = mortise("explain", model.with_suffix(".mtm"), *opencl.flags, "--json", env=opencl.env)
    assert "had no device where it was compiled" in done.stderr
    assert json.loads(done.stdout)["nodes"][0]["store"] == "opencl"
