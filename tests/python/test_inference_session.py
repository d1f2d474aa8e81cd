"""ONNX Runtime's names. tests/package runs one script on both."""

import json
import logging
import pickle
from pathlib import Path

import mortise as ort
import numpy as np
import pytest
from harness import BUILD, parse_model
from stateful import on_fragile

MODEL = parse_model("g (float[n, 2] x) => (float[n, 2] y, float[n, 2] z) { y = LeakyRelu<alpha = 0.5>(x) z = Neg(x) }")
FEED = {"x": np.float32([[-2, 4]])}


def test_outputs_come_in_the_order_asked_for():
    session = pickle.loads(pickle.dumps(ort.InferenceSession(MODEL.SerializeToString())))
    assert [y.tolist() for y in session.run(["z", "y"], FEED)] == [[[2, -4]], [[-1, 4]]]
    with pytest.raises(ort.InvalidArgumentError, match="no output 'w'"):
        session.run(["w"], FEED)


@pytest.mark.parametrize(
    "choice",
    [
        {"providers": [("faulty", {"fault": "ignores_attribute"}), "CPUExecutionProvider"]},
        {"providers": ["faulty"], "provider_options": [{"fault": "ignores_attribute"}]},
    ],
)
def test_a_provider_is_a_store(choice):
    session = ort.InferenceSession(MODEL, **choice, plugin_dirs=BUILD / "test_plugins/faulty")
    assert session.get_providers() == ["faulty", "CPUExecutionProvider"]
    assert session.run(["y"], FEED)[0][0, 0] == np.float32(-0.02)


def test_an_absent_provider_is_a_warning():
    with pytest.warns(
        UserWarning, match="'CUDAExecutionProvider' is not available; there are CPUExecutionProvider, ai"
    ):
        session = ort.InferenceSession(MODEL, providers=["CUDAExecutionProvider", "aicpu"])
    assert {node["store"] for node in session.session.explain()["nodes"]} == {"aicpu"}


def test_session_options(tmp_path):
    constant = parse_model("g () => (float y) { y = Neg(w) }", weights={"w": np.float32(1)})
    options = ort.SessionOptions()
    assert ort.InferenceSession(constant, options).session.explain()["nodes"][0]["store"] is None
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_profiling = True
    options.profile_file_prefix = str(tmp_path / "trace")
    session = ort.InferenceSession(constant, options)
    assert session.session.explain()["nodes"][0]["store"] is not None
    assert session.run(None, {}) == [-1]
    assert json.loads(Path(session.end_profiling()).read_text())["traceEvents"]
    with pytest.raises(AttributeError, match="threads"):
        options.threads = 2


def test_providers_can_be_changed_and_are_reported():
    options = ort.SessionOptions()
    options.add_provider_for_devices([each for each in ort.get_ep_devices() if each.ep_name == "aicpu"], {})
    session = ort.InferenceSession(MODEL, options)
    (part,) = session.get_provider_graph_assignment_info()
    assert (part.ep_name, [node.op_type for node in part.get_nodes()]) == ("aicpu", ["LeakyRelu", "Neg"])
    binding = session.io_binding()
    session.set_providers([("aicore", {"winograd": "off"})])
    assert session.get_provider_options() == {"aicore": {"winograd": "off"}, "CPUExecutionProvider": {}}
    binding.bind_cpu_input("x", FEED["x"])
    binding.bind_output("z")
    session.run_with_iobinding(binding)
    assert binding.copy_outputs_to_cpu()[0].tolist() == [[2, -4]]


def test_a_lost_provider_falls_back_unless_that_is_disabled(tmp_path):
    options = on_fragile(trigger := tmp_path / "trigger")
    session = ort.InferenceSession(MODEL, providers=[options.pop("prefer")], **options)
    trigger.write_text("launch abort")
    assert session.run(["z"], FEED)[0].tolist() == [[2, -4]]
    assert session.session.statistics()["fallbacks"] == 1
    session.disable_fallback()
    trigger.write_text("launch abort")
    with pytest.raises(ort.StoreLostError) as caught:
        session.run(["z"], FEED)
    assert type(pickle.loads(pickle.dumps(caught.value))).__name__ == "EPFail"


def test_what_would_change_a_result_is_refused_by_name(tmp_path):
    options = ort.SessionOptions()
    (library := tmp_path / "libops.so").touch()
    options.register_custom_ops_library(str(library))
    ort.InferenceSession(MODEL, options)
    custom = parse_model("g (float x) => (float y) { y = mine.Op(x) }", domains=["mine"])
    for call, name in [
        (lambda: ort.InferenceSession(custom, options), "register_custom_ops_library"),
        (lambda: options.add_session_config_entry("ep.context_enable", "1"), "ep.context_enable"),
        (lambda: ort.register_execution_provider_library("Theirs", str(library)), "Theirs"),
        (lambda: ort.SparseTensor.sparse_coo_from_numpy(), "SparseTensor"),
        (ort.LoraAdapter, "LoraAdapter"),
    ]:
        with pytest.raises(ort.UnsupportedError, match=name):
            call()


def test_a_callback_gets_the_log(caplog):
    caplog.set_level(logging.WARNING, "mortise")
    messages = []
    ort.set_default_logger_callback(lambda *message: messages.append(message))
    logging.getLogger("mortise").warning("heard")
    ort.set_default_logger_callback(None)
    logging.getLogger("mortise").warning("not heard")
    assert messages == [(2, "mortise", "", "", "heard")]


def test_the_modules_own_functions(caplog):
    caplog.set_level(logging.WARNING, "mortise")
    ort.set_default_logger_severity(3)
    assert (logging.getLogger("mortise").level, ort.get_device()) == (logging.ERROR, "CPU")
