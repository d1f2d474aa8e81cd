"""The multiply-adds and reads that the machine can do, and the multiply-adds that a model needs."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from zoo.cache import ModelFiles

from harness.engines import OnnxRuntime


@dataclass(frozen=True)
class Peak:
    """In GFLOP/s."""

    float32: float
    bfloat16: float  # 0 if the CPU has no such product.


@contextmanager
def _compiled(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch) / name, Path(__file__).with_name(f"{name}.c")
        flags = ["-O2", "-march=native", "-pthread"]
        subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", program], check=True)
        yield program


def reading_ms(size: int, threads: int) -> float:
    with _compiled("reading") as program:
        return float(subprocess.check_output([program, str(size), str(threads)]))


@cache
def measure(threads: int) -> Peak:
    with _compiled("peak") as program:
        processes = [subprocess.Popen([program], stdout=subprocess.PIPE, text=True) for _ in range(threads)]
        cores = [map(float, process.communicate()[0].split()) for process in processes]
    return Peak(*map(sum, zip(*cores, strict=True)))


@cache
def gigaflops(files: ModelFiles) -> float:
    """Of the products and convolutions by their definitions, from the shapes that ONNX Runtime's profile records."""
    with tempfile.TemporaryDirectory() as scratch:
        engine = OnnxRuntime(files.model, 1, optimize=False, profile=Path(scratch) / "profile")
        engine.run(files.load_inputs())
        events = json.loads(Path(engine.session.end_profiling()).read_text())
    return 2e-9 * sum(_multiply_adds(event["args"]) for event in events if event["name"].endswith("_kernel_time"))


def _multiply_adds(node: Any) -> int:
    if node["op_name"] not in ("Conv", "Gemm", "MatMul"):
        return 0
    # A product's weights are left out, once they are packed.
    a, *others, y = (next(iter(typed.values())) for typed in (*node["input_type_shape"], node["output_type_shape"][0]))
    if node["op_name"] == "Conv":
        return int(math.prod(y) * math.prod(others[0][1:]))
    return int(math.prod(y) * (math.prod(a) // y[0] if node["op_name"] == "Gemm" else a[-1]))
