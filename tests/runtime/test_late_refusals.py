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
    result = try_run(model, {name: np.ones(shape, np.float32) for name, shape in shapes.items()})
    assert result.status == 0, result.stderr
    np.testing.assert_allclose(result.outputs, np.ones((COUNT, 3, 4)), rtol=1e-6)
    assert result.report["compilations"] == 2
