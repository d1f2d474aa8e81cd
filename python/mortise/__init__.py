"""Runs ONNX models and Ascend single-op files on kernel stores, which it loads as plugins.

session = mortise.Session("model.onnx")
outputs = session.run({"image": image})
"""

from ._desc import ModelDesc, Port
from ._errors import (
    Error,
    ExecutionError,
    InvalidArgumentError,
    NoDeviceError,
    OutOfMemoryError,
    StoreLostError,
    TimeLimitError,
    UnsupportedError,
)
from ._files import compile, describe, read_dump
from ._hosts import plugins
from ._io_binding import IOBinding
from ._native import version as __version__
from ._onnxruntime import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from ._operators import run_op
from ._options import HostOptions, Options
from ._ort_value import OrtValue
from ._session import Inputs, Model, Session
from ._state import State
from ._tensor import Tensor

__all__ = [
    "Error",
    "ExecutionError",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "HostOptions",
    "IOBinding",
    "InferenceSession",
    "Inputs",
    "InvalidArgumentError",
    "Model",
    "ModelDesc",
    "NoDeviceError",
    "NodeArg",
    "Options",
    "OrtValue",
    "OutOfMemoryError",
    "Port",
    "RunOptions",
    "Session",
    "SessionOptions",
    "State",
    "StoreLostError",
    "Tensor",
    "TimeLimitError",
    "UnsupportedError",
    "__version__",
    "compile",
    "describe",
    "get_available_providers",
    "get_device",
    "plugins",
    "read_dump",
    "run_op",
    "set_default_logger_severity",
]

# Tracebacks and pickles then use the public names, which last longer than the private modules'.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
