"""Models that are split between the OpenCL example and the CPU stores."""

import os
import re
import subprocess

import numpy as np
import pytest
from decoder import decode
from harness import mortise_json

DEVICE = "opencl:global"
# PoCL cannot be told to fail, so this answers for it: all commands from the third on ended in CL_OUT_OF_RESOURCES.
FAILING_EVENTS = """
int clGetEventInfo(void* event, unsigned name, unsigned long size, int* status, void* written) {
  static int asked;
  *status = ++asked < 3 ? 0 : -5;
  return 0;
}"""


def add_resnet18(graph):
    def conv_norm(x, inputs, outputs, size, stride):
        w = graph.constant((outputs, inputs, size, size), scale=(inputs * size * size) ** -0.5)
        x = graph.op("Conv", x, w, strides=[stride] * 2, pads=[size // 2] * 4)
        gain, variance = (graph.constant(graph.rng.uniform(0.5, 1.5, outputs).astype(np.float32)) for _ in range(2))
        shift, mean = (graph.constant((outputs,), scale=0.1) for _ in range(2))
        return graph.op("BatchNormalization", x, gain, shift, mean, variance)

    x = graph.op("Relu", conv_norm(graph.input((1, 3, 64, 64)), 3, 64, 7, 2))
    x = graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    inputs = 64
    for outputs in [64, 64, 128, 128, 256, 256, 512, 512]:
        stride = outputs // inputs
        y = conv_norm(graph.op("Relu", conv_norm(x, inputs, outputs, 3, stride)), outputs, outputs, 3, 1)
        x = graph.op("Relu", graph.op("Add", y, x if stride == 1 else conv_norm(x, inputs, outputs, 1, stride)))
        inputs = outputs
    x = graph.op("Flatten", graph.op("GlobalAveragePool", x))
    graph.output("Gemm", x, graph.constant((1000, 512), scale=512**-0.5), graph.constant((1000,)), transB=1)


def test_resnet18_matches_the_cpu(graph, opencl):
    add_resnet18(graph)
    for node in opencl.explain(graph)["nodes"]:
        assert (node["store"] == "opencl") == (node["op"] not in {"BatchNormalization", "Flatten"}), node
    (wanted,) = graph.on_cpu()
    # Each of 18 layers sums at most 4,608 terms, and such errors add like a random walk.
    tolerance = np.sqrt(18 * 4608) * 2.0**-24 * np.abs(wanted).max()
    np.testing.assert_allclose(opencl.run(graph)[0], wanted, rtol=0, atol=tolerance)


@pytest.fixture
def crossings(graph):
    """Two segments on the device around a Softmax, which it lacks. They share a weight, and the first has a view."""
    x, w = graph.input((2, 4, 8)), graph.constant((32, 32))
    logits = graph.op("MatMul", graph.op("Flatten", graph.op("Relu", x)), w)
    softmax = graph.op("Softmax", logits)
    y = graph.output("Add", graph.op("MatMul", softmax, w), logits)
    return [(x, "host", DEVICE), (logits, DEVICE, "host"), (softmax, "host", DEVICE), (y, DEVICE, "host")]


def test_explain_shows_a_copy_only_where_a_tensor_crosses(graph, opencl, crossings):
    copies = opencl.explain(graph)["copies"]
    assert [(copy["value"], copy["from"], copy["to"]) for copy in copies] == crossings
    assert {copy["bytes"] for copy in copies} == {2 * 32 * 4}


def test_weights_upload_once_and_only_crossings_repeat(graph, opencl, crossings):
    transfers = opencl.transfers(graph, 5)
    assert transfers.pop(("upload", "w0")) == 1
    assert set(transfers) == {("upload" if to == DEVICE else "download", value) for value, _, to in crossings}
    (count,) = set(transfers.values())
    assert count >= 5


def test_an_asynchronous_failure_names_the_users_node(graph, opencl, tmp_path):
    mock = tmp_path / "failing_events.so"
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-xc", "-", "-o", mock]
    subprocess.run(compiler, input=FAILING_EVENTS, text=True, check=True)
    third = graph.op("Exp", graph.op("Abs", graph.input((5,))))  # The upload is the first.
    graph.output("Neg", third)
    result = opencl.try_run(graph, LD_PRELOAD=str(mock))
    assert result.status == 1
    assert f"node '{third}' (Exp) on store 'opencl': a queued command failed with OpenCL error -5" in result.stderr


def test_no_platform_is_no_device(opencl, tmp_path):
    assert opencl.verdict()["stores"][0]["devices"]
    verdict = opencl.verdict(OCL_ICD_VENDORS=str(tmp_path))
    assert (verdict["status"], verdict["no_device"]) == ("rejected", True)


def test_a_decoder_keeps_its_cache_on_the_device_and_is_planned_once(opencl):
    attention = "scores = Gemm <transB = 1> (x, present) kept = Relu(scores) y = MatMul(kept, present)"
    steps = decode(attention, 80, opencl.env, plugin_dirs=opencl.folder, require="opencl")
    for step in steps:
        assert step.y == (np.maximum(step.cache[-1:] @ step.cache.T, 0) @ step.cache).tolist()
    for step in steps[4:]:
        assert re.findall(r"(\w+) '(\w+)', (\d+) bytes", " ".join(step.events)) == [
            ("upload", "x", "32"),
            ("download", "y", "32"),
        ]
        assert step.plans_made == steps[3].plans_made


def test_its_claims_about_lengths_and_appending_hold(opencl):
    flags = ("--ops", "Concat", "--failure-dir", opencl.folder / "failures")
    report = mortise_json("check-plugin", opencl.folder / "libopencl.so", *flags, env=opencl.env)
    (coverage,) = (entry["coverage"] for entry in report["checks"] if entry["name"] == "Concat")
    assert (coverage["granted"], coverage["cases_with_lengths"] > 0) == (["append"], True)
