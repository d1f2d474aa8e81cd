"""Runs ONNX models and Ascend single-op files on kernel stores, which it loads as plugins.

session = mortise.Session("model.onnx")
outputs = session.run({"image": image})
"""

from . import _onnxruntime
from ._desc import Metadata, ModelDesc, Port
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
from ._native import version as __version__
from ._onnxruntime import *  # noqa: F403 - its __all__ is ONNX Runtime's list of names.
from ._onnxruntime.install import install_as_onnxruntime
from ._operators import run_op
from ._options import HostOptions, Options
from ._provider import add_to_onnxruntime, onnxruntime_provider_library
from ._session import Inputs, Model, Session
from ._state import State
from ._tensor import Tensor

__all__ = [
    "Error",
    "ExecutionError",
    "HostOptions",
    "Inputs",
    "InvalidArgumentError",
    "Metadata",
    "Model",
    "ModelDesc",
    "NoDeviceError",
    "Options",
    "OutOfMemoryError",
    "Port",
    "Session",
    "State",
    "StoreLostError",
    "Tensor",
    "TimeLimitError",
    "UnsupportedError",
    "__version__",
    "add_to_onnxruntime",
    "compile",
    "describe",
    "install_as_onnxruntime",
    "onnxruntime_provider_library",
    "plugins",
    "read_dump",
    "run_op",
]
__all__ += _onnxruntime.__all__

# Tracebacks and pickles then use the public names, which last longer than the private modules'.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
