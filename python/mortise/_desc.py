"""What a model takes and gives."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ._data_types import MAPS, dtype_of
from ._values import OPTIONAL, SEQUENCE


@dataclass(frozen=True, kw_only=True)
class Port:
    """An input or an output."""

    name: str
    dtype: np.dtype[Any] | None
    """None if it is not known before a run. Strings are `object`. For a map, that of its values."""
    shape: tuple[int | str | None, ...] | None
    """As stored. An open dimension is its name, or None. None if even the rank is open."""
    shape_range: tuple[tuple[int, int | None], ...] | None
    """The least and the most of each dimension. None is no bound."""
    max_bytes: int | None
    storage_format: str
    origin_format: str
    origin_shape: tuple[int | None, ...] | None
    """What a tensor in a format such as NC1HWC0 stands for."""
    is_sequence: bool
    is_optional: bool
    key_dtype: np.dtype[Any] | None = None
    """None unless it is a map, which is given and returned as a dict, or a sequence of maps."""
    declared_shape: tuple[int | str | None, ...] | None = field(default=None, compare=False)
    """Of an output: what the file declares, which may be wrong. `shape` is what Mortise has proved."""


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """What an ONNX file says about itself."""

    producer_name: str = ""
    producer_version: str = ""
    domain: str = ""
    description: str = ""
    graph_name: str = ""
    graph_description: str = ""
    version: int | None = None
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ModelDesc:
    """A model's ports, and its gears: the only sizes that its open dimensions may take, if it was given some."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    dynamic_type: Literal["batch_size", "image_size", "dims"] | None
    gears: tuple[tuple[int, ...], ...]
    shape_order: tuple[str, ...]
    """The inputs, in the order in which a gear fills them."""
    default_inputs: tuple[Port, ...] = ()
    """Further inputs, to which the file gives defaults. They can be fed by name."""
    state_inputs: tuple[Port, ...] = ()
    """The inputs that the option `state` names. Neither they nor their outputs are listed above."""
    metadata: Metadata = field(default_factory=Metadata, compare=False)


def _known(size: int) -> int | None:
    return size if size >= 0 else None


def _shape(fields: dict[str, Any]) -> tuple[int | str | None, ...] | None:
    dims, names = fields["dims"], dict(enumerate(fields["dim_names"]))
    return None if dims is None else tuple(size if size >= 0 else names.get(i) or None for i, size in enumerate(dims))


def _port(fields: dict[str, Any], declared: dict[str, Any] | None = None) -> Port:
    dims, bounds, origin = fields["dims"], fields["ranges"], fields["origin_dims"]
    key_type, data_type = MAPS.get(fields["data_type"], (0, fields["data_type"]))
    return Port(
        name=fields["name"],
        dtype=dtype_of(data_type) if data_type else None,
        key_dtype=dtype_of(key_type) if key_type else None,
        shape=_shape(fields),
        declared_shape=None if declared is None else _shape(declared),
        shape_range=None if bounds is None else tuple(zip(bounds[::2], map(_known, bounds[1::2]), strict=True)),
        max_bytes=_known(fields["max_byte_size"]),
        storage_format=fields["storage_format"],
        origin_format=fields["origin_format"],
        origin_shape=None if origin is None else tuple(map(_known, origin)),
        is_sequence=bool(fields["flags"] & SEQUENCE or (key_type and dims)),
        is_optional=bool(fields["flags"] & OPTIONAL),
    )


def model_desc(fields: dict[str, Any]) -> ModelDesc:
    declared = {output["name"]: output for output in fields["declared_outputs"]}
    return ModelDesc(
        inputs=tuple(map(_port, fields["inputs"])),
        outputs=tuple(_port(output, declared.get(output["name"])) for output in fields["outputs"]),
        metadata=Metadata(**fields["metadata"]),
        default_inputs=tuple(map(_port, fields["default_inputs"])),
        state_inputs=tuple(map(_port, fields["state_inputs"])),
        dynamic_type=(None, "batch_size", "image_size", "dims")[fields["dynamic_type"]],
        gears=tuple(map(tuple, fields["gears"])),
        shape_order=tuple(fields["shape_order"]),
    )
