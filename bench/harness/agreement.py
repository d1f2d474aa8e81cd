"""Judges whether Mortise computes what ONNX Runtime does."""

import math
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from zoo.cache import Array, ModelFiles, Tensors
from zoo.catalogue import Model

from harness.engines import ONNX_RUNTIME, OnnxRuntime
from harness.mortise import Mortise, MortiseError
from harness.table import Table


class DisagreementError(Exception):
    pass


@dataclass(frozen=True)
class Verdict:
    error: float | None = None
    fault: str | None = None

    def __str__(self) -> str:
        if self.error is None:
            return "FAILED"
        return f"{self.error:.1e}" if self.fault is None else f"BAD {self.error:.1e}"


def relative_error(actual: Array, expected: Array) -> float:
    """The largest difference over the largest expected magnitude. Integers, infinities and NaNs must match exactly."""
    if not np.issubdtype(expected.dtype, np.floating):
        return 0.0 if np.array_equal(actual, expected) else math.inf
    finite = np.isfinite(expected)
    if not np.isfinite(actual[finite]).all() or not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return math.inf
    wanted = expected[finite].astype(np.float64)
    difference = float(np.abs(actual[finite] - wanted).max(initial=0))
    scale = float(np.abs(wanted).max(initial=0))
    return difference / (scale or 1)


@dataclass(frozen=True)
class Expectation:
    outputs: Tensors
    tolerance: float
    view: Callable[[Array], Array] | None = None

    def judge(self, actual: Sequence[Array]) -> Verdict:
        if len(actual) != len(self.outputs):
            return Verdict(fault=f"found {len(actual)} outputs, wanted {len(self.outputs)}")
        view = self.view or np.asarray
        errors = {}
        for found, (name, wanted) in zip(actual, self.outputs.items(), strict=True):
            if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
                return Verdict(fault=f"'{name}' is {found.dtype} {found.shape}, wanted {wanted.dtype} {wanted.shape}")
            errors[name] = relative_error(view(found), view(wanted))
        worst = max(errors, key=errors.__getitem__)
        if errors[worst] > self.tolerance:
            return Verdict(errors[worst], f"'{worst}' differs by {errors[worst]:.1e} of its largest value")
        return Verdict(errors[worst])

    def require(self, what: str, actual: Sequence[Array]) -> Verdict:
        verdict = self.judge(actual)
        if verdict.fault is not None:
            raise DisagreementError(f"{what}: {verdict.fault}; at most {self.tolerance:.1e} is allowed")
        return verdict


def expected_outputs(files: ModelFiles) -> Tensors:
    model = files.exact_model if files.exact_model.exists() else files.model
    return OnnxRuntime(model, 1, exact=True).run(files.load_inputs())


def expectation(model: Model, files: ModelFiles) -> Expectation:
    expected = Expectation(expected_outputs(files), model.tolerance, model.view)
    if not model.amplifies_rounding:
        return expected
    plain_model = files.plain_model if files.plain_model.exists() else files.model
    plain = OnnxRuntime(plain_model, 1, optimize=False, exact=True).run(files.load_inputs())
    distance = expected.judge(list(plain.values())).error
    if distance is None or not math.isfinite(distance):
        raise DisagreementError(f"{model.name}: {ONNX_RUNTIME}'s optimised and plain results cannot be compared")
    return replace(expected, tolerance=max(model.tolerance, 2 * distance))


def check(mortise: Mortise, models: Sequence[Model], thread_counts: Sequence[int]) -> bool:
    """Prints a row per model, and each fault to standard error. Says whether all agreed."""
    most_threads = max(thread_counts)
    setups = {f"--threads {threads}": (mortise, threads) for threads in thread_counts}
    setups["--exclude aicore"] = (mortise.with_flags("--exclude", "aicore"), most_threads)

    title = f"Largest difference from {ONNX_RUNTIME}, as a fraction of the output's largest magnitude"
    table = Table(title, [model.name for model in models], ["Tolerance", *setups])
    agreed = True
    for model in models:
        files = model.files()
        expected = expectation(model, files)
        verdicts = {}
        for label, (command, threads) in setups.items():
            try:
                verdicts[label] = expected.judge(command.outputs(files, threads))
            except MortiseError as error:
                verdicts[label] = Verdict(fault=str(error))
        table.print_row(model.name, f"{expected.tolerance:.1e}", *verdicts.values())
        for label, verdict in verdicts.items():
            if verdict.fault is not None:
                agreed = False
                print(textwrap.indent(f"{model.name} {label}: {verdict.fault}", "    "), file=sys.stderr)
    print()
    return agreed
