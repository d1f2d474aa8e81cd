"""Runs published applications on ONNX Runtime, and on Mortise after mortise.install_as_onnxruntime()."""

import argparse
import gc
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from applications.catalogue import APPLICATIONS, Application, Work
from harness.agreement import Expectation, Verdict, relative_error
from harness.table import Table
from harness.worker import in_fresh_process, started
from zoo.cache import Array

TOLERANCE = 1e-4


def _open(application: Application, inputs: Any, is_swapped: bool) -> Work:
    if is_swapped:
        import mortise

        mortise.install_as_onnxruntime()
    return application.open(inputs)


def _results_without_optimisation(application: Application, inputs: Any) -> list[Array]:
    import onnxruntime

    class Plain(onnxruntime.InferenceSession):
        def __init__(self, model: object, sess_options: Any = None, **others: object) -> None:
            options = sess_options or onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            super().__init__(model, options, **others)

    onnxruntime.InferenceSession = Plain
    return application.open(inputs)()


def _expectation(application: Application, inputs: Any, results: list[Array]) -> Expectation:
    tolerance = TOLERANCE
    if application.amplifies_rounding:
        plain = in_fresh_process(_results_without_optimisation, application, inputs)
        tolerance = max(tolerance, *(2 * relative_error(*pair) for pair in zip(plain, results, strict=True)))
    return Expectation({f"result {position}": result for position, result in enumerate(results)}, tolerance)


def _results(work: Work) -> list[Array]:
    return work()


def _milliseconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def _runs_by_mortise(work: Work) -> int:
    """None count if ONNX Runtime's own code is in the process at all."""
    import mortise

    if "onnxruntime_pybind11_state" in Path("/proc/self/maps").read_text():
        return 0
    return sum(each.statistics()["runs"] for each in gc.get_objects() if type(each) is mortise.Session)


def _measure(application: Application, rounds: int, table: Table) -> Verdict:
    inputs = in_fresh_process(application.make_inputs)
    with (
        started(partial(_open, application, inputs, False)) as peer,
        started(partial(_open, application, inputs, True)) as ours,
    ):
        wanted = _expectation(application, inputs, peer.ask(_results))
        verdict = wanted.judge(ours.ask(_results))
        runs = ours.ask(_runs_by_mortise)
        times = [(peer.ask(_milliseconds), ours.ask(_milliseconds)) for _ in range(rounds)]
    if not wanted.outputs or not runs:
        verdict = Verdict(fault="it gave no result, or Mortise did not do the work")
    theirs, own = map(min, zip(*times, strict=True))
    table.print_row(
        application.name, verdict, f"{wanted.tolerance:.1e}", runs, f"{theirs:.1f}", f"{own:.1f}", f"{own / theirs:.2f}"
    )
    return verdict


def main() -> int:
    names = [application.name for application in APPLICATIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--rounds", type=int, default=7, help="the sides take turns, and the best round of each counts")
    args = parser.parse_args()
    headings = ["Error", "Tolerance", "Mortise's runs", "ONNX Runtime, ms", "Mortise, ms", "Ratio"]
    table = Table("Whole calls of each application, on the threads that it chooses", args.only, headings, "Application")
    verdicts = {each.name: _measure(each, args.rounds, table) for each in APPLICATIONS if each.name in args.only}
    faults = [f"{name}: {verdict.fault}" for name, verdict in verdicts.items() if verdict.fault is not None]
    print("", *faults, sep="\n", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
