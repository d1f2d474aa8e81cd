"""The execution provider, which runs Mortise's stores inside ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, Unpack

from ._discovery import wheel_directories
from ._errors import InvalidArgumentError
from ._options import Options, settle

PROVIDER = "MortiseExecutionProvider"


def onnxruntime_provider_library() -> str:
    """The path to give to `onnxruntime.register_execution_provider_library`."""
    return str(Path(__file__).parent / "lib/mortise/libmortise_onnxruntime.so")


def _as_text(name: str, value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    separator = os.pathsep if name == "plugin_dirs" else ","
    if unfit := [item for item in value if separator in str(item)]:
        raise InvalidArgumentError(f"the option '{name}' has {unfit[0]!r}, but '{separator}' separates its items")
    return separator.join(map(str, value))


def add_to_onnxruntime(session_options: Any, **options: Unpack[Options]) -> None:
    """Adds the provider to an `onnxruntime.SessionOptions`, with the keywords of `Session`.

    It registers the library if need be, finds the stores that pip has installed, and declares their custom operators.
    """
    import onnxruntime

    settled: dict[str, Any] = {"threads": max(session_options.intra_op_num_threads, 0), **settle(options)}
    settled["plugin_dirs"] = [*settled.get("plugin_dirs", ()), *wheel_directories()]
    as_text = settled.pop("store_options", {}) | {name: _as_text(name, value) for name, value in settled.items()}

    def devices() -> list[Any]:
        return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]

    if not devices():
        onnxruntime.register_execution_provider_library(PROVIDER, onnxruntime_provider_library())
    session_options.add_provider_for_devices(devices()[:1], as_text)
    session_options.register_custom_ops_library(onnxruntime_provider_library())
