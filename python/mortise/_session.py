"""A model that is ready to run."""

import json
import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, Unpack

import numpy as np
from numpy.typing import DTypeLike

from ._data_types import number_of
from ._desc import ModelDesc, Port, model_desc
from ._errors import InvalidArgumentError, UnsupportedError
from ._hosts import host_for
from ._native import Session as NativeSession
from ._native import StopSwitch
from ._native import Tensor as NativeTensor
from ._options import Options, PathLike, absolute, native_options, seconds, settle
from ._state import State
from ._tensor import Tensor


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model: TypeAlias = PathLike | bytes | bytearray | memoryview | ModelProto
Inputs: TypeAlias = Mapping[str, Any] | Sequence[Any]
Report: TypeAlias = dict[str, Any]

# What opening sets. A pickle keeps any other attribute, such as a subclass's.
_OPENED = ("_model", "_stamp", "_options", "_host", "_native", "_desc", "_input_names", "_output_names", "_feeding")


def _path_or_bytes(model: Model) -> str | bytes:
    if isinstance(model, str | os.PathLike):
        return absolute(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"the model is of type {type(model).__name__}; wanted a path, bytes or an onnx.ModelProto")
    return model.SerializeToString()


def is_onnx(model: Model) -> bool:
    """The library tells the kinds of file apart by their suffixes."""
    return not isinstance(model, str | os.PathLike) or not os.fspath(model).lower().endswith((".mtm", ".json"))


def _stamp_of(model: str | bytes) -> tuple[int, ...] | None:
    """What changes when a file is written to or replaced."""
    try:
        status = Path(model).stat() if isinstance(model, str) else None
    except OSError:
        return None
    return status and (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)


def _report(text: str) -> Report:
    report: Report = json.loads(text)
    return report


def _quoted(names: Sequence[object]) -> str:
    return ", ".join(map(repr, names)) or "none"


class Session:
    """Compiles `model`: the path of an .onnx, single-op .json or .mtm file; ONNX's bytes; or an onnx.ModelProto.

    Many threads may run one session at once. It pickles as its model and options, so a path stays a path. A
    pickle or a copy also has the values of the session's own state, and goes on from them independently.
    """

    def __init__(self, model: Model, **options: Unpack[Options]) -> None:
        self._open(_path_or_bytes(model), settle(options))

    def _open(self, model: str | bytes, options: Options) -> None:
        self._model, self._stamp, self._options = model, _stamp_of(model), options
        self._host = host_for(options)
        if isinstance(model, bytes):
            self._native = self._host.open_bytes(native_options(options), model)
        else:
            self._native = self._host.open_file(native_options(options), model)
        self._desc = model_desc(self._native.desc())
        self._input_names = [port.name for port in self._desc.inputs]
        self._output_names = [port.name for port in self._desc.outputs]
        # The session that takes every default input that has been fed so far, and the names of those.
        self._feeding: tuple[NativeSession, list[str]] = (self._native, [])

    def _has_file_changed(self) -> bool:
        return _stamp_of(self._model) != self._stamp

    def __getstate__(self) -> dict[str, Any]:
        added = {name: value for name, value in vars(self).items() if name not in _OPENED}
        carried = self.state._values() if self._desc.state_inputs else {}
        return {"model": self._model, "options": self._options, "added": added, "carried": carried}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["added"])
        self._open(state["model"], settle(state["options"]))
        if carried := state.get("carried"):
            self.state.update(carried)

    def __repr__(self) -> str:
        model = f"{len(self._model)} bytes" if isinstance(self._model, bytes) else self._model
        return f"<mortise.Session of {model}: {_quoted(self._input_names)} -> {_quoted(self._output_names)}>"

    @property
    def desc(self) -> ModelDesc:
        return self._desc

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._desc.inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._desc.outputs

    @property
    def state(self) -> State:
        """What the runs that name no state carry. It needs the option `state`."""
        return State(self, self._native.state())

    def new_state(self) -> State:
        """A state at its start, independent of all others. Runs on different states may overlap."""
        return State(self, self._native.new_state())

    def reset_state(self) -> None:
        """The next run that names no state is a first one again."""
        self.state.reset()

    def allocate(self, shape: Sequence[int], dtype: DTypeLike, place: str = "host") -> Tensor:
        """An uninitialised tensor. `place` is "host", a store's name, or "STORE:SPACE" if it has several memories."""
        try:
            data_type = number_of(np.dtype(dtype))
        except ValueError as error:
            raise InvalidArgumentError(str(error)) from None
        return Tensor(self._native.allocate(data_type, list(map(operator.index, shape)), place), self._host)

    def run(
        self,
        inputs: Inputs,
        *,
        outputs: Sequence[str] | None = None,
        time_limit: float | None = None,
        state: State | None = None,
        out: Mapping[str, Any] | None = None,
        places: str | Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """Returns every output by name, in the model's order. `inputs` go by name or by position.

        With `outputs` it returns just those, and skips the nodes that only the others need.

        An input that has a default goes by name only. The first run that feeds it compiles the model a second time.

        Dense NumPy arrays and DLPack tensors are read where they lie, so leave them unchanged until this returns.

        `out` has arrays or tensors for some outputs to be written to, which may be inputs too. `places` makes some
        of the other outputs, or all if it is a string, new tensors in those places instead of arrays.
        """
        limit = 0.0 if time_limit is None else seconds(time_limit)
        if outputs is None and state is None and out is None and places is None:
            native, ordered = self._prepared(inputs)
            return dict(zip(self._output_names, native.run(ordered, limit)))  # noqa: B905 - a keyword slows zip() much.
        results = self._run_with(inputs, limit, state, self._targets(out, places, outputs))
        return {name: result for name, result in zip(self._output_names, results, strict=True) if result is not ...}

    def _prepared(self, inputs: Inputs) -> tuple[NativeSession, list[Any]]:
        """The session that takes these inputs, and them in its order."""
        names = self._input_names
        if type(inputs) is dict and len(inputs) == len(names):
            ordered = []
            try:
                for name in names:  # Before Python 3.12 a comprehension costs a call.
                    ordered.append(inputs[name])
            except KeyError:
                pass
            else:
                return self._native, ordered
        native, default_names = self._session_for([inputs])
        return native, self._in_order(inputs, default_names)

    def _run_with(
        self, inputs: Inputs, time_limit: float, state: State | None, targets: list[Any], stop: StopSwitch | None = None
    ) -> list[Any]:
        """A target is an array, a tensor, the name of a place, None for a new array, or ... to skip that output."""
        if state is not None and not isinstance(state, State):
            raise TypeError(f"the state is of type {type(state).__name__}; wanted one from new_state()")
        native, ordered = self._prepared(inputs)
        outputs = native.run_with(ordered, time_limit, None if state is None else state._native, targets, stop)
        return [Tensor(output, self._host) if type(output) is NativeTensor else output for output in outputs]

    def _targets(
        self, out: Mapping[str, Any] | None, places: str | Mapping[str, str] | None, wanted: Sequence[str] | None
    ) -> list[Any]:
        names = self._output_names
        if isinstance(wanted, str):
            raise TypeError(f"the outputs are the string {wanted!r}; wanted a list of names")
        wanted = names if wanted is None else wanted
        out = {} if out is None else out
        places = {} if places is None else dict.fromkeys(wanted, places) if isinstance(places, str) else places
        for keyword, given in (("out", out), ("places", places)):
            if not isinstance(given, Mapping):
                raise TypeError(f"{keyword} is of type {type(given).__name__}; wanted a dict of {_quoted(names)}")
            if any(isinstance(value, str) != (given is places) for value in given.values()):
                raise TypeError("out takes arrays and tensors, and places takes names")
        targets = {**dict.fromkeys(wanted), **places, **out}
        # A model may list an output twice, and the last is the one that is returned.
        ordered = [targets.pop(name, ...) for name in reversed(names)][::-1]
        if targets:
            raise InvalidArgumentError(f"the model has no output {_quoted([*targets])}; it has {_quoted(names)}")
        return ordered

    def _session_for(self, samples: Sequence[Inputs]) -> tuple[NativeSession, list[str]]:
        """Defaults are compiled in as constants, so it takes a second session to feed them."""
        given = {name for sample in samples if isinstance(sample, Mapping) for name in sample}
        fed = [port.name for port in self._desc.default_inputs if port.name in given]
        if not fed:
            return self._native, []
        native, known = self._feeding
        already_fed = set(known)
        if new := [name for name in fed if name not in already_fed]:
            native, known = native.feeding([name.encode(errors="surrogateescape") for name in new]), known + new
            self._feeding = native, known
        return native, known

    def _in_order(self, inputs: Inputs, default_names: list[str], may_omit: bool = False) -> list[Any]:
        names = self._input_names
        if isinstance(inputs, list | tuple):
            if len(inputs) != len(names):
                raise InvalidArgumentError(f"{len(inputs)} inputs were given; the model has {_quoted(names)}")
            return [*inputs, *[None] * len(default_names)]
        if not isinstance(inputs, Mapping):
            raise TypeError(
                f"the inputs are of type {type(inputs).__name__}; wanted a dict or list of {_quoted(names)}"
            )
        accepted = {*names, *default_names}
        if unknown := [name for name in inputs if name not in accepted]:
            if carried := [port.name for port in self._desc.state_inputs if port.name in unknown]:
                raise InvalidArgumentError(f"input {_quoted(carried)} is carried as state; set it with state[name]")
            raise InvalidArgumentError(f"the model has no input {_quoted(unknown)}; it has {_quoted(names)}")
        missing = [port.name for port in self.inputs if port.name not in inputs and not port.is_optional]
        if missing and not may_omit:
            raise InvalidArgumentError(f"input {_quoted(missing)} is not given")
        return [inputs.get(name) for name in names + default_names]

    def explain(self) -> Report:
        """Where each node goes and why not elsewhere, as `mortise explain --json` prints it."""
        return _report(self._native.explain())

    def statistics(self) -> Report:
        """Counters over the session's life: runs, errors, fallbacks, plan-cache misses, and each store's time."""
        return _report(self._native.statistics())

    def profile(self) -> Report:
        """All that has happened so far, as a Chrome trace. It needs the option `profile=True`."""
        return _report(self._native.profile())

    def compare(
        self,
        *samples: Inputs,
        store: str | None = None,
        against: PathLike | None = None,
        reference: str | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        top_k: int = 5,
        failure_dir: PathLike | None = None,
    ) -> Report:
        """Finds the first node where `store`, or the folder of dumps `against`, leaves the reference.

        Each sample is a set of inputs. Those left out are made up, or taken from the dumps. The report is that of
        `mortise compare --json`, and the smallest part that fails is saved in `failure_dir`. It is an error if no node
        could be compared.
        """
        if top_k < 1:
            raise InvalidArgumentError(f"top_k is {top_k}; wanted 1 or more")
        native, default_names = self._session_for(samples)
        ordered = [self._in_order(sample, default_names, may_omit=True) for sample in samples or [{}]]
        report = _report(
            native.compare(ordered, store or "", against or "", reference or "", rtol, atol, top_k, failure_dir or "")
        )
        if not report["compared"] and report["first_divergence"] is None:
            reasons = dict.fromkeys(row["reason"] for row in [*report["nodes"], *report.get("unmatched", ())])
            raise UnsupportedError(f"nothing was compared: {'; '.join(reasons) or f'store {store!r} takes no node'}")
        return report
