"""One plan serves a decoder's lengths where that can be proved, and the results never depend on whether it does."""

import logging

import mortise
import numpy as np
import pytest
from harness import parse_model

RANDOM = np.random.default_rng(0)
CONSTANTS = {
    "zero": [0],
    "one": [1],
    "two": [2],
    "minus": [-1],
    "nine": [9],
    "last": [2**63 - 1],
    "first": 0,
    "step": 1,
    "w": np.ones([4, 4], "f"),
}


def model_of(nodes, inputs="float[n, 4] x", outputs="y"):
    return parse_model(f"g ({inputs}) => ({outputs}) {{ {nodes} }}", weights=CONSTANTS)


def rows(count):
    return {"x": RANDOM.standard_normal([count, 4], np.float32)}


def plans_for(model, feeds, **options):
    """Runs them on one session, requires what a fresh session gives for each, and counts the plans."""
    session = mortise.Session(model, exclude="aicore", **options)
    for feed in feeds:
        expected = mortise.Session(model, exclude="aicore").run(feed)
        for name, got in session.run(feed).items():
            np.testing.assert_array_equal(got, expected[name], strict=True)
    return session.statistics()["plan_cache_misses"]


LENGTH = "shape = Shape(x) n = Gather(shape, first) size = Slice(shape, zero, one)"


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Neg(x)",
        "y = Concat<axis = 0>(x, x, w)",
        "y = Reshape(x, minus)",
        "y = ReduceSum(x, zero)",
        "t = Transpose(x) y = MatMul(w, t)",
        f"{LENGTH} f = Cast<to = 1>(n) y = Mul(x, f)",
        f"{LENGTH} f = Cast<to = 1>(n) root = Sqrt(f) y = Div(x, root)",
        f"{LENGTH} count = Range(first, n, step) column = Unsqueeze(count, one) f = Cast<to = 1>(column) y = Add(x, f)",
        f"{LENGTH} before = Sub(size, one) y = Slice(x, before, size)",
        f"{LENGTH} odd = Mod(size, two) f = Cast<to = 1>(odd) y = Mul(x, f)",
        f"{LENGTH} is_nine = Equal(size, nine) negated = Neg(x) y = Where(is_nine, x, negated)",
    ],
)
def test_linear_shapes_are_planned_once(nodes):
    assert plans_for(model_of(nodes), map(rows, [*range(3, 20), 5, 100])) == 2


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Transpose(x) y = MatMul(x, t)",
        "y = Slice(x, zero, minus, zero, two)",
        f"{LENGTH} half = Div(size, two) y = Slice(x, zero, half)",
        f"{LENGTH} odd = Mod(size, two) y = Slice(x, odd, size)",
        f"{LENGTH} is_nine = Equal(size, nine) end = Where(is_nine, one, size) y = Slice(x, zero, end)",
        f"{LENGTH} y = Identity(shape)",
    ],
)
def test_other_shapes_are_planned_at_each_length(nodes):
    assert plans_for(model_of(nodes), map(rows, range(3, 20))) == 17


@pytest.mark.parametrize("nodes", ["y = Slice(x, zero, nine)", "back = Neg(nine) y = Slice(x, back, last)"])
def test_a_window_that_fills_up_starts_another_range(nodes):
    model = model_of(f"doubled = Add(x, x) {nodes.replace('(x,', '(doubled,')}")
    assert plans_for(model, map(rows, range(3, 17))) <= 4


def test_a_position_that_is_given_as_data_is_a_length():
    model = model_of("y = Slice(x, zero, end)", "float[30, 4] x, int64[1] end")
    feeds = [{**rows(30), "end": np.int64([end])} for end in range(2, 30)]
    assert plans_for(model, feeds) == 2


def test_lengths_that_stop_agreeing_are_an_error_and_no_result():
    model = model_of("y = Add(x, z)", "float[n, 4] x, float[m, 4] z")
    session = mortise.Session(model, exclude="aicore")
    for count in (3, 4, 5):
        session.run({**rows(count), "z": rows(count)["x"]})
    with pytest.raises(mortise.InvalidArgumentError):
        session.run({**rows(6), "z": rows(5)["x"]})
    assert session.run({**rows(6), "z": rows(1)["x"]})["y"].shape == (6, 4)


def test_a_length_of_one_that_broadcasts_says_nothing_of_the_next():
    session = mortise.Session(model_of("y = Add(x, w)"), exclude="aicore")
    with pytest.raises(mortise.InvalidArgumentError):
        session.run(rows(0))
    assert session.run(rows(1))["y"].shape == (4, 4)
    for count in (2, 3):
        with pytest.raises(mortise.InvalidArgumentError):
            session.run(rows(count))


def test_sizes_that_grow_at_different_rates_give_right_results():
    model = model_of("y = Concat<axis = 0>(x, z)", "float[n, 4] x, float[m, 4] z")
    plans_for(model, ({**rows(count), "z": rows(2 * count)["x"]} for count in range(2, 12)))


def test_a_plan_is_replaced_when_its_capacity_is_outgrown():
    session = mortise.Session(model_of("y = Neg(x)", "float[n, 1048576] x"), exclude="aicore")
    for count in range(2, 24):
        assert session.run({"x": np.ones([count, 1 << 20], np.float32)})["y"][-1, -1] == -1
    assert 3 <= session.statistics()["plan_cache_misses"] <= 4


def test_the_log_says_why_each_length_is_planned(caplog):
    with caplog.at_level(logging.DEBUG, "mortise"):
        session = mortise.Session(model_of("t = Transpose(x) [square] y = MatMul(x, t)"), exclude="aicore", threads=3)
        for count in (3, 4, 5, 6):
            session.run(rows(count))
    (reason,) = (message for message in caplog.messages if "a plan of its own" in message)
    assert "'square'" in reason


@pytest.mark.parametrize("exclude", ["aicore", []])
@pytest.mark.parametrize(
    "nodes, expected",
    [
        ("t = Slice(x, two, last) row = Gather(w, first) y = Add(t, row)", lambda x: x[2:] + 1),
        ("y = Slice(x, nine, two, zero, minus)", lambda x: x[9:2:-1]),
    ],
)
def test_a_length_at_which_a_value_is_empty_has_its_own_plan(nodes, expected, exclude):
    session = mortise.Session(model_of(nodes), exclude=exclude)
    for feed in map(rows, [2, 3, 2, 3, 4, 3, 5, 6, 7, 2, 3, 1, 12]):
        np.testing.assert_array_equal(session.run(feed)["y"], expected(feed["x"]), strict=True)
