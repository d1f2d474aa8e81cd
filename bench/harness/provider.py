"""What it costs to run Mortise inside ONNX Runtime, as its execution provider, and not by itself."""

from functools import partial

from zoo.catalogue import FIELD_FLOAT, FIELD_INT8

from harness import agreement, worker
from harness.engines import InsideOnnxRuntime, MortiseSession
from harness.memory import mebibytes
from harness.race import Race, on_threads
from harness.table import Table


def provider(race: Race) -> None:
    models = race.among([*FIELD_FLOAT, *FIELD_INT8])
    if not models:
        return
    headings = ["Threads", "Inside, ms", "Alone, ms", "Ratio", "Inside, MiB", "Alone, MiB", "Difference"]
    table = Table("Inside ONNX Runtime, with its CPU provider ruled out", [model.name for model in models], headings)
    ratios: dict[int, dict[str, float]] = {}
    faults = {}
    for model in models:
        files = model.files()
        inputs, expected = files.load_inputs(), agreement.expectation(model, files)
        for threads in race.thread_counts:
            arguments = race.mortise.package_folder, files.model, threads
            with (
                worker.started(partial(InsideOnnxRuntime, *arguments)) as inside,
                worker.started(partial(MortiseSession, *arguments)) as alone,
            ):
                verdict = expected.judge(list(inside.ask(worker.outputs, inputs).values()))
                schedule = race.schedule(alone.ask(worker.median_ms, inputs, 1, 1))
                sides = inside, alone
                times = race.best_of(*(partial(side.ask, worker.median_ms, inputs, *schedule) for side in sides))
                sizes = [side.ask(_resident) for side in sides]
            ratio = ratios.setdefault(threads, {})[model.name] = times[0] / times[1]
            cells = (*(f"{ms:.3f}" for ms in times), f"{ratio:.2f}", *(f"{size:.0f}" for size in sizes))
            table.print_row(model.name, threads, *cells, verdict)
            if verdict.fault is not None:
                faults[model.name] = f"{model.name}: {verdict.fault}; at most {expected.tolerance:.1e} is allowed"
    for threads, by_model in ratios.items():
        worst = max(by_model, key=by_model.__getitem__)
        race.record(f"Inside ONNX Runtime, {on_threads(threads)}, the worst model ({worst})", by_model[worst], 1.05)
    if faults:
        raise agreement.DisagreementError("\n".join(faults.values()))


def _resident(_engine: object) -> float:
    return mebibytes("VmRSS")
