"""ONNX Runtime's names. tests/package runs one script on both."""

import ctypes
import json
import logging
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mortise as ort
import numpy as np
import onnx
import pytest
from harness import BUILD, parse_model
from mortise._onnxruntime.environment import process
from stateful import on_fragile

MODEL = parse_model("g (float[n, 2] x) => (float[n, 2] y, float[n, 2] z) { y = LeakyRelu<alpha = 0.5>(x) z = Neg(x) }")
FEED = {"x": np.float32([[-2, 4]])}
SCALARS = parse_model("g (float a, float b) => (float y) { y = Add(a, b) }")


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


@pytest.mark.parametrize(
    "choice", [{"providers": [None]}, {"providers": ["aicpu", "CPUExecutionProvider"], "provider_options": [{}]}]
)
def test_malformed_providers_fall_back_unless_that_is_disabled(choice):
    with pytest.warns(UserWarning, match="falling back"):
        assert ort.InferenceSession(MODEL, **choice).get_providers() == ["CPUExecutionProvider"]
    with pytest.raises(ort.InvalidArgumentError, match="provider"):
        ort.InferenceSession(MODEL, **choice, enable_fallback=0)


def test_a_device_of_pytorchs_is_ignored():
    with pytest.warns(UserWarning, match="device='cuda:0'"):
        assert ort.InferenceSession(MODEL, device="cuda:0").run(["z"], FEED)[0].tolist() == [[2, -4]]


def test_the_capsule_of_a_gpu_tensor_is_refused():
    capsule = np.float32([1]).__dlpack__()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_int32.from_address(tensor + ctypes.sizeof(ctypes.c_void_p)).value = 2  # The device follows the data.
    with pytest.raises(ValueError, match="move it to the CPU"):
        ort.OrtValue.from_dlpack(capsule)


def test_arguments_of_the_wrong_kind():
    for call in [
        lambda: ort.InferenceSession(MODEL, ["CPUExecutionProvider"]),
        lambda: ort.InferenceSession(MODEL).run("y", FEED),
        lambda: ort.InferenceSession(MODEL).run(None, FEED, ort.SessionOptions()),
        lambda: ort.SessionOptions().add_session_config_entry("session.disable_cpu_ep_fallback", 1),
    ]:
        with pytest.raises(TypeError, match="wanted"):
            call()


def test_threads_give_ranks_to_scalars_at_once():
    feeds = [{"a": [1.0], "b": 2.0}, {"a": 1.0, "b": [2.0]}] * 4
    with ThreadPoolExecutor(8) as pool:
        for _ in range(10):
            outputs = pool.map(ort.InferenceSession(SCALARS).run, [None] * 8, feeds)
            assert [y.tolist() for (y,) in outputs] == [[3]] * 8


def test_a_session_never_becomes_another_model(tmp_path):
    onnx.save(SCALARS, path := tmp_path / "model.onnx")
    session = ort.InferenceSession(path)
    onnx.save(parse_model("g (float a, float b) => (float y) { y = Sub(a, b) }"), other := tmp_path / "other.onnx")
    other.replace(path)
    for call in (lambda: session.run(None, {"a": [1.0], "b": 2.0}), lambda: session.set_providers(["aicpu"])):
        with pytest.raises(ort.ExecutionError, match="has changed since"):
            call()
    assert session.run(None, {"a": 1.0, "b": 2.0}) == [3]


def test_a_compiled_model_opens_after_set_seed(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "session_defaults", {})
    onnx.save(SCALARS, path := tmp_path / "model.onnx")
    ort.compile(path, compiled := tmp_path / "model.mtm")
    ort.set_seed(1)
    with pytest.warns(UserWarning, match="seed"):
        assert ort.InferenceSession(compiled).run(None, {"a": 1.0, "b": 2.0}) == [3]


def test_each_profile_has_its_own_file(tmp_path):
    options = ort.SessionOptions(enable_profiling=True, profile_file_prefix=str(tmp_path / "trace"))
    assert len({ort.InferenceSession(MODEL, options).end_profiling() for _ in range(3)}) == 3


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
        (lambda: options.add_session_config_entry("session.load_model_format", "ORT"), "load_model_format"),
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
