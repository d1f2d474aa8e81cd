"""onnxruntime.transformers.io_binding_helper, as far as programs that only run models use it."""

import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._data_types import dtype_named, dtype_of, number_of_onnx_name
from .._errors import InvalidArgumentError
from .descriptions import NodeArg
from .session import InferenceSession

__all__ = ["TypeHelper"]


def _type_of(name: str, ports: Sequence[NodeArg]) -> str:
    for port in ports:
        if port.name == name:
            return port.type
    raise InvalidArgumentError(f"there is no '{name}' among {[port.name for port in ports]}")


class TypeHelper:
    @staticmethod
    def get_input_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(name, ort_session.get_inputs())

    @staticmethod
    def get_output_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(name, ort_session.get_outputs())

    @staticmethod
    def ort_type_to_onnx_type(ort_type: str) -> int:
        return number_of_onnx_name(ort_type.removeprefix("tensor(").removesuffix(")"))

    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> Any:
        return dtype_of(TypeHelper.ort_type_to_onnx_type(ort_type)).type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        return TypeHelper.numpy_type_to_torch_type(TypeHelper.ort_type_to_numpy_type(ort_type))

    @staticmethod
    def numpy_type_to_torch_type(numpy_type: Any) -> Any:
        name = np.dtype(numpy_type).name
        if not hasattr(torch := importlib.import_module("torch"), name):
            raise InvalidArgumentError(f"PyTorch has no type like {name}")
        return getattr(torch, name)

    @staticmethod
    def torch_type_to_numpy_type(torch_type: Any) -> Any:
        return dtype_named(str(torch_type).removeprefix("torch.")).type

    @staticmethod
    def get_io_numpy_type_map(ort_session: InferenceSession) -> dict[str, Any]:
        ports = ort_session.get_inputs() + ort_session.get_outputs()
        return {port.name: TypeHelper.ort_type_to_numpy_type(port.type) for port in ports}
