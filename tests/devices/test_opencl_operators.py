"""Each operator of the OpenCL example against the reference store."""

import itertools

import numpy as np
import pytest
from harness import mortise_json

# Of an output's largest value. A float32 sum of n random terms is off by about sqrt(n) * 6e-8, with n at most 600
# here, and OpenCL allows its functions up to 16 units in the last place.
TOLERANCE = 4e-6
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 30, -30], np.float32)
UNARY = ["Abs", "Erf", "Exp", "HardSigmoid", "HardSwish", "LeakyRelu", "Log", "Neg", "Relu", "Sigmoid", "Sqrt", "Tanh"]


@pytest.fixture
def check(graph, opencl):
    def compare():
        results = opencl.run(graph, "--require", "opencl")
        for node, got, wanted in zip(graph.nodes, results, graph.on_cpu(), strict=True):
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=TOLERANCE * largest, err_msg=str(node), strict=True)

    return compare


def test_unary(graph, check):
    for op, shape in itertools.product(UNARY, [(), (0, 3), (64,), (3, 5, 13), SPECIAL]):
        graph.output(op, graph.input(shape))
    graph.output("LeakyRelu", graph.input((9,)), alpha=0.3)
    graph.output("HardSigmoid", graph.input((9,)), alpha=0.7, beta=0.1)
    check()


def test_binary_with_broadcasting(graph, check):
    pairs = [((), ()), ((2, 3), ()), ((5, 1, 7), (3, 1)), ((2, 1, 3, 1, 2), (4, 1, 5, 2)), ((0, 3), (1, 3))]
    for op, (a, b) in itertools.product(["Add", "Div", "Mul", "Sub"], [*pairs, (SPECIAL, SPECIAL[:, None])]):
        graph.output(op, graph.input(a), graph.input(b))
        graph.output(op, graph.constant(b), graph.input(a))
    graph.output("PRelu", graph.input((2, 3, 5)), graph.constant((3, 1)))
    check()


def test_clip(graph, check):
    low, high = graph.input(np.array(-0.5, np.float32)), graph.constant(np.array(0.25, np.float32))
    for bounds in [(), (low,), ("", high), (low, high), (high, low)]:
        graph.output("Clip", graph.input(SPECIAL), *bounds)
    check()


def test_clip_with_attributes(graph, check):
    graph.opset = 10
    graph.output("Clip", graph.input(SPECIAL), min=-0.5, max=2.0)
    check()


def test_matmul(graph, check):
    shapes = [((7, 33), (33, 17)), ((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((2, 1, 4, 5), (3, 5, 6))]
    for a, b in [*shapes, ((3, 0), (0, 4)), ((0, 2), (2, 4)), ((3, 1), (1, 4))]:
        graph.output("MatMul", graph.input(a), graph.input(b))
        graph.output("MatMul", graph.input(a), graph.constant(b))
    check()


def test_gemm(graph, check):
    for trans_a, trans_b, c in itertools.product([0, 1], [0, 1], [None, (), (7,), (3, 1), (3, 7)]):
        operands = [graph.input((5, 3) if trans_a else (3, 5)), graph.constant((7, 5) if trans_b else (5, 7))]
        addend = [] if c is None else [graph.constant(c)]
        graph.output("Gemm", *operands, *addend, transA=trans_a, transB=trans_b, alpha=0.5, beta=-2.0)
    check()


def test_conv(graph, check):
    infinite = np.full((1, 1, 3), np.inf, np.float32)
    for x, w, attributes in [
        ((2, 3, 9, 8), (5, 3, 3, 2), {}),
        ((1, 64, 7, 7), (3, 64, 3, 3), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
        ((2, 6, 9, 9), (9, 2, 3, 3), {"group": 3, "dilations": [2, 3]}),
        ((1, 2, 8, 7), (2, 2, 3, 4), {"auto_pad": "SAME_UPPER", "strides": [2, 2]}),
        ((1, 2, 8, 7), (2, 2, 3, 4), {"auto_pad": "SAME_LOWER", "strides": [2, 2]}),
        ((2, 2, 11), (3, 2, 4), {"auto_pad": "VALID"}),
        ((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), {"pads": [1, 0, 1, 0, 1, 1]}),
        ((0, 2, 4, 4), (3, 2, 3, 3), {}),
        (np.ones((1, 1, 5), np.float32), infinite, {"pads": [1, 1]}),
    ]:
        graph.output("Conv", graph.input(x), graph.input(w), **attributes)
        graph.output("Conv", graph.input(x), graph.constant(w), graph.constant((len(graph.array(w)),)), **attributes)
    check()


def test_pooling(graph, check):
    for x, attributes in [
        ((2, 3, 9, 8), {"kernel_shape": [3, 2]}),
        ((1, 2, 8, 9), {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 0], "ceil_mode": 1}),
        ((1, 2, 9, 9), {"kernel_shape": [2, 3], "dilations": [3, 2], "pads": [1, 1, 1, 1]}),
        ((1, 2, 7), {"kernel_shape": [4], "auto_pad": "SAME_LOWER", "strides": [2]}),
        ((1, 2, 4, 5, 6), {"kernel_shape": [2, 3, 2], "auto_pad": "SAME_UPPER"}),
        (SPECIAL.reshape(1, 1, -1), {"kernel_shape": [2]}),
    ]:
        graph.output("MaxPool", graph.input(x), **attributes)
        graph.output("AveragePool", graph.input(x), **attributes)
        graph.output("AveragePool", graph.input(x), count_include_pad=1, **attributes)
        graph.output("GlobalAveragePool", graph.input(x))
        graph.output("GlobalMaxPool", graph.input(x))
    check()


def test_refusals_have_reasons(graph, opencl):
    integers = graph.output("Abs", graph.input((3,), dtype=np.int32))
    four_axes = graph.output("GlobalMaxPool", graph.input((1, 1, 2, 2, 2, 2)))
    assert "input 0 is int32; only float32" in opencl.refusals(graph, integers)
    assert "has rank 6; only 3 to 5" in opencl.refusals(graph, four_axes)


def test_a_refusal_that_waits_for_shapes_moves_the_node(graph, opencl):
    node = graph.output("GlobalMaxPool", graph.input((1, 1, 2, 2, 2, 2), declared=["n", 1, 2, 2, 2, 2]))
    assert opencl.placement(graph)[node] == "opencl"
    np.testing.assert_array_equal(opencl.run(graph)[0], graph.on_cpu()[0])


def test_it_passes_the_conformance_kit(opencl, tmp_path):
    report = mortise_json("check-plugin", opencl.folder / "libopencl.so", env=opencl.env, cwd=tmp_path, timeout=900)
    listed = {op["type"] for op in opencl.verdict()["stores"][0]["ops"]}
    assert listed <= {check["name"] for check in report["checks"] if check["passed"]}
