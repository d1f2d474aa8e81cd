"""Names the machine, without which a time means little."""

import os
import platform
from pathlib import Path

# As /proc/cpuinfo spells them. They decide which kernels either engine picks.
VECTOR_EXTENSIONS = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile", "asimd", "sve")


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0))


def has_bfloat16() -> bool:
    """Every processor with AMX has these instructions too."""
    return "avx512_bf16" in _features()


def has_amx() -> bool:
    return "amx_tile" in _features()


def describe() -> str:
    fields = _fields()
    processor = fields.get("model name", platform.machine())
    if "cpu family" in fields:  # Virtual machines often hide the generation from the name.
        processor += f" (family {fields['cpu family']}, model {fields['model']})"
    extensions = [name for name in VECTOR_EXTENSIONS if name in _features()]
    return ", ".join([processor, f"{usable_cpus()} CPUs", *extensions])


def _fields() -> dict[str, str]:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def _features() -> list[str]:
    fields = _fields()
    return fields.get("flags", fields.get("Features", "")).split()
