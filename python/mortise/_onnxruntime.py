"""ONNX Runtime's names for running a model, so that its scripts work after `import mortise as onnxruntime`."""

import enum
import json
import logging
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from ._data_types import onnx_name_of
from ._desc import Port
from ._errors import InvalidArgumentError
from ._hosts import plugins
from ._io_binding import IOBinding
from ._log import logger
from ._options import HostOptions, Options
from ._ort_value import OrtValue
from ._session import Model, Session

CPU = "CPUExecutionProvider"

Provider = str | tuple[str, Mapping[str, object]]


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(kw_only=True, slots=True)
class SessionOptions:
    """For `InferenceSession`. A field that is missing here cannot be set, so none is dropped unnoticed."""

    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    enable_profiling: bool = False
    profile_file_prefix: str = "mortise_profile"

    # These tune ONNX Runtime's own workings, and have no effect.
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    def add_session_config_entry(self, key: str, value: str) -> None:
        warnings.warn(f"Mortise ignores the session config entry '{key}'", stacklevel=2)


@dataclass(kw_only=True, slots=True)
class RunOptions:
    """For `InferenceSession.run`. None of these has an effect."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""


@dataclass
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


def _node_arg(port: Port) -> NodeArg:
    kind = f"tensor({onnx_name_of(port.dtype)})"
    kind = kind if port.key_dtype is None else f"map({onnx_name_of(port.key_dtype)},{kind})"
    kind = f"seq({kind})" if port.is_sequence else kind
    shape = [] if port.is_sequence else list(port.shape or ())
    return NodeArg(port.name, f"optional({kind})" if port.is_optional else kind, shape)


def get_available_providers(**options: Unpack[HostOptions]) -> list[str]:
    """The stores' names, and "CPUExecutionProvider", which stands for all of them in their usual order."""
    return [CPU, *(store["name"] for plugin in plugins(**options)["plugins"] for store in plugin["stores"])]


def get_device() -> str:
    """Arrays are given and returned in the CPU's memory, wherever the stores compute."""
    return "CPU"


def set_default_logger_severity(level: int) -> None:
    """From 0, verbose, to 4, fatal. It sets the level of the logger "mortise"."""
    if level not in range(5):
        raise InvalidArgumentError(f"the severity is {level!r}; wanted 0 to 4")
    logger.setLevel(logging.DEBUG * (level + 1))


def _choose_stores(asked: Mapping[str, Mapping[str, object]], options: Options) -> dict[str, Mapping[str, object]]:
    """The providers that come before the CPU's. As in ONNX Runtime, one that is not there costs only a warning."""
    chosen = {}
    for name, settings in asked.items():
        if name == CPU:
            break
        available = get_available_providers(
            plugin_dirs=options.get("plugin_dirs", ()), isolate=options.get("isolate", ())
        )
        if name in available:
            chosen[name] = settings
        else:
            warnings.warn(f"the provider '{name}' is not available; there are {', '.join(available)}", stacklevel=3)
    return chosen


def _unwrapped(feed: Mapping[str, Any], session: Session) -> dict[str, Any]:
    return {name: value._for(session) if isinstance(value, OrtValue) else value for name, value in feed.items()}


class InferenceSession:
    """A provider is a store to prefer, with its options. Further keywords are those of `Session`."""

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, object]] | None = None,
        **options: Unpack[Options],
    ) -> None:
        listed = [providers] if isinstance(providers, str) else providers or []
        if provider_options and len(provider_options) != len(listed):
            raise InvalidArgumentError(
                f"there are {len(listed)} providers and {len(provider_options)} provider_options"
            )
        asked = dict(
            (provider, settings) if isinstance(provider, str) else provider
            for provider, settings in zip(listed, provider_options or [{}] * len(listed), strict=True)
        )
        stores = _choose_stores(asked, options)
        self._providers = [*stores, CPU]
        self._settings = sess_options or SessionOptions()
        translated: Options = {
            "prefer": list(stores),
            "store_options": {f"{store}.{key}": value for store in stores for key, value in stores[store].items()},
            "threads": max(self._settings.intra_op_num_threads, 0),
            "optimize": self._settings.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL,
            "profile": bool(self._settings.enable_profiling),
        }
        merged = translated | options
        self._is_profiling = merged["profile"]
        self.session = Session(path_or_bytes, **merged)
        self._positions = {port.name: position for position, port in enumerate(self.session.outputs)}

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: RunOptions | None = None
    ) -> list[Any]:
        for value in input_feed.values() if type(input_feed) is dict else ():  # A loop is the quickest test.
            if type(value) is OrtValue:
                input_feed = _unwrapped(input_feed, self.session)
                break
        if not output_names:
            return self.session._run(input_feed)
        try:
            positions = [self._positions[name] for name in output_names]
        except KeyError as name:
            raise InvalidArgumentError(f"the model has no output {name}; it has {list(self._positions)}") from None
        outputs = self.session._run(input_feed)
        return [outputs[position] for position in positions]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        """The outputs are on the CPU."""
        return [OrtValue(output) for output in self.run(output_names, _unwrapped(input_dict_ort_values, self.session))]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        iobinding._run(self.session)

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self.session.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self.session.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self.session.desc.default_inputs]

    def get_providers(self) -> list[str]:
        return list(self._providers)

    def get_session_options(self) -> SessionOptions:
        return self._settings

    def end_profiling(self) -> str:
        """Writes the trace and returns the file's name, which is empty if profiling is off."""
        if not self._is_profiling:
            return ""
        file = Path(f"{self._settings.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json")
        file.write_text(json.dumps(self.session.profile()))
        return str(file)
