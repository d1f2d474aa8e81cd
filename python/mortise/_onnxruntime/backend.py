"""onnxruntime.backend. Unlike mortise.backend it takes paths, bytes and sessions too, and returns lists."""

from collections.abc import Mapping
from typing import Any

from onnx.backend import base

from .._errors import InvalidArgumentError
from .._values import is_array
from .options import RunOptions, SessionOptions
from .session import InferenceSession

__all__ = ["OnnxRuntimeBackend", "OnnxRuntimeBackendRep", "is_compatible", "prepare", "run", "supports_device"]


def _with_keywords(options: Any, keywords: Mapping[str, object]) -> Any:
    """ONNX's test runner passes keywords of its own, so those that are no attribute are passed over."""
    for name, value in keywords.items():
        if not name.startswith("_") and hasattr(options, name):
            setattr(options, name, value)
    return options


class OnnxRuntimeBackendRep(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self._session = session

    def run(self, inputs: Any, **kwargs: Any) -> Any:
        """Takes a list, a dict or one array."""
        given = [inputs] if is_array(inputs) else inputs
        if not isinstance(given, Mapping):
            given = {port.name: value for port, value in zip(self._session.get_inputs(), given, strict=False)}
        return self._session.run(None, given, _with_keywords(RunOptions(), kwargs))


class OnnxRuntimeBackend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: Any, device: str | None = None, **kwargs: Any) -> bool:
        return cls.supports_device(device or "CPU")

    @classmethod
    def prepare(cls, model: Any, device: str | None = None, **kwargs: Any) -> OnnxRuntimeBackendRep:
        if not cls.is_compatible(model, device):
            raise InvalidArgumentError(f"the device is '{device}'; wanted 'CPU'")
        if isinstance(model, OnnxRuntimeBackendRep):
            return model
        if not isinstance(model, InferenceSession):
            model = InferenceSession(model, _with_keywords(SessionOptions(), kwargs))
        return OnnxRuntimeBackendRep(model)

    @classmethod
    def run_model(cls, model: Any, inputs: Any, device: str | None = None, **kwargs: Any) -> Any:
        return cls.prepare(model, device, **kwargs).run(inputs, **kwargs)


is_compatible = OnnxRuntimeBackend.is_compatible
prepare = OnnxRuntimeBackend.prepare
run = OnnxRuntimeBackend.run_model
supports_device = OnnxRuntimeBackend.supports_device
