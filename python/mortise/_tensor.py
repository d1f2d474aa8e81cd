"""A tensor that stays in a store's memory between runs."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._data_types import PACKED_BITS, dtype_of, number_of
from ._dlpack import CPU_DEVICE, to_dlpack
from ._errors import InvalidArgumentError
from ._values import to_array


class Tensor(_native.Tensor):
    """Comes from `Session.allocate`, or from a run with `places`.

    Any session takes it as an input or in `out`, and it may outlive the one that made it.
    """

    def __init__(self, native: _native.Tensor, host: _native.Host) -> None:
        super().__init__(native)
        self._host = host  # Later sessions then get the same stores, which may share this memory with them.
        data_type, dims, self._place, self._nbytes = self._describe()
        self._dtype, self._shape = dtype_of(data_type), tuple(dims)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return self._nbytes

    @property
    def place(self) -> str:
        """As `Session.allocate` takes it. A store that has no memory of its own gives "host"."""
        return self._place

    def numpy(self) -> NDArray[Any]:
        """A copy. Where the host can address the memory, `numpy.from_dlpack` gives a view."""
        return self._read()

    def copy_from(self, source: object) -> None:
        """From an array, a list or a tensor in any place, of this shape and type."""
        try:
            _native.copy_tensor(source if isinstance(source, Tensor) else to_array(source, self.dtype), self)
        except (ValueError, OverflowError, BufferError) as error:
            raise InvalidArgumentError(f"the source: {error}") from None

    def copy_to(self, target: object) -> None:
        """To a dense array or a tensor in any place, of this shape and type."""
        _native.copy_tensor(self, target)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is not False:
            return np.asarray(self.numpy(), dtype)
        try:
            return np.array(self._shared(), dtype, copy=False)
        except BufferError as error:
            raise ValueError(str(error)) from None

    def __dlpack__(self, **request: Any) -> Any:
        if request.get("copy"):
            return to_dlpack(self.numpy(), **request)
        return to_dlpack(self._shared(), **request)

    def __dlpack_device__(self) -> tuple[int, int]:
        self._shared()
        return CPU_DEVICE

    def _shared(self) -> NDArray[Any]:
        if number_of(self.dtype) in PACKED_BITS:
            raise BufferError(f"elements of {self.dtype} are packed, and cannot be shared; numpy() gives a copy")
        if (view := self._view()) is None:
            raise BufferError(f"the host cannot address memory in '{self.place}'; numpy() gives a copy")
        return view

    def __reduce__(self) -> NoReturn:
        raise TypeError("a mortise.Tensor cannot be pickled or copied this way; use numpy() or copy_to()")

    def __repr__(self) -> str:
        return f"<mortise.Tensor of {self.dtype}{list(self.shape)} in {self.place}>"
