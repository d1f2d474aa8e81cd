"""Whole runs at fixed shapes. Every engine's outputs are checked before it is timed."""

import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

from zoo import autocast
from zoo.cache import ModelFiles
from zoo.catalogue import DECODERS, FIELD_FLOAT, FIELD_INT8, FLOAT_MODELS, RESNET50, SMOLLM2, Model

from harness import agreement, hardware, peak, worker
from harness.engines import ONNX_RUNTIME, OnnxRuntime, OpenVino
from harness.mortise import Mortise
from harness.race import Race, on_threads
from harness.table import Table

LARGE_BATCH = 8


@dataclass(frozen=True)
class Times:
    """In milliseconds, with the largest error in Mortise's outputs."""

    error: agreement.Verdict
    ours: float
    onnx_runtime: float
    openvino: float = 0

    @property
    def ratio(self) -> float:
        return self.ours / self.onnx_runtime

    def cells(self) -> list[object]:
        return [self.error, *(f"{value:.2f}" for value in (self.ours, self.onnx_runtime, self.ratio))]

    def openvino_cells(self) -> list[object]:
        return [f"{value:.2f}" for value in (self.openvino, self.ours / self.openvino)]


def float32(race: Race) -> None:
    """Also of any model that --models names and no other table has."""
    models = [model for model in race.models if model not in (*FIELD_FLOAT, *FIELD_INT8, *SMOLLM2, *DECODERS)]
    table = _start_table("float32", models, "OpenVINO, ms", "Ratio", "GFLOP/s", "Of peak")
    results: dict[int, list[Times]] = {}
    for model, threads in product(models, race.thread_counts):
        times = _time(race, race.mortise, model, model.files(), threads, model.tolerance, openvino_precision="f32")
        results.setdefault(threads, []).append(times)
        rate = _rate(model, times, peak.measure(threads).float32)
        table.print_row(model.name, threads, *times.cells(), *times.openvino_cells(), *rate)
    for threads, rows in results.items():
        work = f"float32, {on_threads(threads)}"
        over_the_faster = statistics.geometric_mean(t.ours / min(t.onnx_runtime, t.openvino) for t in rows)
        race.record(f"{work}, geometric mean, over the faster peer", over_the_faster, 0.7)
        race.record(f"{work}, the worst model, over ONNX Runtime", max(times.ratio for times in rows), 1)


def large_batch(race: Race) -> None:
    models = race.among(FLOAT_MODELS)
    table = _start_table(f"float32 at batch {LARGE_BATCH}", models)
    worst: dict[int, float] = {}
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            files = model.files().batched(LARGE_BATCH, Path(scratch))
            for threads in race.thread_counts:
                times = _time(race.for_long_turns(), race.mortise, model, files, threads, model.tolerance)
                worst[threads] = max(worst.get(threads, 0), times.ratio)
                table.print_row(model.name, threads, *times.cells())
    for threads, ratio in worst.items():
        race.record(f"float32 at batch {LARGE_BATCH}, {on_threads(threads)}, the worst model", ratio, 1)


def bfloat16(race: Race) -> None:
    if not hardware.has_bfloat16():
        print("\nThe bf16 row is skipped: this CPU has no bfloat16 products")
        return
    if hardware.has_amx() and os.environ.get("MORTISE_AICORE_AMX") != "on":
        print("\nOpenVINO uses this CPU's AMX, and Mortise does not unless MORTISE_AICORE_AMX=on")
    originals = {model: model.original for model in race.models if model.original is not None}
    title = "--precision bf16, with at most twice the error of PyTorch's autocast"
    table = _start_table(title, list(originals), "OpenVINO in bfloat16, ms", "Ratio", "Autocast's error")
    ratios: dict[int, list[float]] = {}
    for model, original in originals.items():
        files = model.files()
        theirs = worker.in_fresh_process(autocast.outputs, original, files)
        exact = agreement.expected_outputs(files)
        error = max(agreement.relative_error(theirs[name], wanted) for name, wanted in exact.items())
        for threads in race.thread_counts:
            times = _time(
                race, race.mortise.with_flags("--precision", "bf16"), model, files, threads, 2 * error, "bf16"
            )
            ratios.setdefault(threads, []).append(times.ours / times.openvino)
            table.print_row(model.name, threads, *times.cells(), *times.openvino_cells(), f"{error:.1e}")
    for threads, values in ratios.items():
        work = f"bf16, {on_threads(threads)}, geometric mean, over OpenVINO's bfloat16"
        race.record(work, statistics.geometric_mean(values), 0.95)


def without_aicore(race: Race) -> None:
    for model in race.among([RESNET50]):
        table = _start_table("With --exclude aicore", [model])
        for threads in race.thread_counts:
            mortise = race.mortise.with_flags("--exclude", "aicore")
            table.print_row(
                model.name, threads, *_time(race, mortise, model, model.files(), threads, model.tolerance).cells()
            )


def isolated(race: Race) -> None:
    for model in race.among([RESNET50]):
        headings = ["Threads", "Isolated, ms", "In process, ms", "Ratio"]
        table = Table("With --isolate aicore", [model.name], headings)
        files, sides = model.files(), (race.mortise.with_flags("--isolate", "aicore"), race.mortise)
        for threads in race.thread_counts:
            agreement.expectation(model, files).require(model.name, sides[0].outputs(files, threads))
            schedule = race.schedule(race.mortise.median_ms(files, threads, 1, 1))
            apart, within = race.best_of(*(partial(side.median_ms, files, threads, *schedule) for side in sides))
            table.print_row(model.name, threads, *(f"{value:.2f}" for value in (apart, within, apart / within)))
            race.record(f"ResNet-50 isolated, {on_threads(threads)}, over in process", apart / within, 1.05)


def _start_table(title: str, models: Sequence[Model], *headings: str) -> Table:
    common = "Threads", "Error", "Mortise, ms", f"{ONNX_RUNTIME}, ms", "Ratio"
    return Table(title, [model.name for model in models], [*common, *headings])


def _time(
    race: Race,
    mortise: Mortise,
    model: Model,
    files: ModelFiles,
    threads: int,
    tolerance: float,
    openvino_precision: str | None = None,
) -> Times:
    inputs = files.load_inputs()
    expected = agreement.expectation(replace(model, tolerance=tolerance), files)
    with ExitStack() as stack:
        peers = [stack.enter_context(worker.started(partial(OnnxRuntime, files.model, threads)))]
        start = time.perf_counter()
        peers[0].ask(worker.outputs, inputs)
        schedule = race.schedule(1e3 * (time.perf_counter() - start))
        error = expected.require(model.name, mortise.outputs(files, threads))
        if openvino_precision is not None:
            openvino = partial(OpenVino, files.model, threads, inputs, openvino_precision)
            peers.append(stack.enter_context(worker.started(openvino)))
            found = list(peers[1].ask(worker.outputs, inputs).values())
            # In bfloat16 it rounds more values than autocast does, so the tolerance is not for it.
            if openvino_precision == "f32":
                expected.require(f"{model.name} on OpenVINO", found)
        sides = [partial(peer.ask, worker.median_ms, inputs, *schedule) for peer in peers]
        return Times(error, *race.best_of(partial(mortise.median_ms, files, threads, *schedule), *sides))


def _rate(model: Model, times: Times, peak_rate: float) -> tuple[str, str]:
    """Winograd's algorithm does fewer multiplications than are counted, so it may pass the peak."""
    rate = 1e3 * peak.gigaflops(model.files()) / times.ours
    return f"{rate:.0f}", f"{rate / peak_rate:.0%}"
