"""The keyword arguments that sessions take, and their translation for the library."""

import difflib
import json
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict, cast

from . import _native
from ._errors import InvalidArgumentError
from ._values import to_array

PathLike: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]


class HostOptions(TypedDict, total=False):
    """Which stores are loaded, and how. Sessions that agree on these share the stores and a thread pool."""

    plugin_dirs: PathLike | Sequence[PathLike]
    store_options: Mapping[str, object]
    isolate: Names
    store_timeout: float
    probe: bool
    threads: int | None


class Options(HostOptions, total=False):
    """All that a session takes. docs/python.md describes each."""

    prefer: Names
    exclude: Names
    require: Names
    device: int | Names | Mapping[str, int]
    target: Names | Mapping[str, str]
    precision: Literal["fp32", "bf16", "fp16"]
    optimize: bool
    fall_back: bool
    recompile: bool
    map_file: bool
    entry: int
    input_shapes: str | Mapping[str, Sequence[int | tuple[int, int | None] | None]]
    dynamic_batch_size: Sequence[int]
    dynamic_image_size: Sequence[Sequence[int]]
    dynamic_dims: Sequence[Sequence[int]]
    dim_sizes: Mapping[str, int]
    denoted_dim_sizes: Mapping[str, int]
    any_rank: Names
    seed: int
    data_folder: PathLike
    initializers: Mapping[str, Any]
    state: Names | Mapping[str, str]
    state_capacity: int
    dump: PathLike | Mapping[str, Any]
    check_finite: bool
    profile: bool


# The library's table decides which keywords a session takes; Options only describes them to type checkers.
_TYPES = _native.option_types() | {"isolate": "names", "probe": "switch"}
# `dump` stands for the first two, and the last is an argument of compile.
_SESSION_KEYWORDS = (_TYPES.keys() | Options.__annotations__.keys()) - {"dump_file", "dump_json", "strip"}


def absolute(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"wanted a path, not a value of type {type(path).__name__}")
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise InvalidArgumentError(f"{name!r} is not a path")
    return str(Path(name).absolute())


def _one_or_many(value: Any) -> Iterable[Any]:
    return [value] if isinstance(value, str | os.PathLike) else cast(Iterable[Any], value)


def _checked(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"wanted a {kind.__name__}")
    return value


def _count(value: Any) -> int:
    if not 0 <= operator.index(value) < 2**63:
        raise ValueError("wanted a count of 0 or more")
    return operator.index(value)


def seconds(value: Any) -> float:
    if not value > 0:
        raise InvalidArgumentError(f"a time limit is {value!r}; wanted a positive number of seconds")
    return float(value)


def _store_options(options: Any) -> dict[str, str]:
    return {
        _checked(key, str): json.dumps(value) if isinstance(value, bool) else str(value)
        for key, value in _checked(options, Mapping).items()
    }


def _shapes(shapes: Any) -> str:
    if isinstance(shapes, str):
        return shapes

    def size(dim: Any) -> str:
        bounds = dim if isinstance(dim, Sequence) else [dim]
        return "~".join(str(-1 if bound is None else operator.index(bound)) for bound in bounds)

    return ";".join(f"{name}:{','.join(map(size, dims))}" for name, dims in _checked(shapes, Mapping).items())


def _choices(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{_checked(store, str)}={choice}" for store, choice in value.items()]
    if isinstance(value, SupportsIndex):
        return [str(_count(value))]
    return [_checked(choice, str) for choice in _one_or_many(value)]


def _dump_config(given: Mapping[str, Any]) -> object:
    config = json.loads(json.dumps(given, default=os.fspath))
    match config:
        case {"dump": {"dump_path": str(folder)} as dump} if folder:
            dump["dump_path"] = absolute(folder)
    return config


def _settle(name: str, value: Any) -> object:
    match name:
        case "plugin_dirs":
            return [absolute(folder) for folder in _one_or_many(value)]
        case "store_options":
            return _store_options(value)
        case "store_timeout":
            return seconds(value)
        case "device" | "target":
            return _choices(value)
        case "state" if isinstance(value, Mapping):
            return [f"{_checked(past, str)}={_checked(present, str)}" for past, present in value.items()]
        case "dim_sizes" | "denoted_dim_sizes" if isinstance(value, Mapping):
            return [f"{_checked(dim, str)}={_count(size)}" for dim, size in value.items()]
        case "data_folder":
            return absolute(value)
        case "initializers":
            return {_checked(key, str): to_array(array) for key, array in _checked(value, Mapping).items()}
        case "input_shapes":
            return _shapes(value)
        case "dynamic_batch_size":
            return [_count(size) for size in value]
        case "dynamic_image_size" | "dynamic_dims":
            return [[_count(size) for size in gear] for gear in value]
        case "dump":
            return _dump_config(value) if isinstance(value, Mapping) else absolute(value)
    match _TYPES[name]:
        case "names":
            return [_checked(store, str) for store in _one_or_many(value)]
        case "count":
            return _count(value)
        case kind:
            return _checked(value, bool if kind == "switch" else str)


def settle(options: Mapping[str, object], allowed: type = Options) -> Options:
    """A checked copy in plain types, which means the same after a change of directory. None is the default."""
    keywords = _SESSION_KEYWORDS if allowed is Options else allowed.__annotations__.keys()
    settled = {}
    for name, value in options.items():
        if name not in keywords:
            nearest = difflib.get_close_matches(name, keywords, n=1)
            raise TypeError(f"there is no option '{name}'" + (f"; did you mean '{nearest[0]}'?" if nearest else ""))
        try:
            if value is not None:
                settled[name] = _settle(name, value)
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"the option '{name}' is {value!r}: {error}") from None
    return cast(Options, settled)


def _key_values(name: str, value: Any) -> list[str]:
    match name, value:
        case "dynamic_batch_size", _:
            return [f"{name}={','.join(map(str, value))}"]
        case "dynamic_image_size" | "dynamic_dims", _:
            return [f"{name}={';'.join(','.join(map(str, gear)) for gear in value)}"]
        case "dump", str():
            return [f"dump_file={value}"]
        case "dump", _:
            return [f"dump_json={json.dumps(value)}"]
        case _:
            return [f"{name}={each}" for each in (value if isinstance(value, list) else [value])]


def native_options(settled: Options, **more: object) -> _native.SessionOptions:
    own = {name: value for name, value in {**settled, **more}.items() if name not in HostOptions.__annotations__}
    initializers: Any = own.pop("initializers", {})
    key_values = [os.fsencode(text) for item in own.items() for text in _key_values(*item)]
    return _native.SessionOptions(key_values, initializers)
