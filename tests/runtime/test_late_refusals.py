"""However many nodes a store gives back, the model is placed again once."""

import numpy as np
import pytest
from counting import run_counting
from harness import parse_model, try_run

COUNT = 48
BETWEEN = {
    "nothing": "",
    "an If": """w{i} = If(c) <then_branch = t () => (float[5] a{i}) {{ a{i} = Identity(x) }},
                             else_branch = e () => (float[5] b{i}) {{ b{i} = Identity(x) }}>
                k{i} = Max(w{i}, v{i})""",
    "a shape that depends on data": "w{i} = NonZero(v{i}) k{i} = Size(w{i})",
}


def negations(between=""):
    steps = " ".join(f"v{i + 1} = Neg({f'v{i}' if i else 'x'}) {between.format(i=i + 1)}" for i in range(COUNT))
    model = parse_model(f"g (float[5] x, bool c) => (float[5] v{COUNT}) {{ {steps} }}")
    for i in range(COUNT if between else 0):
        model.graph.output.add(name=f"k{i + 1}")
    return model


@pytest.mark.parametrize("between", BETWEEN)
def test_refusals_while_planning(between):
    x = np.float32([1, 0, 3, 4, 5])
    result, _ = run_counting(negations(BETWEEN[between]), {"x": x, "c": True}, refuse=5)
    assert result.outputs[0].tolist() == x.tolist()
    assert result.stderr.count("gave back") == COUNT
    assert (result.stderr.count("placing the model again"), result.report["compilations"]) == (1, 1)


def test_refusals_that_only_a_run_can_find_cost_no_reading_of_the_model():
    branch = (
        "If(c) <then_branch = t () => (float[] a{i}) {{ a{i} = Neg(v{i}) }}, else_branch = e () => (float[] v{i}) {{}}>"
    )
    steps = " ".join(f"v{i + 1} = {branch.format(i=i)}" for i in range(COUNT))
    model = parse_model(f"g (float[n] v0, bool c) => (float[n] v{COUNT}) {{ {steps} }}")
    result, _ = run_counting(model, {"v0": np.ones(5, np.float32), "c": True}, refuse=5)
    assert result.outputs[0].tolist() == [1] * 5
    assert (result.stderr.count("gave back"), result.report["compilations"]) == (COUNT, 1)


@pytest.mark.parametrize(("element", "options"), [("float", {"release": ""}), ("float16", {})])
def test_released_weights_and_narrow_floats_take_a_compilation_from_the_source(element, options):
    w = np.arange(2000).astype(f"{element}32"[:7])
    model = parse_model(f"g ({element}[n] x) => ({element}[n] y) {{ y = Add(x, w) }}", weights={"w": w})
    result, _ = run_counting(model, {"x": w}, refuse=len(w), **options)
    assert result.outputs[0].tolist() == (2 * w).tolist()
    assert result.report["compilations"] == 2


def test_refusals_while_compiling():
    x = np.arange(5, dtype=np.float32)
    result, _ = run_counting(negations(), {"x": x, "c": True}, refuse_compiling="")
    assert result.outputs[0].tolist() == x.tolist()
    assert result.stderr.count("gave back") == COUNT
    assert result.report["compilations"] == 2


def test_attention_groups_whose_masks_broadcast_their_queries():
    layer = "s{i} = MatMul(q, k) t{i} = Add(s{i}, m) p{i} = Softmax(t{i}) y{i} = MatMul(p{i}, v)"
    outputs = ", ".join(f"float[] y{i}" for i in range(COUNT))
    layers = " ".join(layer.format(i=i) for i in range(COUNT))
    model = parse_model(f"g (float[a, b] q, float[b, c] k, float[d, c] m, float[c, e] v) => ({outputs}) {{ {layers} }}")
    shapes = {"q": (1, 4), "k": (4, 5), "m": (3, 5), "v": (5, 4)}
    result = try_run(model, {name: np.ones(shape, np.float32) for name, shape in shapes.items()}, "--log-level", "info")
    assert result.status == 0, result.stderr
    np.testing.assert_allclose(result.outputs, np.ones((COUNT, 3, 4)), rtol=1e-6)
    assert (result.stderr.count("placing the model again"), result.report["compilations"]) == (1, 1)
