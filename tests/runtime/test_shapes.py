"""Shapes that change between runs, or that only a run can tell."""

import numpy as np
import pytest
from harness import parse_model, stores_by_op, try_run
from library import MortiseError, Session


def test_shapes_that_depend_on_data():
    model = parse_model("""g (float[n] x) => (float[1, m] picked, float[k] distinct) {
        shifted = Relu(x)
        where = NonZero(shifted)
        found = Gather(x, where)
        picked = Neg(found)
        distinct = Unique(shifted)
    }""")
    session = Session(model)
    for values in [[3, -1, 3, 2], [-1, -1, -1, -1], [5, 0, 0, 0], [], [3, -1, 3, 2]]:
        x = np.float32(values)
        picked, distinct = session.run(x)
        assert picked.tolist() == [(-x[x > 0]).tolist()]
        assert distinct.tolist() == np.unique(np.maximum(x, 0)).tolist()


@pytest.mark.parametrize("body", ["y = Reshape(x, shape)", "same = Abs(shape) y = Reshape(x, same)"])
def test_an_input_value_that_decides_a_shape(body):
    session = Session(parse_model(f"g (float[6] x, int64[2] shape) => (float[a, b] y) {{ {body} }}"))
    x = np.arange(6, dtype=np.float32)
    for shape in [[2, 3], [6, 1], [2, 3]]:
        assert session.run(x, np.int64(shape))[0].tolist() == x.reshape(shape).tolist()
    with pytest.raises(MortiseError, match=r"\(Reshape\)"):
        session.run(x, np.int64([4, 4]))
    assert session.run(x, np.int64([3, 2]))[0].shape == (3, 2)


def test_shape_arithmetic_launches_nothing_and_ends_no_segment():
    model = parse_model("""g (float[a, b] x) => (float[n] y, int64[1] size) {
        shape = Shape(x)
        size = ReduceProd(shape)
        flat = Reshape(x, size)
        y = Relu(flat)
    }""")
    result = try_run(model, {"x": np.ones((2, 3), np.float32)})
    assert result.outputs[1].tolist() == [6]
    assert result.report["stretches"] == 1
    assert sum(store["tasks"] for store in result.report["stores"]) == 1
    assert stores_by_op(model, "--input_shape", "x:2,3")[:2] == [("Shape", None), ("ReduceProd", None)]


def test_named_dimensions_that_disagree_are_named():
    model = parse_model("g (float[batch, 2] a, float[batch, 2] b) => (float[batch, 2] y) { y = Add(a, b) }")
    result = try_run(model, {"a": np.ones((2, 2), np.float32), "b": np.ones((3, 2), np.float32)})
    assert result.status == 2
    assert "dimension 'batch' is 2 in input 'a' but 3 in input 'b'" in result.stderr


def test_random_inputs_follow_named_dimensions():
    model = parse_model("g (float[n, 2] a, float[n, k] b) => (float[n, m] y) { y = Concat<axis = 1>(a, b) }")
    assert try_run(model, {"a": np.ones((5, 2), np.float32)}, "--random-inputs").outputs[0].shape == (5, 3)
