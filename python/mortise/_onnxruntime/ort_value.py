"""ONNX Runtime's OrtValue, over an array or a mortise.Tensor."""

import copy
import ctypes
import math
import weakref
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._data_types import STRING, dtype_of, number_of, onnx_name_of
from .._dlpack import CPU_DEVICE, from_capsule, from_dlpack, to_dlpack
from .._session import Session
from .._tensor import Tensor
from .._values import is_writable_in_place
from .errors import mistake
from .memory import OrtMemoryInfo

CPU = "cpu"

ElementType: TypeAlias = DTypeLike | int

# By what data_ptr gave for them. Memory in a store may have no address, so that is only a name for the value.
_in_stores: weakref.WeakValueDictionary[int, "OrtValue"] = weakref.WeakValueDictionary()


def _dtype_of(element_type: ElementType) -> np.dtype[Any]:
    try:
        number = element_type if isinstance(element_type, int) else number_of(np.dtype(element_type))
        if number != STRING:
            return dtype_of(number)
    except (KeyError, ValueError):
        pass
    raise mistake(f"the element type is {element_type!r}; wanted one of ONNX's types of numbers")


def place_of(session: Session, device_type: str, device_id: int) -> str:
    """A session uses one device of each store, and has memory only there."""
    store = device_type.partition(":")[0]
    choices: Any = session._options.get("device", ())
    ids = {owner: number for owner, _, number in (choice.rpartition("=") for choice in choices)}
    if (used := ids.get(store, ids.get("", "0"))) != str(device_id):
        raise mistake(f"device_id is {device_id}, but the session uses device {used} of '{store}'")
    return device_type


class OrtValue:
    """A value on the CPU, or in the store that `device_type` names.

    Stores belong to sessions, so a value that is made for a store goes there when a session first uses it.
    """

    def __init__(self, value: Any, device_type: str = CPU, device_id: int = 0, *, declared_type: str = "") -> None:
        self._value, self._device_type, self._device_id = value, device_type, device_id
        self._declared_type = declared_type  # A list does not tell the type of a sequence or of maps.

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], /, device_type: str = CPU, device_id: int = 0, vendor_id: int = -1
    ) -> "OrtValue":
        """On the CPU it shares the memory of a dense array."""
        if not isinstance(numpy_obj, np.ndarray):
            raise TypeError(f"wanted a NumPy array, not a value of type {type(numpy_obj).__name__}")
        dense = np.require(numpy_obj, _dtype_of(numpy_obj.dtype), ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
        return cls(dense if device_type == CPU else dense.copy(), device_type, device_id)

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: NDArray[Any], /, onnx_element_type: int) -> "OrtValue":
        """The same bytes as another type of that size, such as bfloat16 from uint16."""
        dtype = _dtype_of(onnx_element_type)
        if dtype.itemsize != data.itemsize or not is_writable_in_place(np.empty(0, dtype)):
            raise mistake(f"elements of {data.dtype} cannot be taken as {dtype}")
        return cls.ortvalue_from_numpy(data.view(dtype))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: ElementType,
        device_type: str = CPU,
        device_id: int = 0,
        vendor_id: int = -1,
        memory_info: OrtMemoryInfo | None = None,
    ) -> "OrtValue":
        """`element_type` is NumPy's, or ONNX's number."""
        if memory_info is not None:
            device_type, device_id = memory_info.name.lower(), memory_info.device_id
        return cls(np.zeros(shape, _dtype_of(element_type)), device_type, device_id)

    @classmethod
    def from_dlpack(cls, data: Any, /) -> "OrtValue":
        """It shares the memory of a dense tensor on the CPU, or of the capsule of one."""
        if isinstance(data, np.ndarray):
            array = data
        else:
            array = from_dlpack(data) if hasattr(data, "__dlpack__") else from_capsule(data)
        if not array.flags.c_contiguous:
            raise mistake("the tensor is not C-contiguous, so its memory cannot be shared")
        return cls(array)

    @classmethod
    def _at(cls, pointer: int, device_type: str, element_type: ElementType, shape: Sequence[int]) -> "OrtValue":
        """Over memory that the caller keeps alive."""
        dtype = _dtype_of(element_type)
        if (known := _in_stores.get(pointer)) is not None:
            if (known._value.dtype, known.shape()) != (dtype, list(shape)):
                raise mistake(f"buffer_ptr is that of a {known._value.dtype}{known.shape()}")
            return known
        if device_type != CPU:
            raise mistake(f"in '{device_type}', buffer_ptr must be the data_ptr() of a living OrtValue")
        if not is_writable_in_place(np.empty(0, dtype)):
            raise mistake(f"elements of {dtype} are packed, and cannot be bound by address")
        size = math.prod(shape) * dtype.itemsize
        if size > 0 and not pointer:
            raise mistake("buffer_ptr is null")
        memory = memoryview((ctypes.c_char * size).from_address(pointer)) if size > 0 else None
        return cls(np.ndarray(shape, dtype, memory))

    def _for(self, session: Session) -> Any:
        """As the session takes it."""
        if self._device_type != CPU and isinstance(self._value, np.ndarray):
            place = place_of(session, self._device_type, self._device_id)
            placed = session.allocate(self._value.shape, self._value.dtype, place)
            placed.copy_from(self._value)
            self._value = placed
        return self._value

    def _tensor(self) -> NDArray[Any] | Tensor:
        if not isinstance(self._value, np.ndarray | Tensor):
            raise mistake("the OrtValue is not a tensor" if self.has_value() else "the OrtValue is empty")
        return self._value

    def _copy(self) -> Any:
        return self._value.numpy() if isinstance(self._value, Tensor) else copy.deepcopy(self._value)

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray | Tensor)

    def is_tensor_sequence(self) -> bool:
        return isinstance(self._value, list) and all(isinstance(item, np.ndarray) for item in self._value)

    def is_sparse_tensor(self) -> bool:
        return False

    def shape(self) -> list[int]:
        return list(self._tensor().shape)

    def data_type(self) -> str:
        if self._declared_type and not self.is_tensor():
            return self._declared_type
        return f"tensor({onnx_name_of(self._tensor().dtype)})"

    def element_type(self) -> int:
        return number_of(self._tensor().dtype)

    def tensor_size_in_bytes(self) -> int:
        return self._tensor().nbytes

    def device_name(self) -> str:
        return self._device_type

    def data_ptr(self) -> int:
        """On the CPU, the address. In a store, a number that only `bind_input` and `bind_output` can use."""
        if isinstance(tensor := self._tensor(), np.ndarray) and self._device_type == CPU:
            return tensor.ctypes.data
        _in_stores[id(self)] = self
        return id(self)

    def numpy(self) -> NDArray[Any]:
        """A view on the CPU, and a copy of what is in a store."""
        if isinstance(tensor := self._tensor(), Tensor):
            return tensor.numpy()
        return tensor.view() if self._device_type == CPU else tensor.copy()

    def update_inplace(self, data: "NDArray[Any] | OrtValue") -> None:
        """From as many elements of the same type."""
        target = self._tensor()
        source = data.numpy() if isinstance(data, OrtValue) else np.asarray(data)
        if source.dtype != target.dtype or source.size != math.prod(target.shape):
            raise mistake(
                f"a {target.dtype}{list(target.shape)} cannot be updated from a {source.dtype}{list(source.shape)}"
            )
        if isinstance(target, Tensor):
            target.copy_from(source.reshape(target.shape))
        else:
            target[...] = source.reshape(target.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self._device_type != CPU:
            raise ValueError(f"the value is in '{self._device_type}', so an array of it is a copy")
        return np.array(self.numpy(), dtype, copy=True) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **request: Any) -> Any:
        self.__dlpack_device__()
        tensor = self._tensor()
        return tensor.__dlpack__(**request) if isinstance(tensor, Tensor) else to_dlpack(tensor, **request)

    def __dlpack_device__(self) -> tuple[int, int]:
        if isinstance(tensor := self._tensor(), Tensor):
            return tensor.__dlpack_device__()
        if self._device_type != CPU:
            raise BufferError(f"no session has put the value in '{self._device_type}' yet; numpy() gives a copy")
        return CPU_DEVICE


def copy_tensors(src: Sequence[OrtValue], dst: Sequence[OrtValue], stream: object = None) -> None:
    if len(src) != len(dst):
        raise mistake(f"there are {len(src)} sources and {len(dst)} targets")
    for source, target in zip(src, dst, strict=True):
        target.update_inplace(source)
