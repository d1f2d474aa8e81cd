"""ONNX Runtime's IOBinding: the inputs and outputs of a run, set ahead of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidArgumentError
from .._tensor import Tensor
from .._values import is_writable_in_place, to_array
from .errors import mistake
from .ort_value import CPU, ElementType, OrtValue, place_of

if TYPE_CHECKING:
    from .session import InferenceSession


class _Output(NamedTuple):
    value: OrtValue
    target: NDArray[Any] | Tensor | str | None
    """What the next run writes to; or the place for a new tensor, which is None for the CPU."""


def _checked(value: OrtValue) -> OrtValue:
    if not isinstance(value, OrtValue):
        raise TypeError(f"wanted an OrtValue, not a value of type {type(value).__name__}")
    return value


class IOBinding:
    """For one thread at a time. A value may be bound as an input and as an output, such as a past and its present."""

    def __init__(self, session: "InferenceSession") -> None:
        self._owner = session
        desc = session._session.desc
        self._input_names = dict.fromkeys(port.name for port in (*desc.inputs, *desc.default_inputs))
        self._output_positions = session._positions
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, _Output] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        """Each run reads the array as it is then."""
        self.bind_ortvalue_input(name, OrtValue(to_array(arr_on_cpu)))

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: ElementType,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """Keep the memory alive for as long as it is bound."""
        self.bind_ortvalue_input(name, OrtValue._at(buffer_ptr, device_type, element_type, shape))

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        if name not in self._input_names:
            raise mistake(f"the model has no input {name!r}; it has {list(self._input_names)}")
        self._inputs[name] = _checked(ortvalue)._for(self._owner._session)

    def bind_output(
        self,
        name: str,
        device_type: str = CPU,
        device_id: int = 0,
        element_type: ElementType | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without `buffer_ptr`, the next run makes a new value, which later runs write to until it is bound again."""
        if buffer_ptr is None:
            place = None if device_type == CPU else place_of(self._owner._session, device_type, device_id)
            self._bind_output(name, _Output(OrtValue(None, device_type, device_id), place))
        elif element_type is None or shape is None:
            raise InvalidArgumentError("buffer_ptr is given, so element_type and shape are needed too")
        else:
            self.bind_ortvalue_output(name, OrtValue._at(buffer_ptr, device_type, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._bind_output(name, _Output(ortvalue, _checked(ortvalue)._for(self._owner._session)))

    def _bind_output(self, name: str, output: _Output) -> None:
        if name not in self._output_positions:
            raise mistake(f"the model has no output {name!r}; it has {list(self._output_positions)}")
        self._outputs[name] = output

    def get_outputs(self) -> list[OrtValue]:
        """In the order in which they were first bound."""
        return [output.value for output in self._outputs.values()]

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [output.value._copy() for output in self._outputs.values()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()

    def synchronize_inputs(self) -> None:
        """There is nothing to wait for: a copy has ended when its call returns."""

    def synchronize_outputs(self) -> None:
        """There is nothing to wait for: a run has ended when its call returns."""

    def _targets_for(self, session: "InferenceSession") -> list[Any]:
        """An output that is not bound is skipped."""
        if session is not self._owner:
            raise InvalidArgumentError("the binding belongs to another session")
        if not self._outputs:
            raise mistake("no output is bound")
        targets: list[Any] = [...] * len(session._outputs_meta)
        for name, output in self._outputs.items():
            targets[self._output_positions[name]] = output.target
        return targets

    def _take(self, results: list[Any]) -> None:
        for name, (value, target) in self._outputs.items():
            if (result := results[self._output_positions[name]]) is target:
                continue
            if isinstance(result, Tensor):
                self._outputs[name] = _Output(OrtValue(result, value._device_type, value._device_id), result)
            else:
                is_reusable = isinstance(result, np.ndarray) and is_writable_in_place(result)
                self._outputs[name] = _Output(self._owner._value_of(name, result), result if is_reusable else None)


SessionIOBinding = IOBinding
