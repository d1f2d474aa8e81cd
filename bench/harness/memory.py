"""Peak resident memory, from before an engine's library is loaded until it has run a model a few times."""

import tempfile
from functools import partial
from pathlib import Path

from zoo.cache import ModelFiles
from zoo.catalogue import BERT, RESNET50
from zoo.synthetic import chain

from harness import worker
from harness.engines import MortiseSession
from harness.mortise import spelled
from harness.race import Race
from harness.table import Table

MEBIBYTE = 1 << 20
# An engine may size its arena by what the first run needed, so the peak can come later.
RUNS = 3


def from_compiled_file(race: Race) -> None:
    models = race.among([RESNET50, BERT])
    headings = ["From .mtm", "Packed weights", "Libraries", "Ratio"]
    table = Table("Peak memory on 1 thread, in MiB", [model.name for model in models], headings)
    growth = partial(worker.in_fresh_process, _growth, race.mortise.package_folder)
    for model in models:
        files = model.files()
        shapes = spelled({name: value.shape for name, value in files.load_inputs().items()})
        with tempfile.TemporaryDirectory() as scratch:
            libraries = growth(chain(1, Path(scratch)))
            compiled = race.mortise.compiled(files, 1, Path(scratch) / "model.mtm", "--input_shape", shapes, "--strip")
            weights, peak = compiled.model.stat().st_size / MEBIBYTE, growth(compiled)
        ratio = (peak - libraries) / weights
        table.print_row(model.name, *(f"{size:.0f}" for size in (peak, weights, libraries)), f"{ratio:.2f}")
        race.record(f"Peak memory, {model.name}, from .mtm, less the libraries, over its weights", ratio, 1.15)


def _growth(package_folder: Path, files: ModelFiles) -> float:
    inputs = files.load_inputs()
    before = mebibytes("VmRSS")
    session = MortiseSession(package_folder, files.model, 1)
    for _ in range(RUNS):
        session.run(inputs)
    return mebibytes("VmHWM") - before


def mebibytes(field: str) -> float:
    """One of the sizes in /proc/self/status."""
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) / 1024
