"""What a session carries from one run to the next."""

import contextlib
from collections.abc import Iterator, KeysView, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from numpy.typing import NDArray

from . import _native
from ._errors import InvalidArgumentError

if TYPE_CHECKING:
    from ._session import Session


class State:
    """Comes from `Session.state` or `Session.new_state`. Its keys are the names of the inputs that it feeds.

    Any thread may use it, and runs on it take turns. Reading and setting a value both copy it.
    """

    def __init__(self, session: "Session", native: _native.State) -> None:
        self._session, self._native = session, native

    def reset(self) -> None:
        """The next run is a first one again."""
        self._native.reset()

    @property
    def is_lost(self) -> bool:
        """Whether a run that failed has spoilt it. Runs then fail until it is reset, or its values are set."""
        return self._native.is_lost()

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._session._native.read_state(self._native, self._position(name))

    def __setitem__(self, name: str, value: object) -> None:
        self._session._native.write_state(self._native, self._position(name), value)

    def update(self, values: "Mapping[str, object] | State") -> None:
        """Sets several values, such as those that `dict(state)` has saved."""
        for name in values:
            self[name] = values[name]

    def copy(self) -> "State":
        """A new state of the same session, which goes on from here independently."""
        other = self._session.new_state()
        other.update(self._values())
        return other

    __copy__ = copy

    def keys(self) -> KeysView[str]:
        return self._positions.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a mortise.State belongs to its session; use copy(), or keep dict(state) for a later update()")

    def __repr__(self) -> str:
        return f"<mortise.State of {', '.join(map(repr, self))}>"

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {port.name: position for position, port in enumerate(self._session.desc.state_inputs)}

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise KeyError(f"the state has no input {name!r}; it has {', '.join(map(repr, self))}")
        return self._positions[name]

    def _values(self) -> dict[str, NDArray[Any]]:
        """Before the first run, only those that were set exist."""
        values = {}
        for name in self:
            with contextlib.suppress(InvalidArgumentError):
                values[name] = self[name]
        return values
