"""The feeds that ONNX Runtime takes and `Session` does not."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._desc import Port
from .._session import Session
from .ort_value import OrtValue


def unwrapped(feed: Mapping[str, Any], session: Session) -> dict[str, Any]:
    return {name: value._for(session) if isinstance(value, OrtValue) else value for name, value in feed.items()}


def is_tensor(port: Port) -> bool:
    return not port.is_sequence and port.key_dtype is None


def _as_string(item: object) -> str | bytes:
    return item if isinstance(item, str | bytes) else str(item)


def _cast(value: Any, port: Port) -> Any:
    """A list is cast whatever that loses. Any object is a string, such as the NaN in a column of pandas."""
    if port.dtype is None or not is_tensor(port):
        return value
    if port.dtype.kind != "O":
        try:
            return np.array(value, port.dtype) if isinstance(value, list) else value
        except (TypeError, ValueError, OverflowError):
            return value  # The run will say what is wrong with it.
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype.kind in "OV"):
        items = np.array(value, object)
        return np.array([_as_string(item) for item in items.flat], object).reshape(items.shape)
    return value


def loosened(feed: Mapping[str, Any], ports: Sequence[Port]) -> dict[str, Any]:
    """With its values cast, and without a None whose name is no input."""
    by_name = {port.name: port for port in ports}
    return {
        name: _cast(value, by_name[name]) if name in by_name else value
        for name, value in feed.items()
        if value is not None or name in by_name
    }
