"""Mortise has ONNX Runtime's public names, and they mean the same."""

import enum
import inspect
import os
import queue
import subprocess
import sys

import mortise
import numpy as np
import onnx
import onnxruntime
import onnxruntime.backend
import pytest
from harness import BUILD, ROOT, parse_model
from mortise._onnxruntime import backend, errors
from onnxruntime.capi import onnxruntime_pybind11_state as native

OMITTED = {
    # Packages of models that were compiled for other providers, and the parts of ModelCompiler.
    *[
        "ModelPackage",
        "ModelPackageComponentContext",
        "ModelPackageContext",
        "ModelPackageOptions",
        "ModelPackageWriteMode",
    ],
    *["OrtCompileApiFlags", "OrtEpContextData", "OrtEpContextDataBuffer", "OrtExternalInitializerInfo"],
    *["SessionOptions.set_ep_context_data_read_func", "SessionOptions.clear_ep_context_data_read_func"],
    # Sparse tensors, adapters and streams, none of which can be made.
    *["OrtSparseFormat", "OrtValue.as_sparse_tensor", "OrtValue.ort_value_from_sparse_tensor"],
    *["RunOptions.add_active_adapter", "OrtSyncStream", "OrtEpDevice.create_sync_stream"],
    # These take and give a private class.
    *["InferenceSession.run_with_ortvaluevector", "IOBinding.get_outputs_as_ortvaluevector"],
}
REFUSED = {"AdapterFormat", "LoraAdapter", "ModelCompiler", "SparseTensor"}
# Data and modules. test_with_the_real_one_installed has those that programs use.
NO_FUNCTIONS = {"cuda_version", "import_capi_exception", "package_name", "version"}

X = np.float32([1, 2])
RELU = "g (float[n] x) => (float[n] y) { y = Relu(x) }"


def public(owner):
    return {name for name in [*dir(owner), *getattr(owner, "__dataclass_fields__", ())] if not name.startswith("_")}


def open_session(ort, graph, options=None, **more):
    model = parse_model(graph, **more) if isinstance(graph, str) else graph
    return ort.InferenceSession(model.SerializeToString(), options)


def test_every_name_is_there_or_is_omitted_on_purpose():
    names = {name for name in public(onnxruntime) - NO_FUNCTIONS if not inspect.ismodule(getattr(onnxruntime, name))}
    missing = names - public(mortise)
    for name in names - missing - REFUSED:
        theirs, ours = getattr(onnxruntime, name), getattr(mortise, name)
        if isinstance(ours, enum.EnumType):
            assert dict(ours.__members__) == {key: int(value) for key, value in theirs.__members__.items()}
        elif isinstance(theirs, type):
            missing |= {f"{name}.{member}" for member in public(theirs) - public(ours)}
    assert missing == OMITTED
    assert set(errors.__all__) == {
        name for name, value in vars(native).items() if isinstance(value, type) and issubclass(value, Exception)
    }
    assert public(onnxruntime.backend) - {"backend", "backend_rep"} <= set(backend.__all__)


def shapes(ort):
    for given, declared in [("2, 3", "a, b"), ("n, 3", "m, ?"), ("n, 3", "1, 3"), ("2, 3", "1, 3"), ("2, 3", "6")]:
        yield str(
            open_session(ort, f"g (float[{given}] x) => (float[{declared}] y) {{ y = Relu(x) }}").get_outputs()[0]
        )
    reshaped = open_session(ort, "g (float[n] x, int64[k] s) => (float[b, 2] y) { y = Reshape(x, s) }")
    reshaped.get_outputs()[0].shape[0] = 1
    yield reshaped.get_outputs()[0].shape


def metadata(ort):
    model = parse_model(RELU)
    for _ in range(2):
        found = open_session(ort, model).get_modelmeta()
        yield {name: getattr(found, name) for name in public(found)}
        model.producer_name, model.domain, model.doc_string, model.graph.doc_string = "abcd"
        model.model_version = 7
        onnx.helper.set_model_props(model, {"z": "é", "a": ""})


def overrides(ort):
    model = parse_model("g (float[n, m, k] x) => (float[n, m, k] y) { y = Add(x, w) }", weights={"w": X[:1]})
    model.graph.input[0].type.tensor_type.shape.dim[1].denotation = "DATA_CHANNEL"
    options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(np.float32([5]))
    options.add_free_dimension_override_by_denotation("data_channel", 2)
    for name in ("n", "absent"):
        options.add_free_dimension_override_by_name(name, 1)
    options.add_initializer("w", value)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = open_session(ort, model, options)
    yield [port.shape for port in session.get_inputs() + session.get_outputs()]
    yield session.run(None, {"x": X.reshape(1, 2, 1)})[0].tolist()
    yield session.get_session_options().get_session_config_entry("session.intra_op.allow_spinning")
    yield session.get_provider_options(), session._model_path, session._model_bytes


def tolerated_feeds(ort):
    session = open_session(ort, "g (float x, float[n] z) => (float[n] y) { y = Mul(x, z) }")
    for scalar in (np.array(3, np.float32), np.float32([3]), np.float32([[3], [4]]), np.array(5, np.float32)):
        yield session.run(("y",), {"x": scalar, "z": X, "absent": None})[0].tolist()


def cast_feeds(ort):
    for kind, value in [
        ("int64", [1.5, -2.5]),
        ("bool", [1, 0, 2]),
        ("string", np.array(["a", 1, np.nan, None], object)),
        ("string", np.array([b"ab", b"cd"], "V2")),
    ]:
        session = open_session(ort, f"g ({kind}[n] x) => ({kind}[n] y) {{ y = Identity(x) }}")
        yield session.run((name for name in "y"), {"x": value})[0].tolist()


def weights_of_every_form(ort):
    graph = """g (float[2] x, bool c) => (float[2] y) {
        k = Constant<value = float[2] {1, 1}>()
        y = If(c) <then_branch = t () => (float[2] p) <float[2] w = {1, 1}> { p = Sum(x, k, w, s) },
                   else_branch = e () => (float[2] q) { q = Neg(x) }>
    }"""
    model, options = parse_model(graph), ort.SessionOptions()
    parts = onnx.numpy_helper.from_array(X[:1], "s"), onnx.numpy_helper.from_array(np.int64([0]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2]))
    values = {name: ort.OrtValue.ortvalue_from_numpy(X * 10**power) for power, name in enumerate("kws", 1)}
    for name, value in values.items():
        options.add_initializer(name, value)
    yield open_session(ort, model, options).run(None, {"x": X, "c": np.array(True)})[0].tolist()


def options_used_again(ort):
    options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(X * 9)
    model = parse_model("g (float x, float[n] z) => (float[n] y) { y = Sum(x, z, w) }", weights={"w": X})
    session = open_session(ort, model, options)
    options.add_initializer("w", value)
    options.add_free_dimension_override_by_name("n", 5)
    options.set_load_cancellation_flag(True)
    options.intra_op_num_threads = 3
    yield session.run(None, {"x": X, "z": X})[0].tolist(), session.get_session_options().intra_op_num_threads


def enumerations(ort):
    level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    yield str(level), f"{level}", repr(level), bool(level), int(level), level.name


def in_the_background(ort):
    options, told = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    session = open_session(ort, RELU, options)
    for x in (X, X[None]):
        session.run_async(None, {"x": x}, lambda *given: told.put(given), 7)
        outputs, user_data, error = told.get(timeout=60)
        yield [output.tolist() for output in outputs], user_data, bool(error)


def as_a_backend(ort):
    module = backend if ort is mortise else onnxruntime.backend
    yield module.supports_device("CPU"), module.supports_device("CUDA")
    for model in (parse_model(RELU), parse_model(RELU).SerializeToString(), open_session(ort, RELU)):
        yield [y.tolist() for y in module.run(model, -X) + module.prepare(model, "CPU").run([X])]


def values(ort):
    value = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(np.uint16([1, 2]), 16)
    yield value.data_type(), value.shape()
    session = open_session(ort, RELU)
    memory = session.get_input_memory_infos()[0]
    yield memory.name, memory.device_id
    yield ort.OrtValue.from_dlpack(X.__dlpack__()).numpy().tolist()
    session = open_session(ort, "g (float[n] x) => (seq(float[n]) y) { y = SequenceConstruct(x) }")
    yield session.run_with_ort_values(None, {"x": ort.OrtValue.ortvalue_from_numpy(X)})[0].data_type()


SCRIPTS = [shapes, metadata, overrides, tolerated_feeds, cast_feeds, weights_of_every_form, options_used_again]
SCRIPTS += [enumerations, in_the_background, as_a_backend, values]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("script", SCRIPTS)
def test_the_same_meaning(script):
    assert list(script(mortise)) == list(script(onnxruntime))


def with_attribute(options, name, *arguments):
    getattr(options, name)(*arguments) if arguments else setattr(options, name, True)
    return options


def binary(ort, op, z):
    kind = "int64" if z.dtype == np.int64 else "float"
    open_session(ort, f"g (float[n] x, {kind}[k] z) => (float[m] y) {{ y = {op}(x, z) }}").run(None, {"x": X, "z": z})


def bound_wrongly(ort):
    binding = (session := open_session(ort, RELU)).io_binding()
    binding.bind_cpu_input("x", X.astype(int))
    binding.bind_output("y")
    session.run_with_iobinding(binding)


FAILURES = {
    "no file": lambda ort: ort.InferenceSession(str(ROOT / "absent.onnx")),
    "no model": lambda ort: ort.InferenceSession(b"no model"),
    "a folder": lambda ort: ort.InferenceSession(ROOT / "docs"),
    "unknown operator": lambda ort: open_session(ort, RELU.replace("Relu", "Rolu")),
    "unknown domain": lambda ort: open_session(ort, RELU.replace("Relu", "mine.Op"), domains=["mine"]),
    "wrong operand": lambda ort: open_session(ort, RELU.replace("float", "string")),
    "no value": lambda ort: open_session(ort, RELU.replace("(x)", "(z)")),
    "cancelled": lambda ort: open_session(
        ort, RELU, with_attribute(ort.SessionOptions(), "set_load_cancellation_flag", True)
    ),
    "no entry": lambda ort: ort.RunOptions().get_run_config_entry("absent"),
    "no library": lambda ort: ort.SessionOptions().register_custom_ops_library(str(ROOT / "absent.so")),
    "wrong type": lambda ort: open_session(ort, RELU).run(None, {"x": X.astype(int)}),
    "no input": lambda ort: open_session(ort, RELU).run(None, {}),
    "no output": lambda ort: open_session(ort, RELU).run(["z"], {"x": X}),
    "terminated": lambda ort: open_session(ort, RELU).run(
        None, {"x": X}, with_attribute(ort.RunOptions(), "terminate")
    ),
    "broadcast": lambda ort: binary(ort, "Add", np.ones(3, np.float32)),
    "index": lambda ort: binary(ort, "Gather", np.int64([7])),
    "reshape": lambda ort: binary(ort, "Reshape", np.int64([7])),
    "binding": bound_wrongly,
    "no provider but the CPU's": lambda ort: open_session(
        ort,
        RELU,
        with_attribute(ort.SessionOptions(), "add_session_config_entry", "session.disable_cpu_ep_fallback", "1"),
    ),
    "a value of strings": lambda ort: ort.OrtValue.ortvalue_from_numpy(np.array(["a"])),
    "an update of another size": lambda ort: ort.OrtValue.ortvalue_from_numpy(X).update_inplace(X[:1]),
    "no severity": lambda ort: ort.set_default_logger_severity(7),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_the_same_handler_catches_it(failure):
    with pytest.raises(Exception) as theirs:
        FAILURES[failure](onnxruntime)
    with pytest.raises(getattr(errors, theirs.typename, theirs.type)) as ours:
        FAILURES[failure](mortise)
    assert isinstance(ours.value, mortise.Error)


def run_script(script, *arguments):
    env = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    return subprocess.run([sys.executable, "-c", script, *arguments], env=env, capture_output=True, text=True)


def test_with_the_real_one_installed(tmp_path):
    script = """
import sys, importlib.metadata, mortise
mortise.install_as_onnxruntime()
import onnxruntime, onnxruntime.backend, onnxruntime.datasets
from onnxruntime.capi import build_and_package_info
from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession
from onnxruntime.quantization import quantize_dynamic
assert onnxruntime.InferenceSession is InferenceSession is mortise.InferenceSession
assert onnxruntime.package_name == build_and_package_info.package_name
assert [each.name for each in importlib.metadata.distributions()].count("onnxruntime") == 1
quantize_dynamic(*sys.argv[1:])
for path in (sys.argv[2], onnxruntime.datasets.get_example("sigmoid.onnx")):
    InferenceSession(path)
assert "onnxruntime_pybind11_state" not in open("/proc/self/maps").read()
from onnxruntime.capi._pybind_state import quantize_matmul_4bits
assert issubclass(sys.modules["onnxruntime.capi.onnxruntime_pybind11_state"].Fail, mortise.Error)
"""
    done = run_script(script, ROOT / "examples/digits/model.onnx", tmp_path / "quantized.onnx")
    assert done.returncode == 0, done.stderr


def test_after_the_real_one_is_imported():
    done = run_script("import mortise, onnxruntime; mortise.install_as_onnxruntime()")
    assert "mortise.ExecutionError: onnxruntime is imported already" in done.stderr
