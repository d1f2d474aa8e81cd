"""Stores as ONNX Runtime's execution providers."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn, Unpack

from .._errors import InvalidArgumentError
from .._hosts import plugins
from .._options import HostOptions, Options
from .enums import OrtDeviceMemoryType, OrtHardwareDeviceType
from .environment import process
from .errors import refusal
from .memory import HOST_MEMORY, OrtMemoryInfo

CPU = "CPUExecutionProvider"
# Programs check a configured name against these before they ask whether it is available.
_ELSEWHERE = (
    "Tensorrt CUDA MIGraphX OpenVINO Dnnl VitisAI QNN Nnapi VSINPU Js CoreML Dml Rknpu WebNN WebGpu Xnnpack CANN Azure"
)

Settings = Mapping[str, object]
Provider = str | tuple[str, Settings]
Providers = dict[str, Settings]


@dataclass(frozen=True)
class OrtHardwareDevice:
    """A store takes and returns values in the CPU's memory, wherever it computes."""

    type: OrtHardwareDeviceType = OrtHardwareDeviceType.CPU
    vendor: str = ""
    vendor_id: int = 0
    device_id: int = 0
    metadata: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class OrtEpDevice:
    ep_name: str
    ep_vendor: str = "Mortise"
    ep_metadata: dict[str, str] = field(default_factory=dict, compare=False)
    ep_options: dict[str, str] = field(default_factory=dict, compare=False)
    device: OrtHardwareDevice = field(default_factory=OrtHardwareDevice)

    def memory_info(self, memory_type: OrtDeviceMemoryType, /) -> OrtMemoryInfo:
        return HOST_MEMORY


def _search_options(options: Options) -> HostOptions:
    return {"plugin_dirs": options.get("plugin_dirs", ()), "isolate": options.get("isolate", ())}


def get_available_providers(**options: Unpack[HostOptions]) -> list[str]:
    """The stores' names, and "CPUExecutionProvider", which stands for all of them in their usual order."""
    report = plugins(**(_search_options(process.session_defaults) | options))
    return [CPU, *(store["name"] for plugin in report["plugins"] for store in plugin["stores"])]


def get_all_providers() -> list[str]:
    return [*(f"{name}ExecutionProvider" for name in _ELSEWHERE.split()), *get_available_providers()]


def get_ep_devices() -> list[OrtEpDevice]:
    return [OrtEpDevice(name) for name in get_available_providers()]


def get_device() -> str:
    """Arrays are given and returned in the CPU's memory, wherever the stores compute."""
    return "CPU"


def register_execution_provider_library(registration_name: str, library_path: str, /) -> NoReturn:
    raise refusal(f"Mortise cannot load the execution provider '{registration_name}'; it loads stores instead")


def unregister_execution_provider_library(registration_name: str, /) -> NoReturn:
    raise refusal(f"the execution provider '{registration_name}' is not registered; Mortise loads stores instead")


def by_name(providers: Sequence[Provider] | None, provider_options: Sequence[Settings] | None) -> Providers:
    listed = [providers] if isinstance(providers, str) else providers or []
    if listed and provider_options and len(provider_options) != len(listed):
        raise InvalidArgumentError(f"there are {len(listed)} providers and {len(provider_options)} provider_options")
    named: Providers = {}
    for provider, settings in zip(listed, provider_options or [{}] * len(listed), strict=False):
        match (provider, settings) if isinstance(provider, str) else provider:
            case (str(name), Mapping() as options):
                named.setdefault(name, options)
            case (str(name), None):
                named.setdefault(name, {})
            case other:
                raise InvalidArgumentError(f"a provider is {other!r}; wanted a name, or a name and a dict of options")
    return named


def choose_stores(asked: Providers, options: Options) -> Providers:
    """The providers that come before the CPU's. As in ONNX Runtime, one that is not there costs only a warning."""
    chosen: Providers = {}
    available: list[str] = []
    for name, settings in asked.items():
        if name == CPU:
            break
        available = available or get_available_providers(**_search_options(options))
        if name in available:
            chosen[name] = settings
        else:
            warnings.warn(f"the provider '{name}' is not available; there are {', '.join(available)}", stacklevel=3)
    return chosen
