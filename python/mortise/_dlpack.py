"""Other libraries' tensors as NumPy arrays and back, without a copy. NumPy's own DLPack lacks bfloat16 and float8."""

from typing import Any

from numpy.typing import NDArray

from . import _native
from ._data_types import dtype_named

CPU_DEVICE = (1, 0)
_CPU_READABLE = {1, 3, 11}  # DLPack's devices: the CPU, and CUDA's and ROCm's pinned memory.
_BY_TYPE_CODE = {
    0: "int{bits}",
    1: "uint{bits}",
    2: "float{bits}",
    4: "bfloat{bits}",
    5: "complex{bits}",
    6: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
_CODES_NOT_IN_NUMPY = {name.format(bits=16): code for code, name in _BY_TYPE_CODE.items() if code == 4 or code >= 10}


def _require_readable(device: int) -> None:
    if device not in _CPU_READABLE:
        raise ValueError(f"it is on a device of DLPack's type {device}; move it to the CPU")


def from_dlpack(tensor: Any) -> NDArray[Any]:
    _require_readable(int(tensor.__dlpack_device__()[0]))
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0))
    except TypeError:  # It is older than DLPack 1.0.
        capsule = tensor.__dlpack__()
    return from_capsule(capsule)


def from_capsule(capsule: Any) -> NDArray[Any]:
    array, code, device = _native.view_dlpack(capsule)
    _require_readable(device)
    if code not in _BY_TYPE_CODE:
        raise ValueError(f"ONNX has no data type like DLPack's type {code}")
    return array.view(dtype_named(_BY_TYPE_CODE[code].format(bits=8 * array.itemsize)))


def to_dlpack(array: NDArray[Any], **request: Any) -> Any:
    """A capsule. `request` has the keywords of `__dlpack__`."""
    if (code := _CODES_NOT_IN_NUMPY.get(array.dtype.name)) is None:
        return array.__dlpack__(**request)
    if request.get("dl_device") not in (None, CPU_DEVICE):
        raise BufferError(f"it can be offered only on the CPU, not on device {request['dl_device']}")
    offer = _native.offer_dlpack(array.copy() if request.get("copy") else array, code)
    return offer.__dlpack__(max_version=request.get("max_version"))
