"""The simulated NPU's devices, its failures, and its bundled driver."""

import re
import shutil

import numpy as np
import pytest


def add_subgraph(graph, dtype=np.float16):
    x = graph.input((3, 5), dtype=dtype)
    relu = graph.op("Relu", x)
    return relu, graph.output("Add", relu, x)


@pytest.mark.parametrize(
    ("flags", "device"),
    [
        ((), "0"),
        (("--option", "npu.ge.exec.deviceId=1"), "1"),
        (("--device", "npu=1"), "1"),
        (("--device", "1", "--isolate", "npu", "--isolate", "aicpu"), "1"),
        (("--device", "npu=0", "--option", "npu.ge.exec.deviceId=1"), "0"),
    ],
)
def test_an_option_chooses_the_device(graph, npu, flags, device):
    add_subgraph(graph)
    result = npu.try_run(graph, "--log-level", "trace", *flags)
    assert set(re.findall(r"launch on device (\d+)", result.stderr)) == {device}
    np.testing.assert_array_equal(result.outputs[0], graph.on_cpu()[0])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--option", "npu.ge.exec.deviceId=2"), "ge.exec.deviceId is 2; wanted 0 to 1"),
        (("--option", "npu.ge.exec.deviceId=-1"), "ge.exec.deviceId is -1; wanted 0 to 1"),
        (("--option", "npu.ge.exec.deviceId=1x"), "ge.exec.deviceId is 1x; wanted 0 to 1"),
        (("--device", "npu=2"), "the device is 2; wanted 0 to 1, since store 'npu' has simulated NPU 0, "),
        (("--device", "99999999999999999999"), "wanted 0 to 1"),
        (("--device", "aicpu=0"), "store 'aicpu' has no device"),
        (("--device", "gpu=0"), "there is no store 'gpu' to choose a device of"),
    ],
)
def test_a_device_that_is_not_there_is_bad_usage(graph, npu, flags, words):
    add_subgraph(graph)
    result = npu.try_run(graph, *flags)
    assert result.status == 2
    assert words in result.stderr


@pytest.mark.parametrize(("launch", "culprit"), [(1, 0), (3, 1)])
def test_an_asynchronous_failure_names_the_users_nodes(graph, npu, launch, culprit):
    # Each subgraph is a TransData and a program, and both are queued before the one wait.
    subgraphs = [add_subgraph(graph, np.float16), add_subgraph(graph, np.float32)]
    result = npu.try_run(graph, "--precision", "fp16", NPU_FAIL_LAUNCH=str(launch))
    assert result.status == 1
    assert "on store 'npu': device 0 faulted" in result.stderr
    assert tuple(re.findall(r"node '(\w+)'", result.stderr)) == subgraphs[culprit]


def test_without_a_device_the_model_runs_quietly_on_the_cpu(graph, npu):
    add_subgraph(graph)
    result = npu.try_run(graph, NPU_DEVICES="0")
    assert (result.status, result.stderr) == (0, "")
    verdict = npu.verdict(NPU_DEVICES="0")
    assert (verdict["no_device"], verdict["stores"][0]["targets"]) == (True, ["npu1", "npu2"])
    assert "has no device here" in npu.try_run(graph, "--require", "npu", NPU_DEVICES="0").stderr


def test_the_folder_can_be_moved(graph, npu, tmp_path):
    npu.folder = shutil.copytree(npu.folder, tmp_path / "moved", symlinks=True)
    assert npu.verdict()["stores"][0]["devices"] == ["simulated NPU 0", "simulated NPU 1"]
    add_subgraph(graph)
    np.testing.assert_array_equal(npu.run(graph, "--require", "npu")[0], graph.on_cpu()[0])


def test_without_its_driver_the_plugin_is_broken(npu, tmp_path):
    shutil.copy(npu.folder / "libnpu.so", tmp_path)
    npu.folder = tmp_path
    verdict = npu.verdict()
    assert (verdict["status"], verdict["no_device"]) == ("rejected", False)
    assert "libnpu_driver.so.1" in verdict["reason"]
