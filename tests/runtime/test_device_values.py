"""A value stays on its device until the host or the caller reads it."""

import numpy as np
import pytest
from counting import copies, run_counting
from harness import parse_model

X, W = np.float32([1, 2, 3, 4]), np.float32([10, 20, 40, 80])
in_each_format = pytest.mark.parametrize("format", ["nd", "reversed"])


def loop(nodes, carried="float[4] a", results="float[4] a2", initial="x", outputs="y"):
    declared = ", ".join(f"float[] {name}" for name in outputs.split(", "))
    return parse_model(f"""g (int64 n, float[4] x, float[4] w) => ({declared}) {{
        {outputs} = Loop(n, "", {initial}) <body = step (int64 i, bool go, {carried}) => (bool again, {results}) {{
            again = Identity(go)
            {nodes}
        }}>
    }}""")


@in_each_format
@pytest.mark.parametrize("flags", [[], ["--no-optimize"], ["--isolate", "counting"]])
def test_a_loop_copies_nothing_between_its_iterations(format, flags):
    model = loop("a2 = Add(a, w)")
    _, few = run_counting(model, {"n": 3, "x": X, "w": W}, *flags, format=format)
    result, many = run_counting(model, {"n": 50, "x": X, "w": W}, *flags, format=format)
    assert result.outputs[0].tolist() == (X + 50 * W).tolist()
    assert copies(many) == ["download y", "upload a", "upload w"]
    assert many.count("allocate") == few.count("allocate")


@in_each_format
@pytest.mark.parametrize("passing", ["b2 = Identity(b) a2 = Add(a, b)", "b2 = Identity(b) a2 = Add(a, b2)"])
def test_a_value_that_is_only_passed_on_is_uploaded_once(format, passing):
    model = loop(passing, "float[4] a, float[4] b", "float[4] a2, float[4] b2", "x, w", "y, same")
    result, events = run_counting(model, {"n": 20, "x": X, "w": W}, format=format)
    assert [each.tolist() for each in result.outputs] == [(X + 20 * W).tolist(), W.tolist()]
    assert [event.split()[0] for event in copies(events)] == ["download", "upload", "upload"]


@in_each_format
def test_carried_values_that_change_places(format):
    model = loop(
        "a2 = Identity(b) b2 = Add(a, b)", "float[4] a, float[4] b", "float[4] a2, float[4] b2", "x, w", "y, z"
    )
    result, events = run_counting(model, {"n": 10, "x": X, "w": W}, format=format)
    assert [each.tolist() for each in result.outputs] == [(34 * X + 55 * W).tolist(), (55 * X + 89 * W).tolist()]
    assert len(copies(events)) == 4


@in_each_format
def test_only_what_is_stacked_comes_down_in_each_iteration(format):
    model = loop("a2 = Add(a, w) seen = Neg(a2)", results="float[4] a2, float[4] seen", outputs="y, history")
    result, events = run_counting(model, {"n": 5, "x": X, "w": W}, format=format)
    assert result.outputs[1].tolist() == [(-X - i * W).tolist() for i in range(1, 6)]
    assert copies(events) == ["download seen"] * 5 + ["download y", "upload a", "upload w"]


@in_each_format
@pytest.mark.parametrize("taken", [True, False])
def test_across_an_if(format, taken):
    model = parse_model("""g (bool c, float[4] x) => (float[4] y) {
        before = Neg(x)
        chosen = If(c) <then_branch = t () => (float[4] twice) { twice = Add(before, before) },
                        else_branch = e () => (float[4] same) { same = Identity(before) }>
        y = Neg(chosen)
    }""")
    result, events = run_counting(model, {"c": taken, "x": X}, format=format)
    assert result.outputs[0].tolist() == (X * (2 if taken else 1)).tolist()
    assert copies(events) == ["download y", "upload x"]


@in_each_format
def test_across_a_node_whose_shape_depends_on_data(format):
    model = parse_model("""g (float[4] x, float[4] w) => (int64[1, k] where, float[4] y) {
        kept = Neg(x)
        searched = Add(x, w)
        where = NonZero(searched)
        y = Add(kept, searched)
    }""")
    result, events = run_counting(model, {"x": X, "w": np.float32([0, -2, 5, -4])}, format=format)
    assert [each.tolist() for each in result.outputs] == [[[0, 2]], [0, -2, 5, -4]]
    assert copies(events) == ["download searched", "download y", "upload w", "upload x"]


def test_only_the_value_that_decides_a_shape_is_fetched():
    model = parse_model("""g (float[4] x, float[2] sizes) => (float[a, b] y) {
        data = Neg(x)
        shape = Cast<to = 7>(sizes)
        viewed = Reshape(data, shape)
        y = Neg(viewed)
    }""")
    result, events = run_counting(model, {"x": X, "sizes": np.float32([2, 2])})
    assert result.outputs[0].tolist() == [[1, 2], [3, 4]]
    assert copies(events) == ["download shape", "download y", "upload sizes", "upload x"]


@in_each_format
def test_the_states_of_a_scan(format):
    model = parse_model("""g (float[4] x, float[3, 4] rows) => (float[4] y) {
        y = Scan(x, rows) <num_scan_inputs = 1, body = step (float[4] sum, float[4] row) => (float[4] next) {
            next = Add(sum, row)
        }>
    }""")
    result, events = run_counting(model, {"x": X, "rows": np.stack([W] * 3)}, format=format)
    assert result.outputs[0].tolist() == (X + 3 * W).tolist()
    assert copies(events) == ["download y", *["upload row"] * 3, "upload sum"]


@in_each_format
def test_into_sequences_and_optionals(format):
    model = parse_model("""g (bool c, float[4] x) => (float[4] y) {
        negated = Neg(x)
        both = SequenceConstruct(negated, x)
        zero = Constant<value_int = 0>()
        first = SequenceAt(both, zero)
        twice = Add(first, first)
        maybe = If(c) <then_branch = t () => (optional(float[4]) some) { some = Optional(twice) },
                       else_branch = e () => (optional(float[4]) none) { none = Optional<type = float[4]>() }>
        there = OptionalGetElement(maybe)
        y = Neg(there)
    }""")
    result, _ = run_counting(model, {"c": True, "x": X}, format=format)
    assert result.outputs[0].tolist() == (2 * X).tolist()
