"""Sequences, which the host holds as lists that share their tensors."""

import random

import numpy as np
import onnx
import pytest
from harness import parse_model, stores_by_op
from library import MortiseError, Session
from onnx import helper


def random_program(rng):
    """Nodes that each derive a sequence from any earlier one, and Python's lists for the same."""
    lists, nodes, weights = [[0]], ["s0 = SequenceConstruct(t0)"], {}
    for step in range(1, 25):
        source = rng.choice([step - 1, step - 1, rng.randrange(step)])
        items = list(lists[source])
        inserts = not items or rng.random() < 0.6
        position = rng.choice([None, None, rng.randint(-len(items), len(items) - (not inserts))])
        operands = [f"s{source}", *([f"t{step % 5}"] if inserts else [])]
        if position is not None:
            weights[f"p{step}"] = np.int32(position) if step % 2 else np.int64(position)
            operands.append(f"p{step}")
        if inserts:
            items.insert(len(items) if position is None else position, step % 5)
        else:
            items.pop(-1 if position is None else position)
        nodes.append(f"s{step} = Sequence{'Insert' if inserts else 'Erase'}({', '.join(operands)})")
        lists.append(items)
    return nodes, weights, lists


@pytest.mark.parametrize("seed", range(30))
def test_changing_a_sequence_changes_none_that_it_came_from(seed):
    rng = random.Random(seed)
    nodes, weights, lists = random_program(rng)
    shown = sorted({len(lists) - 1, *rng.sample(range(len(lists)), 4)})
    inputs = ", ".join(f"float[n{i}] t{i}" for i in range(5))
    outputs = ", ".join(f"seq(float[]) s{i}" for i in shown)
    session = Session(parse_model(f"g ({inputs}) => ({outputs}) {{ {' '.join(nodes)} }}", weights=weights))
    tensors = [np.full(i, i, np.float32) for i in range(5)]
    for got, i in zip(session.run(*tensors), shown, strict=True):
        assert [each.tolist() for each in got] == [tensors[k].tolist() for k in lists[i]]


STACK = parse_model("""g (int64 n, seq(int64[]) start) => (seq(int64[]) end, int64[n] tops, int64 before) {
    end, tops = Loop(n, "", start) <body = step (int64 i, bool go, seq(int64[]) s)
                                          => (bool again, seq(int64[]) s2, int64 top) {
        again = Identity(go)
        once = SequenceInsert(s, i)
        twice = SequenceInsert(once, n)
        s2 = SequenceErase(twice)
        last = Constant<value_int = -1>()
        top = SequenceAt(s2, last)
    }>
    before = SequenceLength(start)
}""")


def test_a_stack_in_a_loop():
    end, tops, before = Session(STACK).run(np.array(4), [np.array(9)])
    assert [int(each) for each in end] == [9, 0, 1, 2, 3]
    assert (tops.tolist(), before) == ([0, 1, 2, 3], 1)


def test_a_long_queue():
    model = parse_model("""g (int64 n, seq(int64[]) start) => (seq(int64[]) end) <int64 front = {0}> {
        end = Loop(n, "", start) <body = step (int64 i, bool go, seq(int64[]) s) => (bool go, seq(int64[]) s2) {
            once = SequenceInsert(s, i)
            twice = SequenceInsert(once, i)
            s2 = SequenceErase(twice, front)
        }>
    }""")
    (end,) = Session(model).run(np.array(300), [np.array(-1)])
    assert [int(each) for each in end] == [-1, *sorted([*range(300)] * 2)][300:]


@pytest.mark.parametrize(("length", "store"), [(64, None), (65, "host")])
def test_steps_through_a_constant_sequence_are_folded_only_while_it_is_short(length, store):
    model = parse_model(
        "g (float[1] x) => (float[1] y) { s = SplitToSequence(w) last = SequenceAt(s, p) y = Add(x, last) }",
        weights={"w": np.arange(length, dtype=np.float32), "p": -1},
    )
    assert ("SequenceAt", store) in stores_by_op(model)
    assert Session(model).run(np.float32([1]))[0].tolist() == [length]


def test_the_host_runs_them_unless_a_store_is_asked_for():
    assert ("SequenceInsert", "host") in stores_by_op(STACK)
    assert ("SequenceInsert", "host_cpu") in stores_by_op(STACK, "--prefer", "host_cpu")


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("y = SequenceAt(s, p)", r"\(SequenceAt\): position 2 is outside a sequence of 2"),
        (
            "a = SequenceErase(s) b = SequenceErase(a) c = SequenceErase(b) y = SequenceAt(c, p)",
            "the sequence is empty",
        ),
    ],
)
def test_a_position_that_is_not_there(node, message):
    session = Session(parse_model(f"g (seq(float[]) s, int64 p) => (float[] y) {{ {node} }}"))
    with pytest.raises(MortiseError, match=message):
        session.run([np.zeros(1, np.float32)] * 2, np.array(2))


def test_an_output_outlives_the_sequence_that_it_was_in():
    model = parse_model("g (string[4] x, int64 p) => (string[] y) { s = SplitToSequence(x) y = SequenceAt(s, p) }")
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", onnx.TensorProto.STRING, None))
    assert Session(model).run(np.array(["a", "bc", "", "def"], object), np.array(1))[0].tolist() == ["bc"]
