"""ONNX Runtime's SessionOptions and RunOptions, and what they mean to Mortise."""

import copy
import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NoReturn, cast

from .._errors import InvalidArgumentError
from .._native import StopSwitch
from .._options import Options
from .enums import ExecutionMode, ExecutionOrder, GraphOptimizationLevel, OrtExecutionProviderDevicePolicy
from .environment import process
from .errors import Fail, also, mistake, refusal
from .ort_value import OrtValue
from .providers import OrtEpDevice, Providers, Settings

# The entries that ask for what Mortise cannot do, each with the one value that is harmless. Those that are neither here
# nor in SessionOptions._translated tune ONNX Runtime's own workings, or allow it to be less exact.
_REFUSED_UNLESS = {
    "ep.context_enable": "0",
    "session.compile_only": "0",
    "session.gqa_value_layout": "BNSH",
    "session.load_model_format": "ONNX",
    "session.save_model_format": "ONNX",
}


def _require_strings(key: str, value: str) -> None:
    if not isinstance(key, str) or not isinstance(value, str):
        raise TypeError(f"a config entry is {key!r} with {value!r}; wanted two strings")


def _entry(entries: dict[str, str], key: str, owner: object) -> str:
    if key not in entries:
        raise mistake(f"the {type(owner).__name__} have no config entry '{key}'")
    return entries[key]


@dataclass(kw_only=True, slots=True, weakref_slot=True, eq=False)
class SessionOptions:
    """For `InferenceSession`. A field that is missing here cannot be set, so none is dropped unnoticed."""

    intra_op_num_threads: int = 0
    use_per_session_threads: bool = True
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    optimized_model_filepath: str = ""
    enable_profiling: bool = False
    profile_file_prefix: str = "mortise_profile"

    # These tune ONNX Runtime's own workings, and have no effect.
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    _entries: dict[str, str] = field(default_factory=dict, repr=False)
    _dim_sizes: dict[str, int] = field(default_factory=dict, repr=False)
    _denoted_dim_sizes: dict[str, int] = field(default_factory=dict, repr=False)
    _initializers: dict[str, Any] = field(default_factory=dict, repr=False)
    _providers: Providers = field(default_factory=dict, repr=False)
    _operator_libraries: list[str] = field(default_factory=list, repr=False)
    _is_load_cancelled: bool = field(default=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        _require_strings(key, value)
        if value != _REFUSED_UNLESS.get(key, value) and value:
            raise refusal(f"Mortise cannot honour the session config entry '{key}' set to '{value}'")
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key, self)

    def add_free_dimension_override_by_name(self, name: str, size: int, /) -> None:
        self._dim_sizes[name] = operator.index(size)

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int, /) -> None:
        self._denoted_dim_sizes[denotation] = operator.index(size)

    def add_initializer(self, name: str, value: OrtValue, /) -> None:
        """Each session takes a copy."""
        self._initializers[name] = value.numpy()

    def add_external_initializers(self, names: Sequence[str], values: Sequence[OrtValue], /) -> None:
        if len(names) != len(values):
            raise mistake(f"there are {len(names)} names and {len(values)} values")
        for name, value in zip(names, values, strict=True):
            self.add_initializer(name, value)

    def add_external_initializers_from_files_in_memory(self, *arguments: object) -> NoReturn:
        raise refusal("Mortise has no add_external_initializers_from_files_in_memory; use add_external_initializers")

    def register_custom_ops_library(self, path: str, /) -> None:
        """It is not loaded. A model that needs one of its operators is refused, unless a store has that too."""
        if os.sep in os.fspath(path) and not Path(path).is_file():
            raise also(InvalidArgumentError(f"there is no library '{path}'"), Fail)
        self._operator_libraries.append(os.fspath(path))

    def add_provider(self, name: str, options: Settings, /) -> None:
        self._providers[name] = dict(options)

    def add_provider_for_devices(self, devices: Sequence[OrtEpDevice], options: Settings, /) -> None:
        for device in devices:
            self.add_provider(device.ep_name, options)

    def has_providers(self) -> bool:
        return bool(self._providers)

    def set_provider_selection_policy(self, policy: OrtExecutionProviderDevicePolicy, /) -> None:
        """It has no effect: each node goes to the cheapest store that takes it."""

    def set_provider_selection_policy_delegate(self, delegate: Callable[..., object], /) -> None:
        """It is not called: each node goes to the cheapest store that takes it."""

    def set_load_cancellation_flag(self, is_cancelled: bool, /) -> None:
        """A session looks at it before and after it compiles."""
        self._is_load_cancelled = is_cancelled

    def _copy(self) -> "SessionOptions":
        """It shares only the initializers' memory."""
        other = copy.copy(self)
        for each in fields(self):
            setattr(other, each.name, copy.copy(getattr(self, each.name)))
        return other

    def _forbids_cpu(self) -> bool:
        return self._entries.get("session.disable_cpu_ep_fallback") == "1"

    def _translated(self, stores: Providers) -> Options:
        """Only what is not at its default, so that the defaults of the process show through."""
        threads = self.intra_op_num_threads if self.use_per_session_threads else process.shared_threads
        asked: dict[str, Any] = {
            "require" if self._forbids_cpu() else "prefer": list(stores),
            "store_options": {f"{store}.{key}": value for store in stores for key, value in stores[store].items()},
            "threads": max(threads, 0),
            "profile": bool(self.enable_profiling),
            "dim_sizes": self._dim_sizes,
            "denoted_dim_sizes": self._denoted_dim_sizes,
            "initializers": self._initializers,
            "data_folder": self._entries.get("session.model_external_initializers_file_folder_path"),
        }
        options = {key: value for key, value in asked.items() if value}
        if self.graph_optimization_level == GraphOptimizationLevel.ORT_DISABLE_ALL:
            options["optimize"] = False
        return cast(Options, options)


@dataclass(kw_only=True, slots=True, weakref_slot=True, eq=False)
class RunOptions:
    """For the runs of an `InferenceSession`. Only `terminate` has an effect."""

    only_execute_path_to_fetches: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    _entries: dict[str, str] = field(default_factory=dict, repr=False)
    _stop: StopSwitch = field(default_factory=StopSwitch, repr=False)

    @property
    def terminate(self) -> bool:
        """While it is set, every run with these options fails, also one that has begun. Any thread may set it."""
        return self._stop.is_on

    @terminate.setter
    def terminate(self, is_set: bool) -> None:
        self._stop.is_on = bool(is_set)

    def add_run_config_entry(self, key: str, value: str) -> None:
        _require_strings(key, value)
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key, self)

    def __getstate__(self) -> dict[str, Any]:
        names = ("only_execute_path_to_fetches", "log_severity_level", "log_verbosity_level", "logid", "terminate")
        return {name: getattr(self, name) for name in names} | {"_entries": dict(self._entries)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._stop = StopSwitch()
        for name, value in state.items():
            setattr(self, name, value)
