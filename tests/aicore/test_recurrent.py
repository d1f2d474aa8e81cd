import itertools

import numpy as np
import pytest
from harness import explain

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def add_layer(cases, kind, steps, batch, features, units, *, optional=True, lengths=None, x=None, **attributes):
    ways = 2 if attributes.get("direction") == "bidirectional" else 1
    width = GATES[kind] * units
    batch_first = attributes.get("layout") == 1
    inputs = [x or cases.input([batch, steps, features] if batch_first else [steps, batch, features])]
    # Small recurrent weights, so that rounding errors die away instead of growing from step to step.
    inputs += [cases.constant(cases.array([ways, width, n]) / np.float32(2 * n**0.5)) for n in (features, units)]
    if optional:
        inputs.append(cases.constant([ways, 2 * width]))
        inputs.append('""' if lengths is None else cases.input(np.array(lengths, np.int32)))
        state = [batch, ways, units] if batch_first else [ways, batch, units]
        inputs += [cases.input(state) for _ in range(2 if kind == "LSTM" else 1)]
    y = cases.op(kind, *inputs, hidden_size=units, **attributes)
    outputs = [y, f"{y}_h", f"{y}_c"][: 3 if kind == "LSTM" else 2]
    cases.lines[-1] = f"[{y}] {', '.join(outputs)} = {cases.calls[y]}"
    cases.calls |= dict.fromkeys(outputs, cases.calls[y])
    cases.outputs += outputs


def variants():
    return [("RNN", {}), ("LSTM", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1})]


def test_directions_layouts_and_lengths(cases):
    for (kind, extra), direction, layout in itertools.product(
        variants(), ["forward", "reverse", "bidirectional"], [0, 1]
    ):
        add_layer(cases, kind, 5, 6, 7, 19, lengths=[5, 4, 0, 2, 5, 1], direction=direction, layout=layout, **extra)
        add_layer(cases, kind, 3, 1, 4, 3, optional=False, direction=direction, layout=layout, **extra)
    add_layer(cases, "RNN", 4, 2, 5, 8, activations=["Relu"])
    add_layer(cases, "LSTM", 0, 2, 5, 8)
    cases.check_against_other_stores()


def test_each_way_to_use_threads(cases):
    for kind, extra in variants():
        add_layer(cases, kind, 30, 1, 16, 80, direction="bidirectional", **extra)
        add_layer(cases, kind, 6, 20, 16, 72, **extra)
        add_layer(cases, kind, 3, 4, 8, 260, **extra)
    cases.check_against_other_stores()


def test_saturated_gates_and_nan(cases):
    x = cases.array([4, 3, 5])
    x[1, 0, 2], x[2, 1, 0], x[1, 2, 1] = np.nan, np.inf, -1e30
    for kind, extra in variants():
        add_layer(cases, kind, 4, 3, 5, 20, x=cases.input(x), **extra)
    cases.check_against_other_stores()


def test_a_length_beyond_the_input_is_an_error(cases):
    add_layer(cases, "GRU", 2, 2, 3, 4, lengths=[1, 3])
    assert "sequence_lens holds 3" in cases.run("--require", "aicore").stderr


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [({"clip": 1.0}, "clip"), ({"activations": ["Relu", "Tanh", "Tanh"]}, "default activations")],
)
def test_a_refusal_says_why(cases, attributes, reason):
    add_layer(cases, "LSTM", 2, 1, 3, 4, **attributes)
    (node,) = explain(cases.model())
    assert any(refusal["store"] == "aicore" and reason in refusal["reason"] for refusal in node["refusals"])
