"""ONNX Runtime's descriptions of memory. Stores manage their own, so those of allocators have no effect."""

from collections.abc import Mapping
from dataclasses import dataclass

from .enums import OrtAllocatorType, OrtDeviceMemoryType, OrtMemoryInfoDeviceType, OrtMemType


@dataclass(frozen=True)
class OrtMemoryInfo:
    name: str
    allocator_type: OrtAllocatorType
    device_id: int
    mem_type: OrtMemType
    device_mem_type: OrtDeviceMemoryType = OrtDeviceMemoryType.DEFAULT
    device_vendor_id: int = 0

    @staticmethod
    def create_v2(
        name: str,
        device_type: OrtMemoryInfoDeviceType,
        vendor_id: int,
        device_id: int,
        device_mem_type: OrtDeviceMemoryType,
        alignment: int,
        allocator_type: OrtAllocatorType,
        /,
    ) -> "OrtMemoryInfo":
        return OrtMemoryInfo(name, allocator_type, device_id, OrtMemType.DEFAULT, device_mem_type, vendor_id)


HOST_MEMORY = OrtMemoryInfo("Cpu", OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, OrtMemType.DEFAULT)


@dataclass(frozen=True)
class OrtDevice:
    _name: str
    _id: int
    _vendor_id: int

    @staticmethod
    def make(ort_device_name: str, device_id: int, vendor_id: int = -1) -> "OrtDevice":
        return OrtDevice(ort_device_name, device_id, max(vendor_id, 0))

    def device_id(self) -> int:
        return self._id

    def device_type(self) -> int:
        known = {"cpu": OrtMemoryInfoDeviceType.CPU, "npu": OrtMemoryInfoDeviceType.NPU}
        return known.get(self._name, OrtMemoryInfoDeviceType.GPU)

    def device_vendor_id(self) -> int:
        return self._vendor_id

    def device_mem_type(self) -> int:
        return OrtDeviceMemoryType.DEFAULT


class OrtArenaCfg:
    """From a dict of these attributes, or from the first four."""

    max_mem = 0
    arena_extend_strategy = -1
    initial_chunk_size_bytes = -1
    max_dead_bytes_per_chunk = -1
    initial_growth_chunk_size_bytes = -1
    max_power_of_two_extend_bytes = -1

    def __init__(self, first: Mapping[str, int] | int, /, *others: int) -> None:
        if isinstance(first, Mapping):
            vars(self).update(first)
        else:
            self.max_mem = first
            self.arena_extend_strategy, self.initial_chunk_size_bytes, self.max_dead_bytes_per_chunk = others


def create_and_register_allocator(memory: OrtMemoryInfo, arena: OrtArenaCfg | None, /) -> None:
    """It has no effect."""


def create_and_register_allocator_v2(
    provider: str, memory: OrtMemoryInfo, options: Mapping[str, str], arena: OrtArenaCfg | None, /
) -> None:
    """It has no effect."""
