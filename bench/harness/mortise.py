"""Drives the mortise command."""

import json
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from zoo.cache import Array, ModelFiles

Shapes = Mapping[str, Sequence[int]]


class MortiseError(Exception):
    pass


@dataclass(frozen=True)
class Plan:
    milliseconds: float
    segments: int


@dataclass(frozen=True)
class Mortise:
    executable: Path
    flags: tuple[str, ...] = ()

    def with_flags(self, *flags: str) -> Self:
        return replace(self, flags=(*self.flags, *flags))

    @property
    def package_folder(self) -> Path:
        return self.executable.parents[1] / "python"

    def outputs(self, files: ModelFiles, threads: int) -> list[Array]:
        with tempfile.TemporaryDirectory() as scratch:
            self._call("run", files.model, threads, *_input_flags(files), "--output-dir", scratch)
            count = len(list(Path(scratch).glob("output_*.npy")))
            return [np.load(Path(scratch) / f"output_{index}.npy") for index in range(count)]

    def median_ms(self, files: ModelFiles, threads: int, warmup: int, runs: int) -> float:
        return float(self._bench(files, threads, warmup, runs)["median_ms"])

    def share_of(self, store: str, files: ModelFiles, runs: int) -> float:
        """Of the time of all tasks, on one thread. The first run counts too."""
        with tempfile.TemporaryDirectory() as scratch:
            report = self._bench(files, 1, 0, runs, "--profile", f"{scratch}/trace.json")
        return float(sum(row["share"] for row in report["operators"] if row["store"] == store))

    def compiled(self, files: ModelFiles, threads: int, output: Path, *flags: str) -> ModelFiles:
        """The same inputs, with the model compiled to `output`."""
        self._call("compile", files.model, threads, "--output", str(output), *flags)
        return replace(files, other_model=output)

    def startup_ms(self, files: ModelFiles, threads: int) -> float:
        """Loading the stores and the model, and one run. A compiled model that cannot be used as it is fails."""
        report = self._bench(files, threads, 0, 1, "--no-recompile")
        return float(report["load_ms"] + report["first_ms"])

    def plans(self, files: ModelFiles, threads: int, new_shapes: Sequence[Shapes]) -> list[Plan]:
        """One session's plan for the model's own inputs, then its plan for each new set of shapes."""
        flags = [word for shapes in new_shapes for word in ("--also-shape", spelled(shapes))]
        report = self._bench(files, threads, 1, 1, *flags)
        return [Plan(plan["plan_ms"], plan["stretches"]) for plan in (report, *report["new_shapes"])]

    def _bench(self, files: ModelFiles, threads: int, warmup: int, runs: int, *flags: str) -> Any:
        counts = ("--warmup", str(warmup), "--runs", str(runs))
        return json.loads(self._call("bench", files.model, threads, *_input_flags(files), *counts, "--json", *flags))

    def _call(self, subcommand: str, model: Path, threads: int, *flags: str) -> str:
        arguments = [subcommand, str(model), "--threads", str(threads), *flags, *self.flags]
        done = subprocess.run([self.executable, *arguments], capture_output=True, text=True, errors="replace")
        if done.returncode:
            ending = f"exit {done.returncode}" if done.returncode > 0 else signal.strsignal(-done.returncode)
            raise MortiseError(f"mortise {subcommand} ended with {ending}\n{done.stderr}".strip())
        return done.stdout


def _input_flags(files: ModelFiles) -> list[str]:
    return [word for name, file in files.input_files().items() for word in ("--input", f"{name}={file}")]


def spelled(shapes: Shapes) -> str:
    return ";".join(f"{name}:{','.join(map(str, shape))}" for name, shape in shapes.items())
