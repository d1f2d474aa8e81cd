"""The three engines behind one interface. Each imports its library only when it is opened, in a process of its own."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from zoo.cache import Tensors

ONNX_RUNTIME = "ONNX Runtime"
LOG_ERRORS_ONLY = 3


def describe_peers() -> str:
    return f"{ONNX_RUNTIME} {version('onnxruntime')}, OpenVINO {version('openvino')}"


class Engine(Protocol):
    def run(self, inputs: Tensors) -> Tensors: ...


class Peer(Engine, Protocol):
    def bind(self, inputs: Tensors) -> Callable[[], object]:
        """A run without Python's conversions, which `mortise bench` does not time either. `inputs` is borrowed."""


def import_mortise(package_folder: Path) -> Any:
    sys.path.insert(0, str(package_folder))
    import mortise

    return mortise


class MortiseSession:
    def __init__(self, package_folder: Path, model: Path, threads: int) -> None:
        self._session = import_mortise(package_folder).Session(model, threads=threads)

    def run(self, inputs: Tensors) -> Tensors:
        outputs: Tensors = self._session.run(inputs)
        return outputs

    def bind(self, inputs: Tensors) -> Callable[[], object]:
        return partial(self._session.run, inputs)


class InsideOnnxRuntime:
    """Mortise as the execution provider, called as plainly as `MortiseSession` is."""

    def __init__(self, package_folder: Path, model: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        import_mortise(package_folder).add_to_onnxruntime(options, threads=threads)
        self._session = onnxruntime.InferenceSession(model, options, enable_fallback=0)
        self._names = [output.name for output in self._session.get_outputs()]

    def run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._names, self._session.run(self._names, inputs), strict=True))

    def bind(self, inputs: Tensors) -> Callable[[], object]:
        return partial(self._session.run, self._names, inputs)


class OnnxRuntime:
    def __init__(
        self, model: Path, threads: int, *, optimize: bool = True, exact: bool = False, profile: Path | None = None
    ) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = LOG_ERRORS_ONLY
        if not optimize:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if exact:  # Otherwise int8 products saturate at 16 bits on x86 processors that lack VNNI.
            options.add_session_config_entry("session.x64quantprecision", "1")
        if profile is not None:
            options.enable_profiling, options.profile_file_prefix = True, str(profile)
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._names = [output.name for output in self.session.get_outputs()]

    def run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._names, self.session.run(self._names, inputs), strict=True))

    def bind(self, inputs: Tensors) -> Callable[[], object]:
        binding = self.session.io_binding()
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        for name in self._names:
            binding.bind_output(name)
        return lambda: self.session.run_with_iobinding(binding)


class OpenVino:
    """Compiled for the shapes of `example`, which is how it runs fastest."""

    def __init__(self, model: Path, threads: int, example: Tensors, precision: str = "f32") -> None:
        # Importing it would otherwise report to Intel over the network.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        core = openvino.Core()
        network = core.read_model(model)
        network.reshape({name: list(value.shape) for name, value in example.items()})
        # It lowers float32 to bfloat16 by itself on a CPU that has it.
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
        }
        self._request = core.compile_model(network, "CPU", settings).create_infer_request()

    def run(self, inputs: Tensors) -> Tensors:
        return {port.any_name: value for port, value in self._request.infer(inputs).items()}

    def bind(self, inputs: Tensors) -> Callable[[], object]:
        self._request.infer(inputs)
        return lambda: self._request.infer(share_outputs=True)
