"""ONNX Runtime's exceptions. What Mortise raises in its place is one of these and Mortise's own class at once."""

import functools
import re
from pathlib import Path

from .._errors import Error, InvalidArgumentError, NoDeviceError, StoreLostError, UnsupportedError

__all__ = [
    "DeviceReset",
    "EPFail",
    "EngineError",
    "Fail",
    "InvalidArgument",
    "InvalidGraph",
    "InvalidProtobuf",
    "ModelLoadCanceled",
    "ModelLoaded",
    "ModelRequiresCompilation",
    "NoModel",
    "NoSuchFile",
    "NotFound",
    "NotImplemented",
    "RuntimeException",
]


class DeviceReset(Error): ...


class EPFail(Error): ...


class EngineError(Error): ...


class Fail(Error): ...


class InvalidArgument(Error): ...


class InvalidGraph(Error): ...


class InvalidProtobuf(Error): ...


class ModelLoadCanceled(Error): ...


class ModelLoaded(Error): ...


class ModelRequiresCompilation(Error): ...


class NoModel(Error): ...


class NoSuchFile(Error): ...


class NotFound(Error): ...


class NotImplemented(Error): ...


class RuntimeException(Error): ...


Kinds = tuple[type[Exception], ...]


@functools.cache
def _class_of(kinds: Kinds) -> type[Exception]:
    def reduce(error: Exception) -> tuple[object, ...]:
        return _error_of, (kinds, *error.args), vars(error)

    return type(kinds[0].__name__, kinds, {"__module__": kinds[0].__module__, "__reduce__": reduce})


def _error_of(kinds: Kinds, *args: object) -> Exception:
    return _class_of(kinds)(*args)


def also(error: Error, *kinds: type[Exception]) -> Exception:
    """The same error, which the handlers of these classes catch too. It is named after the first."""
    added = [kind for kind in kinds if not isinstance(error, kind)]
    return _error_of((*added, type(error)), *error.args).with_traceback(error.__traceback__)


def mistake(message: str) -> Exception:
    """For where ONNX Runtime's binding checks an argument itself."""
    return also(InvalidArgumentError(message), RuntimeError)


def refusal(message: str) -> Exception:
    return also(UnsupportedError(message), NotImplemented, Fail)


def load_error(error: Error, path: str | None) -> Exception:
    if isinstance(error, StoreLostError | NoDeviceError):
        return also(error, EPFail, Fail)
    # ONNX Runtime chooses among these by which of its checks comes first, so the error is all of them.
    if isinstance(error, UnsupportedError):
        return also(error, NotImplemented, Fail, InvalidGraph)
    if not isinstance(error, InvalidArgumentError):
        return also(error, Fail, RuntimeException)
    if path is not None and not Path(path).exists():
        return also(error, NoSuchFile)
    is_folder = path is not None and Path(path).is_dir()
    if is_folder or re.search(r": it is (not an ONNX model|a Git LFS pointer)", str(error)):
        return also(error, InvalidProtobuf)
    return also(error, InvalidGraph, Fail, InvalidArgument)


def is_about_arguments(error: Error) -> bool:
    """Whether a run was refused before any node began."""
    return isinstance(error, InvalidArgumentError) and "node '" not in str(error)


def run_error(error: Error, *more: type[Exception]) -> Exception:
    if isinstance(error, StoreLostError | NoDeviceError):
        return also(error, EPFail, Fail, *more)
    if is_about_arguments(error):
        return also(error, InvalidArgument, *more)
    # Each of ONNX Runtime's kernels makes its own choice among these.
    return also(error, Fail, InvalidArgument, RuntimeException, *more)
