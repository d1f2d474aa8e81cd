"""Classes that programs name in imports and annotations, and that Mortise refuses only when they are used."""

from collections.abc import Callable
from typing import NoReturn

from .errors import refusal


class _Absent(type):
    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise refusal(f"Mortise has no {cls.__name__}. {cls.__doc__}")

    def __getattr__(cls, name: str) -> Callable[..., NoReturn]:
        if name not in vars(cls).get("_factories", ()):
            raise AttributeError(name)
        return cls


class SparseTensor(metaclass=_Absent):
    """Give a dense array."""

    _factories = ("sparse_coo_from_numpy", "sparse_csr_from_numpy")


class LoraAdapter(metaclass=_Absent):
    """Feed the adapter's weights by name, as inputs that have defaults."""


class AdapterFormat(metaclass=_Absent):
    """Feed the adapter's weights by name, as inputs that have defaults."""

    _factories = ("read_adapter",)


class ModelCompiler(metaclass=_Absent):
    """mortise.compile writes a compiled model."""
