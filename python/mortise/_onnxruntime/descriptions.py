"""What a session says about its model, in ONNX Runtime's terms."""

from dataclasses import dataclass

from .._data_types import onnx_name_of
from .._desc import Metadata, Port

Dim = int | str | None

_NO_VERSION = 2**63 - 1


@dataclass(frozen=True, repr=False)
class NodeArg:
    name: str
    type: str
    _dims: tuple[Dim, ...]

    @property
    def shape(self) -> list[Dim]:
        """A new list each time, since programs fill in its open dimensions."""
        return list(self._dims)

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


@dataclass(kw_only=True)
class ModelMetadata:
    producer_name: str
    domain: str
    description: str
    graph_name: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


@dataclass(frozen=True)
class OrtEpAssignedNode:
    name: str
    domain: str
    op_type: str


@dataclass(frozen=True)
class OrtEpAssignedSubgraph:
    ep_name: str
    _nodes: list[OrtEpAssignedNode]

    def get_nodes(self) -> list[OrtEpAssignedNode]:
        return list(self._nodes)


def _merged_dim(proved: Dim, declared: Dim) -> Dim:
    if not isinstance(proved, int):
        return declared
    return None if isinstance(declared, int) and declared != proved else proved


def _dims_of(port: Port) -> tuple[Dim, ...]:
    """As in ONNX Runtime: what is declared, with what is proved added, and without what the two disagree on."""
    proved, declared = port.shape, port.declared_shape
    if port.is_sequence or port.key_dtype is not None:
        return ()
    if proved is None or declared is None:
        return proved or declared or ()
    return tuple(map(_merged_dim, proved, declared)) if len(proved) == len(declared) else ()


def node_arg(port: Port) -> NodeArg:
    kind = f"tensor({onnx_name_of(port.dtype)})"
    kind = kind if port.key_dtype is None else f"map({onnx_name_of(port.key_dtype)},{kind})"
    kind = f"seq({kind})" if port.is_sequence else kind
    return NodeArg(port.name, f"optional({kind})" if port.is_optional else kind, _dims_of(port))


def model_metadata(metadata: Metadata) -> ModelMetadata:
    return ModelMetadata(
        producer_name=metadata.producer_name,
        domain=metadata.domain,
        description=metadata.description,
        graph_name=metadata.graph_name,
        graph_description=metadata.graph_description,
        version=_NO_VERSION if metadata.version is None else metadata.version,
        custom_metadata_map=dict(metadata.properties),
    )
