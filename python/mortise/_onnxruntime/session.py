"""ONNX Runtime's InferenceSession, over a mortise.Session."""

import contextlib
import itertools
import json
import os
import re
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from .._errors import Error, ExecutionError, InvalidArgumentError, UnsupportedError
from .._options import Options
from .._session import Model, Session, is_onnx
from . import background, feeds
from .descriptions import ModelMetadata, NodeArg, OrtEpAssignedNode, OrtEpAssignedSubgraph, model_metadata, node_arg
from .environment import process
from .errors import Fail, InvalidArgument, ModelLoadCanceled, also, is_about_arguments, load_error, run_error
from .io_binding import IOBinding
from .memory import HOST_MEMORY, OrtMemoryInfo
from .optimized_model import write_unchanged
from .options import RunOptions, SessionOptions
from .ort_value import ElementType, OrtValue
from .providers import CPU, OrtEpDevice, Provider, Providers, Settings, by_name, choose_stores

# ONNX Runtime's keywords that only tune it.
_TUNING = ("disabled_optimizers", "read_config_from_model")
_MOST_REQUESTS_KEPT = 256


def _own_keywords(keywords: Mapping[str, Any]) -> Options:
    """ONNX Runtime ignores a keyword that it does not know, and published programs pass such."""
    known = {name: value for name, value in keywords.items() if name in Options.__annotations__}
    if isinstance(device := known.get("device"), str) and not re.fullmatch(r"(.+=)?\d+", device):
        del known["device"]  # It is PyTorch's kind of name, such as "cuda:0", where Mortise's devices have numbers.
    for name in keywords.keys() - known.keys() - set(_TUNING):
        warnings.warn(f"InferenceSession has no use for {name}={keywords[name]!r}, and ignores it", stacklevel=3)
    return cast(Options, known)


def _process_defaults(model: Model) -> Options:
    defaults = process.session_defaults.copy()
    if not is_onnx(model) and defaults.pop("seed", 0):
        warnings.warn(f"the seed is for ONNX models, and has no effect on {model!r}", stacklevel=3)
    return defaults


def _stop_if_cancelled(settings: SessionOptions) -> None:
    if settings._is_load_cancelled:
        raise also(ExecutionError("loading the model was cancelled"), ModelLoadCanceled)


class InferenceSession:
    """A provider is a store to prefer, with its options. Further keywords are those of `Session`.

    The private attributes that ONNX Runtime has too, such as `_model_path`, are read by published programs.
    """

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Settings] | None = None,
        *,
        enable_fallback: int | str = 1,
        **options: Unpack[Options],
    ) -> None:
        self._model_path = os.fspath(path_or_bytes) if isinstance(path_or_bytes, str | os.PathLike) else None
        settings = SessionOptions() if sess_options is None else sess_options
        if not isinstance(settings, SessionOptions):
            raise TypeError(f"sess_options is of type {type(settings).__name__}; wanted SessionOptions")
        # The model may be compiled again, and by then the program may have changed these two for another session.
        self._sess_options = settings._copy()
        self._defaults = _process_defaults(path_or_bytes)
        self._enable_fallback = int(enable_fallback) == 1
        self._keywords = _own_keywords(options)
        try:
            asked = by_name(providers, provider_options) or settings._providers
        except InvalidArgumentError as error:
            if not self._enable_fallback:
                raise
            warnings.warn(f"{error}; falling back to {CPU}", stacklevel=2)
            asked = {}
        _stop_if_cancelled(settings)
        self._open(path_or_bytes, choose_stores(asked, self._defaults | self._keywords))
        _stop_if_cancelled(settings)

        desc = self._session.desc
        self._model_bytes = self._session._model if self._model_path is None else None
        self._inputs_meta = [node_arg(port) for port in desc.inputs]
        self._outputs_meta = [node_arg(port) for port in desc.outputs]
        self._scalars = [port.name for port in desc.inputs if port.shape == () and feeds.is_tensor(port)]
        self._positions = {port.name: position for position, port in enumerate(desc.outputs)}
        # By the names asked for: their positions, and a target for each output unless all are wanted.
        self._requests: dict[Sequence[str], tuple[list[int], list[Any] | None]] = {}
        if self._sess_options.optimized_model_filepath:
            write_unchanged(self._session, self._sess_options.optimized_model_filepath)

    def _open(self, model: Model, stores: Providers, any_rank: Sequence[str] = ()) -> Session:
        settings = self._sess_options
        fallback: Options = {"fall_back": True} if stores and self._enable_fallback else {}
        options = self._defaults | fallback | settings._translated(stores) | self._keywords
        if any_rank:
            options["any_rank"] = any_rank
        if settings._forbids_cpu() and not options.get("require"):
            reason = "session.disable_cpu_ep_fallback is set, and no store is among the providers"
            raise also(InvalidArgumentError(reason), Fail, InvalidArgument)
        started = time.time_ns()
        try:
            session = Session(model, **options)
        except Error as error:
            if isinstance(error, UnsupportedError) and (libraries := ", ".join(settings._operator_libraries)):
                error.args = (f"{error}\nMortise does not load what register_custom_ops_library names: {libraries}",)
            raise load_error(error, self._model_path) from None
        # A subclass may have its own use for the public name.
        self.session = self._session = session
        self._stores = stores
        self._providers = [*stores, CPU]
        self._provider_options = {
            name: {key: str(value) for key, value in stores.get(name, {}).items()} for name in self._providers
        }
        self._profiling_start_time_ns = started if options.get("profile") else 0
        return session

    def _reopen(self, stores: Providers, any_rank: Sequence[str] = ()) -> Session:
        session = self._session
        if session._has_file_changed():
            reason = f"{self._model_path} must be compiled again, but has changed since the session opened it"
            raise also(ExecutionError(reason), Fail)
        return self._open(session._model, stores, [*session._options.get("any_rank", ()), *any_rank])

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: RunOptions | None = None
    ) -> list[Any]:
        for value in input_feed.values() if type(input_feed) is dict else ():  # A loop is the quickest test.
            if type(value) is OrtValue:
                input_feed = feeds.unwrapped(input_feed, self._session)
                break
        positions, targets = None, None
        if output_names:
            names = output_names if type(output_names) is str else tuple(output_names)  # A string is refused.
            positions, targets = self._requests.get(names) or self._new_request(names)
        try:
            if targets is None and run_options is None:
                native, ordered = self._session._prepared(input_feed)
                outputs = native.run(ordered, 0.0)
            else:
                outputs = self._run_to(self._session, targets, input_feed, run_options)
        except Error as error:
            outputs = self._run_again_or_raise(error, targets, input_feed, run_options)
        return outputs if positions is None else [outputs[position] for position in positions]

    def _new_request(self, names: Sequence[str]) -> tuple[list[int], list[Any] | None]:
        try:
            targets = self._session._targets(None, None, names)
        except InvalidArgumentError as error:
            raise also(error, InvalidArgument) from None
        if len(self._requests) >= _MOST_REQUESTS_KEPT:
            self._requests.clear()
        request = [self._positions[name] for name in names], targets if ... in targets else None
        return self._requests.setdefault(names, request)

    def _run_to(
        self, session: Session, targets: list[Any] | None, feed: Mapping[str, Any], options: RunOptions | None
    ) -> list[Any]:
        if options is not None and not isinstance(options, RunOptions):
            raise TypeError(f"run_options is of type {type(options).__name__}; wanted RunOptions")
        stop = None if options is None else options._stop
        return session._run_with(feed, 0.0, None, targets or [None] * len(self._outputs_meta), stop)

    def _run_again_or_raise(
        self,
        error: Error,
        targets: list[Any] | None,
        feed: Mapping[str, Any],
        options: RunOptions | None,
        *kinds: type[Exception],
    ) -> list[Any]:
        """ONNX Runtime takes more forms of feed. Looking for them only after a failure keeps every other run quick."""
        try:
            if is_about_arguments(error) and isinstance(feed, Mapping):
                taken = feeds.loosened(feed, self._session.inputs + self._session.desc.default_inputs)
                ranked = [name for name in self._scalars if np.ndim(taken.get(name, 0)) > 0]
                if ranked or any(name not in taken or taken[name] is not value for name, value in feed.items()):
                    return self._run_to(self._taking_any_rank(ranked), targets, taken, options)
        except Error as later:
            error = later
        raise run_error(error, *kinds) from None

    def _taking_any_rank(self, names: Sequence[str]) -> Session:
        """Another thread may replace `_session` at any time, so the caller must run the one that this returns."""
        session = self._session
        new = [name for name in names if name not in session._options.get("any_rank", ())]
        if not new or not is_onnx(session._model) or session.desc.state_inputs:
            return session
        return self._reopen(self._stores, names)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: background.Callback,
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback` with the outputs, `user_data`, and the error's text or ""."""
        required = [port.name for port in self._session.inputs if not port.is_optional]
        if missing := [name for name in required if name not in input_feed]:
            raise InvalidArgumentError(f"input {', '.join(map(repr, missing))} is not given")
        names, feed = list(output_names or ()), dict(input_feed)
        background.start(lambda: InferenceSession.run(self, names, feed, run_options), callback, user_data)

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        """The outputs are on the CPU."""
        names = list(output_names or (port.name for port in self._outputs_meta))
        outputs = InferenceSession.run(self, names, feeds.unwrapped(input_dict_ort_values, self._session), run_options)
        return [self._value_of(name, output) for name, output in zip(names, outputs, strict=True)]

    def _value_of(self, name: str, output: Any) -> OrtValue:
        return OrtValue(output, declared_type=self._outputs_meta[self._positions[name]].type)

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        targets = iobinding._targets_for(self)
        try:
            outputs = self._run_to(self._session, targets, iobinding._inputs, run_options)
        except Error as error:
            outputs = self._run_again_or_raise(error, targets, iobinding._inputs, run_options, RuntimeError)
        iobinding._take(outputs)

    def create_ortvalue_from_shape_and_type(
        self, shape: Sequence[int], element_type: ElementType, device_type: str, device_id: int = 0, vendor_id: int = -1
    ) -> OrtValue:
        value = OrtValue.ortvalue_from_shape_and_type(shape, element_type, device_type, device_id)
        value._for(self._session)
        return value

    def get_inputs(self) -> list[NodeArg]:
        return list(self._inputs_meta)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._outputs_meta)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [node_arg(port) for port in self._session.desc.default_inputs]

    def get_modelmeta(self) -> ModelMetadata:
        return model_metadata(self._session.desc.metadata)

    def get_input_memory_infos(self) -> list[OrtMemoryInfo]:
        return [HOST_MEMORY] * len(self._inputs_meta)

    def get_output_memory_infos(self) -> list[OrtMemoryInfo]:
        return [HOST_MEMORY] * len(self._outputs_meta)

    def get_input_epdevices(self) -> list[OrtEpDevice]:
        return [OrtEpDevice(CPU)] * len(self._inputs_meta)

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return list(self._providers)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {name: dict(options) for name, options in self._provider_options.items()}

    def get_provider_graph_assignment_info(self) -> list[OrtEpAssignedSubgraph]:
        """One for each provider that has nodes. The CPU's stands for the stores that were not asked for."""
        nodes: dict[str, list[OrtEpAssignedNode]] = {}
        for node in self._session.explain()["nodes"]:
            if node["store"] is not None:
                provider = node["store"] if node["store"] in self._stores else CPU
                nodes.setdefault(provider, []).append(OrtEpAssignedNode(node["name"], node["domain"], node["op"]))
        return [OrtEpAssignedSubgraph(*each) for each in nodes.items()]

    def set_providers(
        self, providers: Sequence[Provider] | None = None, provider_options: Sequence[Settings] | None = None
    ) -> None:
        """Compiles the model again, unless the choice is the same."""
        stores = choose_stores(by_name(providers, provider_options), self._session._options)
        if list(stores.items()) != list(self._stores.items()):
            self._reopen(stores)

    def enable_fallback(self) -> None:
        """A run that loses a store among the providers finishes on the others. That is the default."""
        self._set_fallback(True)

    def disable_fallback(self) -> None:
        self._set_fallback(False)

    def _set_fallback(self, is_enabled: bool) -> None:
        was_enabled, self._enable_fallback = self._enable_fallback, is_enabled
        if self._stores and was_enabled != is_enabled:
            self._reopen(self._stores)

    def get_profiling_start_time_ns(self) -> int:
        return self._profiling_start_time_ns

    def end_profiling(self) -> str:
        """Writes the trace and returns the file's name, which is empty if profiling is off."""
        if not self._profiling_start_time_ns:
            return ""
        trace = json.dumps(self._session.profile())
        stem = f"{self._sess_options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}"
        # Other sessions, also of other processes, may end theirs in the same second.
        paths = (Path(f"{stem}_{number}.json") for number in itertools.count())
        while True:
            with contextlib.suppress(FileExistsError), next(paths).open("x") as file:
                file.write(trace)
                return file.name

    def get_tuning_results(self) -> list[dict[str, Any]]:
        """Stores keep none."""
        return []

    def set_tuning_results(self, results: object, *, error_on_invalid: bool = False) -> None:
        """It has no effect."""

    def set_ep_dynamic_options(self, options: Mapping[str, str]) -> None:
        """It has no effect."""

    def release_captured_graph(self, graph_annotation_id: int = 0) -> None:
        """None is ever captured."""
