"""What a new process pays for a model's first result, from the .onnx file: peak memory, and time."""

import importlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from zoo.cache import ModelFiles
from zoo.catalogue import FIELD_FLOAT, FIELD_INT8, FLOAT_MODELS

from harness import worker
from harness.engines import ONNX_RUNTIME, Engine, MortiseSession, OnnxRuntime, import_mortise
from harness.memory import RUNS, mebibytes
from harness.race import Race
from harness.table import Table


@dataclass(frozen=True)
class Cost:
    mebibytes: float
    milliseconds: float


def cold_start(race: Race) -> None:
    models = race.among([*FLOAT_MODELS, *FIELD_FLOAT, *FIELD_INT8])
    if not models:
        return
    headings = [
        heading for unit in ("MiB", "ms") for heading in (f"Mortise, {unit}", f"{ONNX_RUNTIME}, {unit}", "Ratio")
    ]
    title = "Peak memory, and loading with one run, from .onnx in a fresh process, on 1 thread"
    table = Table(title, [model.name for model in models], headings)
    memory, duration = {}, {}
    for model in models:
        ours, theirs = _best_costs(race, model.files())
        memory[model.name] = ours.mebibytes / theirs.mebibytes
        duration[model.name] = ours.milliseconds / theirs.milliseconds
        table.print_row(
            model.name,
            *(f"{ours.mebibytes:.0f}", f"{theirs.mebibytes:.0f}", f"{memory[model.name]:.2f}"),
            *(f"{ours.milliseconds:.0f}", f"{theirs.milliseconds:.0f}", f"{duration[model.name]:.2f}"),
        )
    for what, ratios in (("Peak memory", memory), ("Load and first run", duration)):
        worst = max(ratios, key=ratios.__getitem__)
        race.record(f"{what}, over {ONNX_RUNTIME}, the worst model ({worst})", ratios[worst], 1)


def _best_costs(race: Race, files: ModelFiles) -> list[Cost]:
    folder = race.mortise.package_folder
    sides = [
        (partial(import_mortise, folder), partial(MortiseSession, folder, files.model, 1)),
        (partial(importlib.import_module, "onnxruntime"), partial(OnnxRuntime, files.model, 1)),
    ]
    rounds = [[worker.in_fresh_process(_cost, files, *side) for side in sides] for _ in range(race.rounds)]
    return [
        Cost(min(cost.mebibytes for cost in costs), min(cost.milliseconds for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def _cost(files: ModelFiles, import_package: Callable[[], object], open_engine: Callable[[], Engine]) -> Cost:
    """An engine's libraries count as memory, but importing its package is not timed."""
    inputs = files.load_inputs()
    before = mebibytes("VmRSS")
    import_package()
    start = time.perf_counter()
    engine = open_engine()
    engine.run(inputs)
    milliseconds = 1e3 * (time.perf_counter() - start)
    for _ in range(RUNS - 1):
        engine.run(inputs)
    return Cost(mebibytes("VmHWM") - before, milliseconds)
