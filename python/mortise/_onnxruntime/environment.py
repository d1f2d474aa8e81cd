"""ONNX Runtime's settings for the whole process."""

import logging
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

from .._log import logger
from .._native import version
from .._options import Options
from .errors import mistake

# The release of ONNX Runtime whose interface this is.
INTERFACE_VERSION = "1.32.0"

# Called with the severity, category, log id, place in the code and message.
LogCallback = Callable[[int, str, str, str, str], object]


@dataclass
class _Process:
    session_defaults: Options = field(default_factory=Options)
    shared_threads: int = 0
    log_handler: logging.Handler | None = None


process = _Process()


class _ToCallback(logging.Handler):
    def __init__(self, callback: LogCallback) -> None:
        super().__init__()
        self._callback = callback

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._callback(max(record.levelno // logging.DEBUG - 1, 0), record.name, "", "", record.getMessage())
        except Exception:
            self.handleError(record)


def set_default_logger_severity(level: int) -> None:
    """From 0, verbose, to 4, fatal. It sets the level of the logger "mortise"."""
    if level not in range(5):
        raise mistake(f"the severity is {level!r}; wanted 0 to 4")
    logger.setLevel(logging.DEBUG * (level + 1))


def set_default_logger_callback(callback: LogCallback | None, severity: int = 2) -> None:
    """Makes it a handler of the logger "mortise". None takes it away."""
    if callback is not None:
        set_default_logger_severity(severity)
    if process.log_handler is not None:
        logger.removeHandler(process.log_handler)
    process.log_handler = None if callback is None else _ToCallback(callback)
    if process.log_handler is not None:
        logger.addHandler(process.log_handler)


def set_seed(seed: int, /) -> None:
    """For the random operators of later sessions."""
    process.session_defaults["seed"] = operator.index(seed) % 2**62 + 1  # The option's 0 is no seed.


def set_global_thread_pool_sizes(intra_op_num_threads: int = 0, inter_op_num_threads: int = 0) -> None:
    """For later sessions that turn `use_per_session_threads` off."""
    process.shared_threads = operator.index(intra_op_num_threads)


def get_version_string() -> str:
    return INTERFACE_VERSION


def get_build_info() -> str:
    return f"Mortise {version}, with the interface of ONNX Runtime {INTERFACE_VERSION}"


def print_debug_info() -> None:
    print(get_build_info())


def has_collective_ops() -> bool:
    return False


def set_default_logger_verbosity(level: int, /) -> None:
    """The severity alone decides what is logged."""


def disable_telemetry_events() -> None:
    """Mortise has no telemetry."""


def enable_telemetry_events() -> None:
    """Mortise has no telemetry."""


def preload_dlls(cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None) -> None:
    """Each store loads the libraries that it needs."""
