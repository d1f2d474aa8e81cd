"""ONNX's data types as NumPy's. Those that NumPy lacks come from ml_dtypes, as in the onnx package."""

import functools
import importlib
import itertools
from typing import Any

import numpy as np

STRING = 8

# By ONNX's numbers: the dtype's name, and ONNX's.
_NAMES = {
    1: ("float32", "float"),
    2: ("uint8", "uint8"),
    3: ("int8", "int8"),
    4: ("uint16", "uint16"),
    5: ("int16", "int16"),
    6: ("int32", "int32"),
    7: ("int64", "int64"),
    STRING: ("object", "string"),
    9: ("bool", "bool"),
    10: ("float16", "float16"),
    11: ("float64", "double"),
    12: ("uint32", "uint32"),
    13: ("uint64", "uint64"),
    14: ("complex64", "complex64"),
    15: ("complex128", "complex128"),
    16: ("bfloat16", "bfloat16"),
    17: ("float8_e4m3fn", "float8e4m3fn"),
    18: ("float8_e4m3fnuz", "float8e4m3fnuz"),
    19: ("float8_e5m2", "float8e5m2"),
    20: ("float8_e5m2fnuz", "float8e5m2fnuz"),
    21: ("uint4", "uint4"),
    22: ("int4", "int4"),
    23: ("float4_e2m1fn", "float4e2m1"),
    24: ("float8_e8m0fnu", "float8e8m0"),
    25: ("uint2", "uint2"),
    26: ("int2", "int2"),
    27: ("float6_e2m3fn", "float6e2m3"),
    28: ("float6_e3m2fn", "float6e3m2"),
}
_FIRST_NOT_IN_NUMPY = 16
_NUMBERS = {names[0]: number for number, names in _NAMES.items()}

# NumPy gives each of these elements a byte, and ONNX packs them.
PACKED_BITS = {21: 4, 22: 4, 23: 4, 25: 2, 26: 2, 27: 6, 28: 6}

# Mortise's numbers for maps, with those of their keys and values.
MAPS = dict(enumerate(itertools.product((7, STRING), (1, 11, 7, STRING)), start=256))


@functools.cache
def dtype_named(name: str) -> np.dtype[Any]:
    if _NUMBERS.get(name, 0) >= _FIRST_NOT_IN_NUMPY:
        importlib.import_module("ml_dtypes")  # It teaches NumPy their names.
    return np.dtype(name)


def dtype_of(number: int) -> np.dtype[Any]:
    return dtype_named(_NAMES[number][0])


@functools.lru_cache
def number_of(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "SUT":
        return STRING
    if dtype.name not in _NUMBERS:
        raise ValueError(f"ONNX has no data type like {dtype}")
    return _NUMBERS[dtype.name]


def number_of_onnx_name(name: str) -> int:
    for number, names in _NAMES.items():
        if names[1] == name:
            return number
    raise ValueError(f"ONNX has no data type '{name}'")


def onnx_name_of(dtype: np.dtype[Any] | None) -> str:
    return "undefined" if dtype is None else _NAMES[number_of(dtype)][1]
