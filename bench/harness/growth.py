"""Whether time and memory grow faster than the job."""

import tempfile
import time
from functools import partial
from pathlib import Path

from zoo.cache import ModelFiles
from zoo.scaling import SCALINGS
from zoo.synthetic import chain

from harness import worker
from harness.engines import MortiseSession
from harness.memory import mebibytes
from harness.race import Race
from harness.table import Table

FACTOR = 10
# Ten times the data outgrows the caches. A quadratic cost would show as 100.
MOST_GROWTH = 15


def growth(race: Race) -> None:
    headings = ["Size", "ms", f"At {FACTOR} times", "Growth", "MiB", f"At {FACTOR} times", "Growth"]
    table = Table(
        "Loading and one run in a fresh process, on 1 thread", [each.name for each in SCALINGS], headings, "Work"
    )
    for each in SCALINGS:
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            sides = [each.write(each.size, Path(small)), each.write(each.size * FACTOR, Path(large))]
            measure = partial(worker.in_fresh_process, _cost, race.mortise.package_folder)
            rounds = [[measure(files) for files in sides] for _ in range(race.rounds)]
        cells = []
        for column, what in enumerate(("time", "memory")):
            at_first, grown = (min(costs[column] for costs in side) for side in zip(*rounds, strict=True))
            cells += [f"{at_first:.1f}", f"{grown:.1f}", f"{grown / at_first:.1f}"]
            race.record(f"Growth in {what} at {FACTOR} times the size: {each.name}", grown / at_first, MOST_GROWTH)
        table.print_row(each.name, each.size, *cells)


def _cost(package_folder: Path, files: ModelFiles) -> tuple[float, float]:
    """Milliseconds and MiB, beyond what loading the libraries takes."""
    with tempfile.TemporaryDirectory() as scratch:
        first = MortiseSession(package_folder, chain(1, Path(scratch)).model, 1)
    inputs = files.load_inputs()
    before, start = mebibytes("VmRSS"), time.perf_counter()
    MortiseSession(package_folder, files.model, 1).run(inputs)
    cost = 1e3 * (time.perf_counter() - start), mebibytes("VmHWM") - before
    del first
    return cost
