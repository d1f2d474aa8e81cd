"""Builds models of many small cases, and checks aicore's results against a reference computed in float64."""

import re

import numpy as np
import pytest
from harness import explain, mortise, parse_model, try_run
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

# Of the largest expected value. A float32 sum of n random terms is off by about sqrt(n) * 6e-8, and n stays below
# 3000 here. Winograd's transforms multiply that by a small factor.
TOLERANCE = 1e-5


class Cases:
    """One model with any number of independent outputs, since starting the command costs more than running them."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.inputs, self.declarations, self.weights, self.lines, self.outputs = {}, [], {}, [], []
        self.calls = {}

    def array(self, shape):
        return shape if isinstance(shape, np.ndarray) else np.asarray(self.rng.standard_normal(shape), np.float32)

    def input(self, shape, dynamic=False):
        """Takes a shape, to be filled at random, or an array. A dynamic input declares only its rank."""
        name = f"x{len(self.inputs)}"
        array = self.inputs[name] = self.array(shape)
        dims = ",".join("?" if dynamic else str(dim) for dim in array.shape)
        element = "float" if array.dtype == np.float32 else array.dtype.name
        self.declarations.append(f"{element}[{dims}] {name}" if dims else f"{element} {name}")
        return name

    def constant(self, shape):
        name = f"w{len(self.weights)}"
        self.weights[name] = self.array(shape)
        return name

    def scalar(self, value):
        return self.constant(np.array(value, np.float32))

    def op(self, op_type, *inputs, **attributes):
        name = f"v{len(self.lines)}"
        listed = ", ".join(f"{key} = {value!r}".replace("'", '"') for key, value in attributes.items())
        self.calls[name] = f"{op_type} {f'<{listed}>' if listed else ''} ({', '.join(inputs)})"
        self.lines.append(f"[{name}] {name} = {self.calls[name]}")
        return name

    def nhwc(self, shape):
        """An input that reaches its reader channels-last, through a pool of one pixel."""
        x = self.input(shape)
        return self.op("MaxPool", x, kernel_shape=[1] * (self.inputs[x].ndim - 2))

    def batch_norm(self, x, channels):
        variance = self.constant(self.rng.uniform(0.5, 2, channels).astype(np.float32))
        return self.op("BatchNormalization", x, *(self.constant([channels]) for _ in range(3)), variance)

    def output(self, *args, **attributes):
        self.outputs.append(self.op(*args, **attributes))

    def model(self, opset=21):
        graph = f"cases ({', '.join(self.declarations)}) => ({', '.join(self.outputs)}) {{ {' '.join(self.lines)} }}"
        return parse_model(graph, opset, self.weights, ["com.microsoft"] if "com.microsoft" in graph else [])

    def reference(self, opset):
        def widen(arrays):
            return {name: a.astype(np.float64) if a.dtype == np.float32 else a for name, a in arrays.items()}

        model = self.model(opset)
        del model.graph.initializer[:]
        for value in model.graph.input:
            value.type.tensor_type.elem_type = TensorProto.DOUBLE
        with np.errstate(all="ignore"):
            return ReferenceEvaluator(model).run(None, widen(self.inputs | self.weights))

    def run(self, *flags, opset=21, env=None):
        return try_run(self.model(opset), self.inputs, *flags, env=env)

    def check(self, *flags, opset=21, expected=None):
        """On one thread, and on three, which divides little evenly."""
        if expected is None:
            expected = self.reference(opset)
        for threads in (1, 3):
            result = self.run("--require", "aicore", "--threads", threads, *flags, opset=opset)
            assert result.status == 0, result.stderr
            for name, got, wanted in zip(self.outputs, result.outputs, expected, strict=True):
                assert got.shape == wanted.shape, self.calls[name]
                largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
                np.testing.assert_allclose(got, wanted, rtol=0, atol=TOLERANCE * largest, err_msg=self.calls[name])

    def check_against_other_stores(self, opset=21):
        """For what ONNX's own evaluator lacks or gets wrong."""
        others = self.run("--exclude", "aicore", opset=opset)
        assert others.status == 0, others.stderr
        self.check(opset=opset, expected=others.outputs)

    def groups(self, opset=21):
        """The operators that went into each type of group."""
        groups = {}
        for node in explain(self.model(opset)):
            if node["group"] is not None:
                groups.setdefault(node["group"], []).append(node["op"])
        return groups


def instruction_sets():
    """Each set of kernels that this machine can run, with the limit that selects it."""
    limits = {}
    for limit in ("sse2", "avx2", "avx512", ""):
        log = mortise("plugins", "--log-level", "debug", env={"MORTISE_AICORE_MAX_ISA": limit}).stderr
        limits.setdefault(re.search(r"kernels for (.*)", log)[1], limit)
    return [pytest.param((name, limit), id=name) for name, limit in limits.items()]


@pytest.fixture(autouse=True, params=instruction_sets())
def instruction_set(request, monkeypatch):
    """Every test in this folder runs once with each. The value is the set's name, as in "AVX3 with bfloat16"."""
    monkeypatch.setenv("MORTISE_AICORE_MAX_ISA", request.param[1])
    return request.param[0]


@pytest.fixture
def cases():
    return Cases()
