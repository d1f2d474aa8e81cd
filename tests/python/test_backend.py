"""mortise.backend under the ONNX project's own runner."""

import mortise.backend
import numpy as np
import onnx.backend.test
import pytest
from harness import parse_model
from onnx_cases import REFUSED, is_left_out, published_node_cases

runner = onnx.backend.test.BackendTest(mortise.backend, __name__)
for published in published_node_cases():
    if is_left_out(published.name):
        runner.exclude(f"^{published.name}_cpu")
runner.xfail(f"{REFUSED.pattern}.*_cpu")
# The runner cannot compare sequences that hold a scalar. tests/onnx checks this case.
runner.exclude("test_loop16_seq_none")

for name, case in runner.test_cases.items():
    for method in [method for method in vars(case) if method.endswith("_cuda")]:
        delattr(case, method)
    globals()[name] = case
del case


@pytest.fixture(autouse=True, scope="module")
def folder_for_made_up_inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONNX_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


def test_run_node():
    node = onnx.helper.make_node("Clip", ["x", "", "high"], ["y"])
    assert mortise.backend.run_node(node, [np.float32([1, 5]), np.float32(2)])["y"].tolist() == [1, 2]
    old = onnx.helper.make_node("Clip", ["x"], ["y"], max=2.0)
    assert mortise.backend.run_node(old, [np.float32([1, 5])], opset_version=6)[0].tolist() == [1, 2]


def test_options_reach_the_session():
    model = parse_model("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    prepared = mortise.backend.prepare(model, require="aicpu")
    assert prepared.session.explain()["nodes"][0]["store"] == "aicpu"
    assert prepared.run(np.float32([-1, 1]))[0].tolist() == [0, 1]
    with pytest.raises(mortise.InvalidArgumentError, match="CUDA"):
        mortise.backend.prepare(model, "CUDA")


def test_a_model_is_compatible_if_the_stores_support_it():
    relu = parse_model("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    unknown = parse_model("g (float[2] x) => (float[2] y) { y = x.Nothing(x) }", domains=["x"])
    assert mortise.backend.is_compatible(relu)
    assert not mortise.backend.is_compatible(relu, "CUDA")
    assert not mortise.backend.is_compatible(unknown)
