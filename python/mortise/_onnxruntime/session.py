"""ONNX Runtime's InferenceSession, over a mortise.Session."""

import json
import os
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from .._errors import Error, ExecutionError, InvalidArgumentError, UnsupportedError
from .._options import Options
from .._session import Model, Session
from . import background
from .descriptions import ModelMetadata, NodeArg, OrtEpAssignedNode, OrtEpAssignedSubgraph, model_metadata, node_arg
from .environment import process
from .errors import InvalidArgument, ModelLoadCanceled, also, load_error, run_error
from .io_binding import IOBinding
from .memory import HOST_MEMORY, OrtMemoryInfo
from .optimized_model import write_unchanged
from .options import RunOptions, SessionOptions
from .ort_value import ElementType, OrtValue
from .providers import CPU, OrtEpDevice, Provider, Providers, Settings, by_name, choose_stores

# ONNX Runtime's keywords that only tune it.
_TUNING = ("disabled_optimizers", "read_config_from_model")
_MOST_REQUESTS_KEPT = 256


def _unwrapped(feed: Mapping[str, Any], session: Session) -> dict[str, Any]:
    return {name: value._for(session) if isinstance(value, OrtValue) else value for name, value in feed.items()}


def _own_keywords(keywords: Mapping[str, Any]) -> Options:
    """ONNX Runtime ignores a keyword that it does not know, and published programs pass such."""
    known = {name: value for name, value in keywords.items() if name in Options.__annotations__}
    for name in keywords.keys() - known.keys() - set(_TUNING):
        warnings.warn(f"InferenceSession has no keyword '{name}', and ignores it", stacklevel=3)
    return cast(Options, known)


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
        self._sess_options = sess_options or SessionOptions()
        self._enable_fallback = int(enable_fallback) == 1
        self._keywords = _own_keywords(options)
        asked = by_name(providers, provider_options) or self._sess_options._providers
        self._open(path_or_bytes, choose_stores(asked, process.session_defaults | self._keywords))

        desc = self._session.desc
        self._model_bytes = self._session._model if self._model_path is None else None
        self._inputs_meta = [node_arg(port) for port in desc.inputs]
        self._outputs_meta = [node_arg(port) for port in desc.outputs]
        self._positions = {port.name: position for position, port in enumerate(desc.outputs)}
        # By the names asked for: their positions, and a target for each output unless all are wanted.
        self._requests: dict[tuple[str, ...], tuple[list[int], list[Any] | None]] = {}
        if self._sess_options.optimized_model_filepath:
            write_unchanged(self._session, self._sess_options.optimized_model_filepath)

    def _open(self, model: Model, stores: Providers) -> None:
        settings = self._sess_options
        fallback: Options = {"fall_back": True} if stores and self._enable_fallback else {}
        options = process.session_defaults | fallback | settings._translated(stores) | self._keywords
        started = time.time_ns()
        self._stop_if_cancelled()
        try:
            session = Session(model, **options)
        except Error as error:
            if isinstance(error, UnsupportedError) and (libraries := ", ".join(settings._operator_libraries)):
                error.args = (f"{error}\nMortise does not load what register_custom_ops_library names: {libraries}",)
            raise load_error(error, self._model_path) from None
        self._stop_if_cancelled()
        # A subclass may have its own use for the public name.
        self.session = self._session = session
        self._stores = stores
        self._providers = [*stores, CPU]
        self._provider_options = {
            name: {key: str(value) for key, value in stores.get(name, {}).items()} for name in self._providers
        }
        self._profiling_start_time_ns = started if options.get("profile") else 0

    def _stop_if_cancelled(self) -> None:
        if self._sess_options._is_load_cancelled:
            raise also(ExecutionError("loading the model was cancelled"), ModelLoadCanceled)

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: RunOptions | None = None
    ) -> list[Any]:
        for value in input_feed.values() if type(input_feed) is dict else ():  # A loop is the quickest test.
            if type(value) is OrtValue:
                input_feed = _unwrapped(input_feed, self._session)
                break
        positions, targets = None, None
        if output_names:
            positions, targets = self._requests.get(tuple(output_names)) or self._new_request(output_names)
        try:
            if targets is None and run_options is None:
                native, ordered = self._session._prepared(input_feed)
                outputs = native.run(ordered, 0.0)
            else:
                outputs = self._run_to(targets, input_feed, run_options)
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
        return self._requests.setdefault(tuple(names), request)

    def _run_to(self, targets: list[Any] | None, feed: Mapping[str, Any], options: RunOptions | None) -> list[Any]:
        stop = None if options is None else options._stop
        return self._session._run_with(feed, 0.0, None, targets or [None] * len(self._outputs_meta), stop)

    def _run_again_or_raise(
        self,
        error: Error,
        targets: list[Any] | None,
        feed: Mapping[str, Any],
        options: RunOptions | None,
        *kinds: type[Exception],
    ) -> list[Any]:
        """Looking for these forms only after a failure keeps them from slowing every run."""
        try:
            if isinstance(error, InvalidArgumentError) and (taken := self._tolerate(feed)) is not None:
                return self._run_to(targets, taken, options)
        except Error as later:
            error = later
        raise run_error(error, *kinds) from None

    def _tolerate(self, feed: Mapping[str, Any]) -> dict[str, Any] | None:
        """ONNX Runtime passes over None for a name that is no input, and takes any rank where a scalar is declared.

        Returns the feed to try again with, or None if it has neither.
        """
        if not isinstance(feed, Mapping):
            return None
        session = self._session
        shapes = {port.name: port.shape for port in session.inputs if port.key_dtype is None}
        taken = {name: value for name, value in feed.items() if value is not None or name in shapes}
        ranked = [name for name, value in taken.items() if shapes.get(name) == () and np.ndim(value) > 0]
        is_compiled = isinstance(session._model, str) and session._model.endswith((".mtm", ".json"))
        if ranked and not is_compiled and not session.desc.state_inputs:
            self._keywords["any_rank"] = [*session._options.get("any_rank", ()), *ranked]
            self._open(session._model, self._stores)
            return taken
        return taken if len(taken) < len(feed) else None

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
        feed = _unwrapped(input_dict_ort_values, self._session)
        return [OrtValue(output) for output in InferenceSession.run(self, output_names, feed, run_options)]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        targets = iobinding._targets_for(self)
        try:
            outputs = self._run_to(targets, iobinding._inputs, run_options)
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
            self._open(self._session._model, stores)

    def enable_fallback(self) -> None:
        """A run that loses a store among the providers finishes on the others. That is the default."""
        self._set_fallback(True)

    def disable_fallback(self) -> None:
        self._set_fallback(False)

    def _set_fallback(self, is_enabled: bool) -> None:
        was_enabled, self._enable_fallback = self._enable_fallback, is_enabled
        if self._stores and was_enabled != is_enabled:
            self._open(self._session._model, self._stores)

    def get_profiling_start_time_ns(self) -> int:
        return self._profiling_start_time_ns

    def end_profiling(self) -> str:
        """Writes the trace and returns the file's name, which is empty if profiling is off."""
        if not self._profiling_start_time_ns:
            return ""
        file = Path(f"{self._sess_options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json")
        file.write_text(json.dumps(self._session.profile()))
        return str(file)

    def get_tuning_results(self) -> list[dict[str, Any]]:
        """Stores keep none."""
        return []

    def set_tuning_results(self, results: object, *, error_on_invalid: bool = False) -> None:
        """It has no effect."""

    def set_ep_dynamic_options(self, options: Mapping[str, str]) -> None:
        """It has no effect."""

    def release_captured_graph(self, graph_annotation_id: int = 0) -> None:
        """None is ever captured."""
