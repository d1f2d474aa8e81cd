"""What the host itself costs: per task, to load, and to plan."""

import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

from zoo.cache import ModelFiles
from zoo.catalogue import FLOAT_MODELS, MINILM
from zoo.samples import TOKENS
from zoo.synthetic import chain

from harness import agreement, worker
from harness.engines import ONNX_RUNTIME, OnnxRuntime
from harness.race import Race
from harness.table import Table

TASKS = 1000
GRAPH_SIZES = (10_000, 100_000)
NEW_LENGTHS = (64, 65, 7)


def per_task(race: Race) -> None:
    sides = {"chain": (), "chain without aicore": ("--exclude", "aicore")}
    table = Table("Time per node, unfused, on 1 thread", list(sides), ["Nodes", *_headings("ns")])
    ours = [race.mortise.with_flags("--no-optimize", *flags) for flags in sides.values()]
    with tempfile.TemporaryDirectory() as scratch:
        files = chain(TASKS, Path(scratch))
        for mortise in ours:
            agreement.Expectation(agreement.expected_outputs(files), 0).require("chain", mortise.outputs(files, 1))
        schedule = race.schedule(TASKS * 250e-6)
        with worker.started(partial(OnnxRuntime, files.model, 1, optimize=False)) as peer:
            theirs = partial(peer.ask, worker.median_ms, files.load_inputs(), *schedule)
            times = race.best_of(*(partial(mortise.median_ms, files, 1, *schedule) for mortise in ours), theirs)
    *our_times, their_ns = (1e6 * milliseconds / TASKS for milliseconds in times)
    for name, our_ns in zip(sides, our_times, strict=True):
        table.print_row(name, TASKS, *_cells(our_ns, their_ns))
        race.record(f"Cost per task of the {name}, ns", our_ns, 25)
        race.record(f"Cost per task of the {name}, over ONNX Runtime", our_ns / their_ns, 0.07)


def load_time(race: Race) -> None:
    table = Table("Load and first run in a fresh process, on 1 thread", ["chain"], ["Nodes", *_headings("ms")])
    ours = []
    for nodes in GRAPH_SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            files = chain(nodes, Path(scratch))
            our_ms, their_ms = _start_ups(race, files, files, 1)
        ours.append(our_ms)
        table.print_row("chain", nodes, *_cells(our_ms, their_ms))
        race.record(f"Load time at {nodes:,} nodes, over ONNX Runtime", our_ms / their_ms, 1)
    race.record(f"Load time, {GRAPH_SIZES[1]:,} nodes over {GRAPH_SIZES[0]:,}", ours[1] / ours[0], 12)


def start_up(race: Race) -> None:
    models = race.among(FLOAT_MODELS)
    title = "Load and first run in a fresh process, from .mtm against from .onnx"
    table = Table(title, [model.name for model in models], ["Threads", *_headings("ms")])
    for model, threads in product(models, race.thread_counts):
        with tempfile.TemporaryDirectory() as scratch:
            compiled = race.mortise.compiled(model.files(), threads, Path(scratch) / "model.mtm")
            table.print_row(model.name, threads, *_cells(*_start_ups(race, compiled, model.files(), threads)))


def planning(race: Race) -> None:
    for model in race.among([MINILM]):
        files, threads = model.files(), min(race.thread_counts)
        new_shapes = [dict.fromkeys(files.input_files(), (1, length)) for length in NEW_LENGTHS]
        sessions = [race.mortise.plans(files, threads, new_shapes) for _ in range(race.rounds)]
        title = f"Planning one session at each length in turn, with --threads {threads}"
        table = Table(title, [model.name], ["Tokens", "Plan, ms", "Segments"])
        for length, *plans in zip((TOKENS, *NEW_LENGTHS), *sessions, strict=True):
            best = min(plans, key=lambda plan: plan.milliseconds)
            table.print_row(model.name, length, f"{best.milliseconds:.2f}", best.segments)


def _start_ups(race: Race, ours: ModelFiles, theirs: ModelFiles, threads: int) -> list[float]:
    peer = partial(worker.in_fresh_process, _peer_start_up_ms, theirs, threads)
    return race.best_of(partial(race.mortise.startup_ms, ours, threads), peer)


def _peer_start_up_ms(files: ModelFiles, threads: int) -> float:
    import onnxruntime  # noqa: F401  Importing it is not timed.

    inputs = files.load_inputs()
    start = time.perf_counter()
    engine = OnnxRuntime(files.model, threads)
    engine.bind(inputs)()
    return 1e3 * (time.perf_counter() - start)


def _headings(unit: str) -> list[str]:
    return [f"Mortise, {unit}", f"{ONNX_RUNTIME}, {unit}", "Ratio"]


def _cells(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]
