"""The models that people deploy, against whichever peer is faster on each."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from zoo.catalogue import FIELD_FLOAT, FIELD_INT8, FOREST, Model

from harness import agreement, worker
from harness.engines import ONNX_RUNTIME, OnnxRuntime, OpenVino
from harness.race import Race, on_threads
from harness.table import Table


@dataclass(frozen=True)
class Result:
    ours: float
    onnx_runtime: float
    openvino: float | None

    @property
    def ratio(self) -> float:
        return self.ours / min(self.onnx_runtime, self.openvino or self.onnx_runtime)


def float32(race: Race) -> None:
    _compare(race, "Field models", race.among(FIELD_FLOAT), mean_target=0.75, worst_target=1)


def int8(race: Race) -> None:
    _compare(race, "Quantised field models", race.among(FIELD_INT8), mean_target=0.9, worst_target=1.1)


def _compare(race: Race, title: str, models: Sequence[Model], mean_target: float, worst_target: float) -> None:
    if not models:
        return
    headings = ["Threads", "Mortise, ms", f"{ONNX_RUNTIME}, ms", "OpenVINO, ms", "Over the faster", "On aicpu"]
    table = Table(title, [model.name for model in models], headings)
    ratios: dict[int, list[float]] = {}
    shares = []
    for model in models:
        share = _share_on_aicpu(race, model)
        if model != FOREST:  # Trees belong to aicpu.
            shares.append(share)
        for threads in race.thread_counts:
            result = _time(race, model, threads)
            ratios.setdefault(threads, []).append(result.ratio)
            times = (f"{ms:.2f}" if ms else "-" for ms in (result.ours, result.onnx_runtime, result.openvino))
            table.print_row(model.name, threads, *times, f"{result.ratio:.2f}", f"{share:.1%}")
    for threads, values in ratios.items():
        race.record(f"{title}, {on_threads(threads)}, geometric mean", statistics.geometric_mean(values), mean_target)
        race.record(f"{title}, {on_threads(threads)}, the worst model", max(values), worst_target)
    race.record(f"{title}, the largest share of time on aicpu", max(shares, default=0), 0.05)


def _share_on_aicpu(race: Race, model: Model) -> float:
    """A short model runs many times, since the page faults of its first run would outweigh its work."""
    files = model.files()
    _, runs = race.schedule(race.mortise.median_ms(files, 1, 0, 1))
    return race.mortise.share_of("aicpu", files, min(max(runs, 3), 1000))


def _time(race: Race, model: Model, threads: int) -> Result:
    files = model.files()
    inputs = files.load_inputs()
    agreement.expectation(model, files).require(model.name, race.mortise.outputs(files, threads))
    with ExitStack() as stack:
        peers = [stack.enter_context(worker.started(partial(OnnxRuntime, files.model, threads)))]
        peers[0].ask(worker.outputs, inputs)
        start = time.perf_counter()
        peers[0].ask(worker.outputs, inputs)
        schedule = race.schedule(1e3 * (time.perf_counter() - start))
        # OpenVINO's outputs are not checked, so a wrong result can only count against Mortise.
        try:
            openvino = stack.enter_context(worker.started(partial(OpenVino, files.model, threads, inputs)))
            openvino.ask(worker.median_ms, inputs, 0, 1)
            peers.append(openvino)
        except RuntimeError:  # It lacks one of the operators.
            pass
        sides = [partial(peer.ask, worker.median_ms, inputs, *schedule) for peer in peers]
        ours, onnx_runtime, *others = race.best_of(partial(race.mortise.median_ms, files, threads, *schedule), *sides)
        return Result(ours, onnx_runtime, others[0] if others else None)
