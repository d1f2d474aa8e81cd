"""Tensors in a store's memory."""

import gc
import pickle

import ml_dtypes
import mortise
import numpy as np
import pytest
from harness import parse_model
from numpy.testing import assert_array_equal
from stateful import on_counting, on_fragile, summing

NEGATE = parse_model("g (float[n] x) => (float[n] y) { y = Neg(x) }")
X = np.float32([1, 2, 3, 4])
on_each_device = pytest.mark.parametrize(
    "store", [{}, {"format": "reversed"}, {"memory": "addressable"}, {"isolate": True}], ids=str
)


def placed(session, values, place="counting"):
    tensor = session.allocate(values.shape, values.dtype, place)
    tensor.copy_from(values)
    return tensor


@pytest.mark.parametrize("place", ["host", "counting"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.bool_, ml_dtypes.bfloat16, ml_dtypes.int4])
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 1)], ids=str)
def test_copies_in_every_direction(place, dtype, shape):
    session = mortise.Session(NEGATE, **on_counting())
    values = np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype)
    first, second = placed(session, values, place), session.allocate(shape, dtype, "counting")
    assert (first.shape, first.dtype, first.place) == (shape, dtype, place)
    first.copy_to(second)
    for array in (first.numpy(), np.asarray(second)):
        assert (array.dtype, array.shape, array.tolist()) == (dtype, shape, values.tolist())


def test_places_and_wrong_requests():
    session = mortise.Session(NEGATE, **on_counting())
    assert [session.allocate([1], "f", place).place for place in ("counting:heap", "aicpu")] == ["counting", "host"]
    for request, message in [
        (([1], "f", "gpu"), "no memory 'gpu'; it has host, counting"),
        (([1], "f", "counting:cache"), "no memory 'counting:cache'"),
        (([-1], "f", "counting"), "negative dimension"),
        (([1], object, "counting"), "only tensors of numbers"),
        (([1], "datetime64[s]", "counting"), "ONNX has no data type"),
    ]:
        with pytest.raises(mortise.InvalidArgumentError, match=message):
            session.allocate(*request)
    tensor = placed(session, X)
    for wrong in (X[:3].copy(), X.astype(np.int32), X.reshape(2, 2)):
        for copy in (tensor.copy_from, tensor.copy_to):
            with pytest.raises(mortise.InvalidArgumentError, match="cannot be copied to"):
                copy(wrong)
    with pytest.raises(mortise.InvalidArgumentError, match="no memory 'gpu'"):
        session.run([X], places="gpu")
    with pytest.raises(TypeError, match="places takes names"):
        session.run([X], out={"y": "counting"})
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(tensor)


@on_each_device
def test_from_one_run_to_the_next_nothing_is_copied(store, device_events):
    session = mortise.Session(summing(), **on_counting(**store))
    x, total, y = placed(session, X), placed(session, 0 * X), session.allocate([4], "f", "counting")
    device_events()
    history = []
    for _ in range(3):
        history.append(total := session.run([x, total], out={"y": y}, places={"next": "counting"})["next"])
    assert set(device_events()) <= {"allocate"}
    assert_array_equal([tensor.numpy() for tensor in [*history, y]], [X, 2 * X, 3 * X, -3 * X])


@pytest.mark.parametrize(
    ("memory", "copies"), [("", ["download", "download", "upload"]), ("shared", ["download"]), ("addressable", [])]
)
def test_between_sessions(memory, copies, device_events):
    first, second = (mortise.Session(NEGATE, **on_counting(memory=memory)) for _ in range(2))
    tensor = first.run([X], places="counting")["y"]
    device_events()
    assert_array_equal(second.run([tensor])["y"], X)
    assert memory == "addressable" or [event for event in device_events() if event != "allocate"] == copies
    mortise.Session(NEGATE).run([tensor], out={"y": tensor})
    assert_array_equal(tensor.numpy(), X)


@on_each_device
def test_a_tensor_outlives_its_session(store):
    session = mortise.Session(NEGATE, **on_counting(**store))
    tensors = [placed(session, -X), session.run([X], places="counting")["y"]]
    del session
    gc.collect()
    for tensor in tensors:
        assert_array_equal(mortise.Session(NEGATE).run([tensor])["y"], X)


@pytest.mark.parametrize("place", ["host", "counting"])
def test_any_output_can_be_placed(place):
    model = parse_model("""g (float[4] x)
                         => (float[4] same, float[2] fixed, int64[1, n] found, float[4] y, float[4] z) {
        same = Identity(x)
        fixed = Constant<value_floats = [5.0, 6.0]>()
        found = NonZero(x)
        y = Relu(x)
        z = Identity(y)
    }""")
    session = mortise.Session(model, **on_counting())
    x = placed(session, X)
    for _ in range(2):
        outputs = session.run([x], places=place).values()
        assert {tensor.place for tensor in outputs} == {place}
        for tensor, wanted in zip(outputs, [X, [5, 6], [[0, 1, 2, 3]], X, X], strict=True):
            assert_array_equal(tensor.numpy(), wanted)
            tensor.copy_from(np.zeros(tensor.shape, tensor.dtype))


def test_a_shape_may_come_from_a_tensor_on_the_device():
    model = parse_model("g (float[4] x, int64[2] shape) => (float[a, b] y) { t = Reshape(x, shape) y = Neg(t) }")
    session = mortise.Session(model, **on_counting())
    x, shape = placed(session, X), session.allocate([2], np.int64, "counting")
    for dims in ([2, 2], [4, 1]):
        shape.copy_from(dims)
        assert_array_equal(session.run([x, shape], places="counting")["y"].numpy(), -X.reshape(dims))


def test_strings_stay_in_host_memory():
    session = mortise.Session(parse_model("g (string[1] x) => (string[1] y) { y = Identity(x) }"), **on_counting())
    assert session.run([["a"]], places="host")["y"].tolist() == ["a"]
    with pytest.raises(mortise.InvalidArgumentError, match="'y' can be only in host memory"):
        session.run([["a"]], places="counting")


def test_a_state_can_be_set_from_one():
    session = mortise.Session(summing(), state="sum=next", **on_counting())
    session.state["sum"] = x = placed(session, X)
    assert_array_equal(session.run([x], places="counting")["y"].numpy(), -2 * X)
    assert_array_equal(x.numpy(), X)


@pytest.mark.parametrize("place", ["host", "counting"])
def test_dlpack_shares_memory_that_the_host_can_address(place):
    session = mortise.Session(NEGATE, **on_counting(memory="addressable"))
    tensor = placed(session, X, place)
    view = np.from_dlpack(tensor)
    tensor.numpy().fill(0)
    session.run([view], out={"y": tensor})
    assert mortise.run_op("Identity", placed(session, X.astype(ml_dtypes.bfloat16), place)).tolist() == X.tolist()
    del session, tensor
    gc.collect()
    assert_array_equal(view, -X)


def test_dlpack_refuses_other_memory():
    tensor = placed(mortise.Session(NEGATE, **on_counting()), X)
    with pytest.raises(BufferError, match=r"cannot address memory in 'counting'; numpy\(\) gives a copy"):
        np.from_dlpack(tensor)


@pytest.mark.parametrize("fall_back", [False, True])
def test_a_lost_store_takes_its_tensors(tmp_path, fall_back):
    session = mortise.Session(NEGATE, fall_back=fall_back, **on_fragile(tmp_path / "trigger"))
    lost = placed(session, X, "fragile")
    (tmp_path / "trigger").write_text("launch abort")
    for use in (lambda: session.run([lost]), lambda: session.run([X], out={"y": lost}), lost.numpy):
        with pytest.raises(mortise.StoreLostError):
            use()
    assert_array_equal(session.run([placed(session, X, "fragile")], places="fragile")["y"].numpy(), -X)
