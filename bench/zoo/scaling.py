"""Graphs that would show a cost which grows faster than their size. Each is saved, with its inputs, in a folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.cache import ModelFiles, Tensors

FLOATS = np.array([-2, -1, 1, 2], np.float32)


@dataclass(frozen=True)
class Scaling:
    name: str
    size: int  # The smaller of the two that are measured.
    write: Callable[[int, Path], ModelFiles]


def _save(folder: Path, text: str, inputs: Tensors, weights: Mapping[str, np.ndarray] | None = None) -> ModelFiles:
    import onnx
    import onnx.parser

    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "local": 1]> {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, name) for name, v in (weights or {}).items())
    files = ModelFiles(folder)
    onnx.save(model, files.model)
    files.save_inputs(inputs)
    return files


def _functions(count: int, folder: Path) -> ModelFiles:
    calls = " ".join(f"v{i + 1} = local.f{i}(v{i})" for i in range(count))
    bodies = "".join(
        f'<domain: "local", opset_import: ["": 21]> f{i} (a) => (b) {{ b = Sin(a) }}' for i in range(count)
    )
    return _save(folder, f"g (float[4] v0) => (float[4] v{count}) {{ {calls} }} {bodies}", {"v0": FLOATS})


def _wide_concat(count: int, folder: Path) -> ModelFiles:
    squares = " ".join(f"v{i} = Mul(x, x)" for i in range(count))
    concat = f"y = Concat<axis = 0>({', '.join(f'v{i}' for i in range(count))})"
    return _save(folder, f"g (float[n] x) => (float[m] y) {{ {squares} {concat} }}", {"x": FLOATS})


def _many_outputs(count: int, folder: Path) -> ModelFiles:
    outputs = ", ".join(f"float[4] y{i}" for i in range(count))
    nodes = " ".join(f"y{i} = Neg(x)" for i in range(count))
    return _save(folder, f"g (float[4] x) => ({outputs}) {{ {nodes} }}", {"x": FLOATS})


def _folding(count: int, folder: Path) -> ModelFiles:
    steps = " ".join(f"v{i + 1} = Neg(v{i})" for i in range(count))
    text = f"g (float[1] x) => (float[n] y) {{ {steps} y = Add(x, v{count}) }}"
    return _save(folder, text, {"x": FLOATS[:1]}, {"v0": np.ones(1 << 20, np.float32)})


def _loop(before: str, carried: str, nodes: str, after: str = "") -> Callable[[int, Path], ModelFiles]:
    """The loop carries `first` as `s`, and stacks `row`. It goes round once for each row of `x`."""

    def write(count: int, folder: Path) -> ModelFiles:
        body = f"step (int64 i, bool go, {carried} s) => (bool again, {carried} next, float[] row)"
        loop = f'last, rows = Loop(n, "", first) <body = {body} {{ again = Identity(go) {nodes} }}>'
        text = f"g (int64 n, float[a, 64] x) => (float[] y) {{ {before} {loop} {after or 'y = Identity(rows)'} }}"
        return _save(folder, text, {"n": np.array(count), "x": np.ones((count, 64), np.float32)})

    return write


# It replaces the last tensor and appends another, inside a branch, which shares the sequence with its loop.
_STACK = """row = Gather(x, i)
next = If(go) <else_branch = e () => (seq(float[]) s) {}, then_branch = t () => (seq(float[]) t3) {
    t1 = SequenceErase(s) t2 = SequenceInsert(t1, row) t3 = SequenceInsert(t2, row) }>"""

SCALINGS = (
    Scaling("Functions", 3000, _functions),
    Scaling("Inputs of one Concat", 3000, _wide_concat),
    Scaling("Outputs", 3000, _many_outputs),
    Scaling("Folded steps on 4 MiB", 30, _folding),
    Scaling(
        "A loop that passes on its rows",
        10_000,
        _loop("first = Identity(x)", "float[]", "next = Identity(s) row = Gather(s, i)"),
    ),
    Scaling(
        "SequenceAt in a loop",
        10_000,
        _loop("first = SplitToSequence(x)", "seq(float[])", "next = Identity(s) row = SequenceAt(s, i)"),
    ),
    Scaling(
        "SequenceInsert in a loop",
        10_000,
        _loop(
            "first = SequenceEmpty()",
            "seq(float[])",
            "row = Gather(x, i) next = SequenceInsert(s, row)",
            "y = ConcatFromSequence<axis = 0>(last)",
        ),
    ),
    Scaling("A stack in a loop", 10_000, _loop("first = SequenceConstruct(x)", "seq(float[])", _STACK)),
)
