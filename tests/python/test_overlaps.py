"""Outputs that are written to the caller's memory, which may be an input's too. Each is right or refused."""

import itertools

import ml_dtypes
import mortise
import numpy as np
import pytest
from harness import parse_model
from numpy.testing import assert_array_equal
from stateful import decoder, floats, on_counting

SIZE = 64
# The nodes that make y and z of a and b, and what they mean.
GRAPHS = {
    "y = Add(a, b) z = Neg(b)": lambda a, b: (a + b, -b),
    "y = Neg(a) z = Add(a, y)": lambda a, b: (-a, 0 * a),
    "y = Add(a, a) z = Add(y, b)": lambda a, b: (2 * a, 2 * a + b),
    "y = Identity(b) z = Identity(a)": lambda a, b: (b, a),
    "y = Add(a, b) z = Identity(a)": lambda a, b: (a + b, a),
    "y = Add(a, b) z = Identity(y)": lambda a, b: (a + b, a + b),
    "y = Transpose(a) z = MatMul(a, b)": lambda a, b: (a.T, a @ b),
    "t = Transpose(a) y = Add(a, t) z = Relu(b)": lambda a, b: (a + a.T, np.maximum(b, 0)),
}


def session_of(nodes, **options):
    graph = f"g (float[8, 8] a, float[8, 8] b) => (float[8, 8] y, float[8, 8] z) {{ {nodes} }}"
    return mortise.Session(parse_model(graph), **options)


@pytest.mark.parametrize("nodes", GRAPHS)
@pytest.mark.parametrize(
    "options",
    [{}, {"exclude": "aicore"}, {"optimize": False}, {"isolate": "aicore"}, on_counting()],
    ids=["default", "reference", "unoptimised", "isolated", "device"],
)
def test_every_way_to_lay_four_arrays_over_one_buffer(nodes, options):
    session, start = session_of(nodes, **options), floats(3 * SIZE)
    for offsets in itertools.product([0, 5, SIZE, 2 * SIZE], repeat=4):
        memory = start.copy()
        a, b, y, z = (memory[offset : offset + SIZE].reshape(8, 8) for offset in offsets)
        wanted = start.copy()
        if abs(offsets[2] - offsets[3]) < SIZE:
            with pytest.raises(mortise.InvalidArgumentError, match=r"outputs '[yz]' and '[yz]' overlap"):
                session.run([a, b], out={"y": y, "z": z})
        else:
            for offset, result in zip(offsets[2:], GRAPHS[nodes](a, b), strict=True):
                wanted[offset : offset + SIZE] = result.ravel()
            session.run([a, b], out={"y": y, "z": z})
        assert np.array_equal(memory, wanted), offsets


@pytest.mark.parametrize("nodes", GRAPHS)
def test_a_new_output_has_the_value_from_before_an_input_was_overwritten(nodes):
    session = session_of(nodes)
    for output, position in itertools.product("yz", range(2)):
        inputs = [floats(8, 8, seed=seed) for seed in range(2)]
        wanted = np.array(GRAPHS[nodes](*inputs))
        results = session.run(inputs, out={output: inputs[position]})
        assert results[output] is inputs[position]
        assert_array_equal(list(results.values()), wanted)


@pytest.mark.parametrize("nodes", GRAPHS)
@pytest.mark.parametrize("store", [{}, {"format": "reversed"}, {"memory": "addressable"}], ids=str)
@pytest.mark.parametrize("is_foreign", [False, True])
def test_every_way_to_give_three_tensors_of_a_device(nodes, store, is_foreign):
    session = session_of(nodes, **on_counting(**store))
    owner = session_of(nodes, **on_counting(**store)) if is_foreign else session
    tensors = [owner.allocate([8, 8], np.float32, "counting") for _ in range(3)]
    start = floats(3, 8, 8)
    for a, b, y, z in itertools.product(range(3), repeat=4):
        for tensor, values in zip(tensors, start, strict=True):
            tensor.copy_from(values)
        wanted = start.copy()
        if y == z:
            with pytest.raises(mortise.InvalidArgumentError, match="outputs 'y' and 'z' overlap"):
                session.run([tensors[a], tensors[b]], out={"y": tensors[y], "z": tensors[z]})
        else:
            wanted[y], wanted[z] = GRAPHS[nodes](start[a], start[b])
            session.run([tensors[a], tensors[b]], out={"y": tensors[y], "z": tensors[z]})
        assert np.array_equal([tensor.numpy() for tensor in tensors], wanted), (a, b, y, z)


def test_an_output_that_is_an_input_of_the_graph():
    session = mortise.Session(parse_model("g (float[2] x) => (float[2] y, float[2] x) { y = Neg(x) }"))
    x, copy = np.float32([1, 2]), np.empty(2, np.float32)
    session.run([x], out={"y": x, "x": copy})
    assert (x.tolist(), copy.tolist()) == ([-1, -2], [1, 2])


def test_a_result_that_outgrows_its_input_is_refused_and_changes_nothing():
    key, value, x = floats(1, 2, 3, 4), floats(1, 2, 3, 4, seed=1), floats(1, 2, 1, 4)
    with pytest.raises(mortise.InvalidArgumentError, match=r"past the capacity of.*still serve as inputs"):
        mortise.Session(decoder()).run([x, key, value], out={"present.key": key, "y": x})
    assert_array_equal(key, floats(1, 2, 3, 4))
    assert_array_equal(x, floats(1, 2, 1, 4))


def test_a_cache_that_grows_within_one_buffer():
    model = parse_model("g (float[n] past, float[1] x) => (float[m] present) { present = Concat<axis = 0>(past, x) }")
    session, cache = mortise.Session(model), np.zeros(6, np.float32)
    for length in range(6):
        session.run([cache[:length], [length + 1]], out={"present": cache[: length + 1]})
    assert cache.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("options", [{}, {"exclude": "aicore"}], ids=["default", "reference"])
def test_a_failed_run_says_whether_it_wrote_to_an_input(options):
    model = parse_model(
        "g (float[4] x, int64 at) => (float[4] twice, float y) { twice = Add(x, x) y = Gather(twice, at) }"
    )
    x = np.ones(4, np.float32)
    with pytest.raises(mortise.ExecutionError, match=r"still serve as inputs|may be partly overwritten") as raised:
        mortise.Session(model, **options).run([x, 4], out={"twice": x})
    assert x.tolist() == [1] * 4 or "overwritten" in str(raised.value)


def test_targets_of_other_types_and_libraries():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    model = parse_model("g (float[2] x) => (bfloat16[2] y, float[2] z) { y = Cast<to = 16>(x) z = Neg(x) }")
    y, z = np.zeros(2, ml_dtypes.bfloat16), np.zeros(2, np.float32)
    mortise.Session(model).run([[1, 2]], out={"y": y, "z": Foreign(z)})
    assert (y.tolist(), z.tolist()) == ([1, 2], [-1, -2])
    z.flags.writeable = False
    with pytest.raises(mortise.InvalidArgumentError, match="output 'z': wanted a writable"):
        mortise.Session(model).run([[1, 2]], out={"z": Foreign(z)})


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ({"y": np.zeros((8, 8), np.float32).T}, "output 'y': wanted a writable, C-contiguous"),
        ({"y": np.zeros((8, 8), ">f4")}, "output 'y': wanted a writable, C-contiguous"),
        ({"y": np.frombuffer(bytes(256), np.float32).reshape(8, 8)}, "output 'y': wanted a writable"),
        ({"y": [0.0]}, "output 'y': it is of type list"),
        ({"y": np.zeros(SIZE, np.float32)}, r"output 'y' is float32\[64\]; wanted float32\[8, ?8\]"),
        ({"y": np.zeros((8, 8), np.int32)}, "output 'y' is int32"),
        ({"w": np.zeros((8, 8), np.float32)}, "no output 'w'; it has 'y', 'z'"),
    ],
    ids=["strided", "swapped", "read-only", "list", "shape", "type", "name"],
)
def test_wrong_targets(out, message):
    with pytest.raises(mortise.InvalidArgumentError, match=message):
        session_of("y = Neg(a) z = Neg(b)").run([floats(8, 8)] * 2, out=out)
