"""Peak resident memory, from before an engine's library is loaded until it has run a model a few times."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from zoo.cache import ModelFiles
from zoo.catalogue import BERT, RESNET50
from zoo.synthetic import chain

from harness import worker
from harness.engines import ONNX_RUNTIME, Engine, MortiseSession, OnnxRuntime
from harness.mortise import spelled
from harness.race import Race
from harness.table import Table

MEBIBYTE = 1 << 20


def peak_memory(race: Race) -> None:
    models = race.among([RESNET50, BERT])
    headings = ["From .onnx", ONNX_RUNTIME, "Ratio", "From .mtm", "Packed weights", "Libraries", "Ratio"]
    table = Table("Peak memory on 1 thread, in MiB", [model.name for model in models], headings)

    def ours(files: ModelFiles) -> float:
        return worker.in_fresh_process(
            _growth, partial(MortiseSession, race.mortise.package_folder, files.model, 1), files
        )

    for model in models:
        files = model.files()
        shapes = spelled({name: value.shape for name, value in files.load_inputs().items()})
        with tempfile.TemporaryDirectory() as scratch:
            libraries = ours(chain(1, Path(scratch)))
            compiled = race.mortise.compiled(files, 1, Path(scratch) / "model.mtm", "--input_shape", shapes, "--strip")
            weights, from_mtm = compiled.model.stat().st_size / MEBIBYTE, ours(compiled)
        from_onnx, theirs = ours(files), worker.in_fresh_process(_growth, partial(OnnxRuntime, files.model, 1), files)
        over_peer, over_weights = from_onnx / theirs, (from_mtm - libraries) / weights
        sizes = [f"{size:.0f}" for size in (from_onnx, theirs, from_mtm, weights, libraries)]
        table.print_row(model.name, *sizes[:2], f"{over_peer:.2f}", *sizes[2:], f"{over_weights:.2f}")
        race.record(f"Peak memory, {model.name}, over ONNX Runtime", over_peer, 1)
        race.record(f"Peak memory, {model.name}, from .mtm, less the libraries, over its weights", over_weights, 1.15)


def _growth(open_engine: Callable[[], Engine], files: ModelFiles) -> float:
    inputs = files.load_inputs()
    before = mebibytes("VmRSS")
    engine = open_engine()
    for _ in range(3):
        engine.run(inputs)
    return mebibytes("VmHWM") - before


def mebibytes(field: str) -> float:
    """One of the sizes in /proc/self/status."""
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) / 1024
