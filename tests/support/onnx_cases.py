"""The ONNX project's own backend cases (Apache-2.0, by the ONNX authors), from the installed package."""

import functools
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from library import fed_inputs, read_value
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

NEWEST_OPSET = 29
# Their expected outputs come from NumPy's random generator, which the standard does not prescribe.
RANDOM = re.compile(r"bernoulli|training_dropout(_default)?(_mask)?$")
# ONNX's own evaluator fails these.
UNSOUND = re.compile(r"logsoftmax_small_log_probability.*_expanded")
# It expects float16 to be rounded after each part, and two of its elements are then two steps from the exact ones.
ROUNDED_AT_EACH_STEP = "test_attention_4d_causal_fp16_expanded"
# Its expected output is wrong in the package. docs/onnx.md says how, and test_corners.py has the right answer.
MISCOMPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
# docs/onnx.md gives the reasons.
REFUSED = re.compile(r"test_(image_decoder|adagrad|adam|momentum|nesterov_momentum|gradient_of)")


@dataclass(frozen=True)
class BackendCase:
    name: str
    model: onnx.ModelProto
    data_sets: list  # Pairs of inputs and outputs.
    rtol: float = 1e-3
    atol: float = 1e-7


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value if value is None or isinstance(value, list) else np.asarray(value)


def is_left_out(name):
    return bool(RANDOM.search(name) or UNSOUND.search(name)) or name in (MISCOMPUTED, ROUNDED_AT_EACH_STEP)


def published_node_cases():
    with warnings.catch_warnings(action="ignore"):
        return sorted(load_model_tests(kind="node"), key=lambda case: case.name)


@functools.cache
def node_cases():
    return [
        BackendCase(
            case.name,
            case.model,
            [([*map(as_array, inputs)], [*map(as_array, outputs)]) for inputs, outputs in case.data_sets],
            case.rtol,
            case.atol,
        )
        for case in published_node_cases()
        if not is_left_out(case.name)
    ]


def simple_cases():
    for path in sorted(Path(onnx.__file__).parent.glob("backend/test/data/simple/*/model.onnx")):
        model, data = onnx.load(path), path.parent / "test_data_set_0"
        inputs = [read_value(data / f"input_{i}.pb", port) for i, port in enumerate(fed_inputs(model))]
        outputs = [read_value(data / f"output_{i}.pb", port) for i, port in enumerate(model.graph.output)]
        yield BackendCase(path.parent.name, model, [(inputs, outputs)])
