"""Python's values to and from the layouts of abi.h. The binding itself handles dense arrays of NumPy's types."""

import itertools
import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._data_types import MAPS, PACKED_BITS, STRING, dtype_of, number_of
from ._dlpack import from_dlpack
from ._errors import InvalidArgumentError

SEQUENCE, OPTIONAL, EMPTY = 2, 4, 8

Bytes = NDArray[np.uint8]


class Packed(NamedTuple):
    data_type: int
    flags: int
    dims: Sequence[int]
    data: NDArray[Any]  # Dense and aligned.


def is_array(value: object) -> bool:
    """Whether it has a data type of its own, which lists and Python's scalars do not."""
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def _starts_with_string(value: object) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, str | bytes)


def to_array(value: Any, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """An array is never cast. Anything else takes `dtype`, unless that would drop a fraction or overflow."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return from_dlpack(value)
    if is_array(value):
        return np.asarray(value)
    wants_strings = _starts_with_string(value) if dtype is None else dtype.kind == "O"
    # NumPy's own string types drop trailing zero bytes, and cannot mix text with bytes that are not ASCII.
    if wants_strings:
        return np.array(value, object)
    array = np.asarray(value)
    if dtype is None:
        return array
    if array.size == 0:
        return np.array(value, dtype)
    if array.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
        raise ValueError(f"its elements are not all {dtype}")
    with np.errstate(over="ignore", invalid="ignore"):
        converted = np.array(value, dtype)
    if "float" in dtype.name or dtype.kind == "c":
        if np.any(np.isfinite(array) & ~np.isfinite(converted)):
            raise ValueError(f"it holds a number that is too large for {dtype}")
    elif not np.array_equal(array, converted.astype(array.dtype)):
        raise ValueError(f"its elements are not all {dtype}")
    return converted


def _join(items: Sequence[bytes]) -> Bytes:
    offsets = np.array([0, *itertools.accumulate(map(len, items))], np.uint64)
    return np.frombuffer(b"".join([offsets.tobytes(), *items]), np.uint8)


def _split(data: Bytes, count: int) -> list[Bytes]:
    offsets, items = np.split(data, [8 * (count + 1)])
    return [items[start:end] for start, end in itertools.pairwise(offsets.view(np.uint64).tolist())]


def _encode(text: object) -> bytes:
    if not isinstance(text, str | bytes):
        raise ValueError(f"it holds {text!r:.40}; wanted an array of numbers or of strings")
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")


def _pack_bits(array: NDArray[Any], bits: int) -> Bytes:
    elements = array.reshape(-1, 1).view(np.uint8)
    return np.packbits(np.unpackbits(elements, axis=1, count=bits, bitorder="little"), bitorder="little")


def _unpack_bits(data: Bytes, bits: int, count: int) -> Bytes:
    rows = np.unpackbits(data, count=count * bits, bitorder="little").reshape(count, bits)
    return np.packbits(rows, axis=1, bitorder="little")


def pack(array: NDArray[Any]) -> Packed:
    data_type = number_of(array.dtype)
    if data_type == STRING:
        data: NDArray[Any] = _join([_encode(text) for text in array.flat])
    elif data_type in PACKED_BITS:
        data = _pack_bits(array, PACKED_BITS[data_type])
    else:
        data = np.require(array, dtype_of(data_type), ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
    return Packed(data_type, 0, array.shape, data)


def _pack_sequence(values: object, data_type: int) -> Packed:
    if not isinstance(values, list | tuple):
        raise ValueError(f"it is of type {type(values).__name__}; wanted a list of arrays")
    items = []
    for position, value in enumerate(values):
        item = pack(to_array(value, dtype_of(data_type)))
        if item.data_type != data_type:
            raise ValueError(f"item {position} is {dtype_of(item.data_type)}; wanted {dtype_of(data_type)}")
        header = np.array([len(item.dims), *item.dims, item.data.nbytes], np.int64)
        items.append(header.tobytes() + item.data.tobytes() + bytes(-item.data.nbytes % 8))
    return Packed(data_type, SEQUENCE, [len(items)], _join(items))


def _pack_map(entries: object, data_type: int) -> bytes:
    if not isinstance(entries, Mapping):
        raise ValueError(f"it is of type {type(entries).__name__}; wanted a dict for each map")
    record = struct.pack("Q", len(entries))
    for role, column, number in zip(("keys", "values"), (entries, entries.values()), MAPS[data_type], strict=True):
        try:
            array = to_array(list(column), dtype_of(number))
            if array.ndim != 1:
                raise ValueError("they are not all scalars")
            data = pack(array).data.tobytes()
        except ValueError as error:
            raise ValueError(f"the {role} of the map: {error}") from error
        record += struct.pack("Q", len(data)) + data + bytes(-len(data) % 8)
    return record


def _pack_maps(value: object, data_type: int) -> Packed:
    if isinstance(value, list | tuple):
        return Packed(data_type, 0, [len(value)], _join([_pack_map(entries, data_type) for entries in value]))
    return Packed(data_type, 0, [], _join([_pack_map(value, data_type)]))


def pack_input(value: object, name: str, data_type: int, flags: int) -> Packed:
    try:
        if value is None and flags & OPTIONAL:
            return Packed(data_type, flags | EMPTY, [], np.empty(0, np.uint8))
        if value is None:
            raise ValueError("it is None, and the model does not declare it optional")
        if data_type in MAPS:
            packed = _pack_maps(value, data_type)
        elif flags & SEQUENCE:
            packed = _pack_sequence(value, data_type)
        else:
            packed = pack(to_array(value, dtype_of(data_type)))
    except (ValueError, TypeError, OverflowError, BufferError, RuntimeError) as error:
        raise InvalidArgumentError(f"input '{name}': {error}") from error
    return packed._replace(flags=flags)


def is_writable_in_place(array: NDArray[Any]) -> bool:
    """Whether its bytes are laid out as the library writes them."""
    data_type = number_of(array.dtype)
    return data_type != STRING and data_type not in PACKED_BITS and array.dtype.isnative and array.flags.carray


def pack_target(value: object, role: str) -> Packed:
    """An array for the library to write to, which a copy would not serve."""
    try:
        if not hasattr(value, "__dlpack__"):
            raise ValueError(f"it is of type {type(value).__name__}; wanted an array or a mortise.Tensor")
        array = to_array(value)
        if not is_writable_in_place(array):
            raise ValueError("wanted a writable, C-contiguous and aligned array, of numbers that fill whole bytes")
    except (ValueError, TypeError, BufferError, RuntimeError) as error:
        raise InvalidArgumentError(f"{role}: {error}") from error
    return Packed(number_of(array.dtype), 0, array.shape, array)


def _unpack_item(data_type: int, item: Bytes) -> Any:
    (rank,) = struct.unpack_from("q", item.data)
    *dims, size = struct.unpack_from(f"{rank + 1}q", item.data, 8)
    return unpack(data_type, 0, dims, item[8 * (rank + 2) :][:size])


def unpack(data_type: int, flags: int, dims: Sequence[int], data: Bytes) -> Any:
    if flags & EMPTY:
        return None
    count = math.prod(dims)
    if flags & SEQUENCE:
        return [_unpack_item(data_type, item) for item in _split(data, count)]
    if data_type == STRING:
        texts = [item.tobytes().decode(errors="surrogateescape") for item in _split(data, count)]
        return np.array(texts, object).reshape(dims)
    if data_type in PACKED_BITS:
        data = _unpack_bits(data, PACKED_BITS[data_type], count)
    return data.view(dtype_of(data_type)).reshape(dims)
