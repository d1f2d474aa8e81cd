"""Outputs that a session carries to the inputs of its next run."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model
from numpy.testing import assert_allclose, assert_array_equal
from stateful import decoded, decoder, floats, lstm, on_counting, summing

CACHE = {"past.*": "present.*"}
SUM = {"sum": "next"}
X = np.float32([1, 2, 3, 4])
PLACEMENTS = {
    "default": {},
    "reference": {"exclude": "aicore"},
    "unoptimised": {"optimize": False},
    "isolated": {"isolate": "aicore"},
    "device": on_counting(),
}
in_each_placement = pytest.mark.parametrize("options", PLACEMENTS.values(), ids=PLACEMENTS)


def check_decoding(session, lengths, batch=1, **run):
    chunks = [floats(batch, 2, length, 4, seed=step) for step, length in enumerate(lengths)]
    for step, chunk in enumerate(chunks):
        assert_array_equal(session.run({"x": chunk}, **run)["y"], decoded(*chunks[: step + 1]))
    return chunks


def count_of(session, **run):
    """Runs summing(), and tells how many runs its state has seen."""
    return -session.run([X], **run)["y"][0]


@in_each_placement
def test_a_stream_in_chunks_gives_what_it_does_whole(options):
    session = mortise.Session(lstm(), state=["h=hn", "c=cn"], **options)
    for batch in (2, 3):
        stream, zeros = floats(9, batch, 3), np.zeros((1, batch, 5), np.float32)
        whole = mortise.Session(lstm(), **options).run([stream, zeros, zeros])
        chunks = [session.run([chunk])["y"] for chunk in np.split(stream, [1, 4, 5])]
        assert_allclose(np.concatenate(chunks), whole["y"], atol=1e-6)
        assert_allclose(session.state["c"], whole["cn"], atol=1e-6)
        session.reset_state()


@in_each_placement
@pytest.mark.parametrize("capacity", [None, 40])
def test_a_cache_that_grows(options, capacity):
    session = mortise.Session(decoder(), state=CACHE, state_capacity=capacity, **options)
    for batch, lengths in [(1, [5, *[1] * 20, 3, 1, 1]), (2, [1] * 6), (1, [2] * 5)]:
        keys = np.concatenate(check_decoding(session, lengths, batch), axis=2)
        assert_array_equal(session.state["past.key"], keys)
        assert_array_equal(session.state["past.value"], -keys)
        session.reset_state()


def test_the_description_has_the_state_apart(tmp_path):
    onnx.save(decoder(), tmp_path / "model.onnx")
    mortise.compile(tmp_path / "model.onnx", tmp_path / "model.mtm")
    session = mortise.Session(tmp_path / "model.onnx", state=CACHE)
    assert [port.name for port in session.inputs + session.outputs] == ["x", "y"]
    assert [port.name for port in session.desc.state_inputs] == list(session.state) == ["past.key", "past.value"]
    assert mortise.describe(tmp_path / "model.onnx", state=CACHE) == session.desc
    assert mortise.describe(tmp_path / "model.mtm", state=CACHE) == session.desc
    with pytest.raises(mortise.InvalidArgumentError, match=r"'past\.key' is carried as state"):
        session.run({"x": floats(1, 2, 1, 4), "past.key": floats(1, 2, 1, 4)})


@pytest.mark.parametrize("options", [{}, on_counting()], ids=["host", "device"])
def test_states_are_independent(options):
    session = mortise.Session(summing(), state=SUM, **options)
    first, second = session.new_state(), session.new_state()
    assert [count_of(session, state=state) for state in (first, None, first, second, session.state)] == [1, 1, 2, 1, 2]
    fork = first.copy()
    first.reset()
    assert [count_of(session, state=state) for state in (first, fork, second, None)] == [1, 3, 2, 3]
    with pytest.raises(mortise.InvalidArgumentError, match="belongs to another session"):
        mortise.Session(summing(), state=SUM).run([X], state=first)
    with pytest.raises(TypeError, match="wanted one from new_state"):
        session.run([X], state={"sum": X})


def test_threads_with_a_state_each():
    session = mortise.Session(decoder(), state=CACHE)

    def converse(prompt):
        check_decoding(session, [prompt, *[1] * 30], state=session.new_state())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(converse, range(1, 9)))


def test_threads_with_one_state_take_turns():
    session = mortise.Session(summing(), state=SUM)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: count_of(session), range(400))) == list(range(1, 401))


@pytest.mark.parametrize("options", [{}, on_counting(format="reversed")], ids=["host", "device"])
def test_getting_and_setting_copy(options):
    session = mortise.Session(summing(), state=SUM, **options)
    state, given = session.state, X * 10
    state["sum"] = given
    given.fill(0)
    assert_array_equal(session.run([X])["y"], -11 * X)
    saved = dict(state)
    state["sum"].fill(0)
    assert count_of(session) == 12
    assert_array_equal(saved["sum"], 11 * X)
    state.update(saved)
    assert count_of(session) == 12
    state["sum"] = [5, 0, 0, 0]
    assert count_of(session) == 6


def test_a_cache_can_be_rolled_back():
    session = mortise.Session(decoder(), state=CACHE, state_capacity=16)
    chunks = check_decoding(session, [3, 1, 1, 1, 1])
    for name in session.state:
        session.state[name] = session.state[name][:, :, :4]
    assert_array_equal(session.run([chunks[4]])["y"], decoded(*chunks[:2], chunks[4]))


def test_wrong_values_and_names():
    state = mortise.Session(summing(), state=SUM).state
    with pytest.raises(mortise.InvalidArgumentError, match="no value until it is set or a run has made one"):
        state["sum"]
    with pytest.raises(KeyError, match="no input 'next'; it has 'sum'"):
        state["next"] = X
    for wrong in (X[:3], X.astype(np.float64), None):
        with pytest.raises(mortise.InvalidArgumentError, match="input 'sum'"):
            state["sum"] = wrong


@pytest.mark.parametrize(
    "state",
    ["past.*=present.*", "pas*=presen*", {"past.*y": "present.*y", "past.v*": "present.v*"},
     ["past.value = present.value", "past.key=present.key"]],
    ids=str,
)  # fmt: skip
def test_ways_to_name_the_pairs(state):
    check_decoding(mortise.Session(decoder(), state=state), [2, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"state": "a"}, "wanted INPUT=OUTPUT"),
        ({"state": "=a2"}, "wanted INPUT=OUTPUT"),
        ({"state": {"a*": "a2"}}, r"one \* in both names or in neither"),
        ({"state": {"**": "**"}}, r"one \* in both names or in neither"),
        ({"state": {"a": 2}}, "the option 'state' is"),
        ({"state": {"z*": "z*"}}, r"no input 'z\*'; it has 'a', 'b'"),
        ({"state": {"a": "z"}}, "no output 'z'; it has 'a2'"),
        ({"state": ["a=a2", "a=a2"]}, "'a' is in another pair already"),
        ({"state": ["a=a2", "b=a2"]}, "'a2' is in another pair already"),
        ({"state": {"a": "size"}}, "cannot become input 'a'"),
        ({"state": {"a": "both"}}, "cannot become input 'a'"),
        ({"state": {"text": "text2"}}, "a state is a tensor of numbers"),
        ({"state_capacity": 8}, "state_capacity is given, but no state"),
        ({"state": "a=a2", "state_capacity": -1}, "a count of 0 or more"),
        ({"state": "a=a2", "dynamic_dims": [[1], [2]]}, "gears cannot have a state"),
    ],
    ids=str,
)
def test_wrong_options(options, message):
    model = parse_model("""g (float[2] a, float[2] b, string[n] text)
                           => (float[2] a2, int64[1] size, float[4] both, string[n] text2) {
        a2 = Add(a, b)
        size = Shape(text)
        both = Concat<axis = 0>(a, b)
        text2 = Identity(text)
    }""")
    with pytest.raises(mortise.InvalidArgumentError, match=message):
        mortise.Session(model, **options)


def test_a_session_without_the_option_says_so():
    session = mortise.Session(summing())
    other = mortise.Session(summing(), state=SUM).state
    for use in (
        lambda: session.state,
        session.new_state,
        session.reset_state,
        lambda: session.run([X, X], state=other),
    ):
        with pytest.raises(mortise.InvalidArgumentError, match="has no state"):
            use()


@pytest.mark.parametrize("size", [4, 20_000])
@pytest.mark.parametrize("options", [{}, on_counting()], ids=["host", "device"])
@pytest.mark.parametrize(
    ("nodes", "step"),
    [
        ("a2 = Identity(b) b2 = Add(a, x) y = Neg(a)", lambda x, a, b: (-a, b, a + x)),
        ("a2 = Identity(x) b2 = Identity(a) y = Identity(b)", lambda x, a, b: (b, x, a)),
        ("a2 = Add(a, x) b2 = Identity(a2) y = Identity(a2)", lambda x, a, b: (a + x, a + x, a + x)),
        ("a2 = Add(a, x) b2 = Identity(b) y = Identity(a)", lambda x, a, b: (a, a + x, b)),
        ("a2 = Add(a, x) b2 = Add(a, a2) y = Add(a, b)", lambda x, a, b: (a + b, a + x, 2 * a + x)),
    ],
    ids=["crossed", "delayed", "one value", "past as output", "past read late"],
)
def test_values_that_are_only_passed_on(nodes, step, options, size):
    inputs, outputs = (", ".join(f"float[{size}] {name}" for name in side) for side in ("xab", ["y", "a2", "b2"]))
    session = mortise.Session(
        parse_model(f"g ({inputs}) => ({outputs}) {{ {nodes} }}"), state=["a=a2", "b=b2"], **options
    )
    a = b = np.zeros(size, np.float32)
    found, wanted = [], []
    for seed in range(6):
        y, a, b = step(floats(size, seed=seed), a, b)
        wanted.append(y)
        found.append(session.run([x := floats(size, seed=seed)])["y"])
        x.fill(np.nan)
    assert_array_equal([*found, session.state["a"], session.state["b"]], [*wanted, a, b])


@pytest.mark.parametrize("options", [{}, {"format": "reversed"}, {"isolate": True}], ids=str)
def test_a_state_stays_on_its_device(options, device_events):
    session = mortise.Session(summing(), state=SUM, **on_counting(**options))
    assert [count_of(session) for _ in range(3)] == [1, 2, 3]
    device_events()
    assert [count_of(session) for _ in range(3)] == [4, 5, 6]
    assert device_events() == ["download"] * 3 + ["upload"] * 3


def test_a_state_follows_a_node_that_is_placed_again():
    model = parse_model("""g (float[4] x, float[n] other, float[4] sum) => (float[4] y, float[n] z, float[4] next) {
        next = Add(sum, x)
        y = Neg(next)
        z = Neg(other)
    }""")
    session = mortise.Session(model, state=SUM, **on_counting(format="reversed", refuse=5))
    for count, size in enumerate([3, 3, 5, 3, 5], 1):
        assert_array_equal(session.run([X, floats(size)])["y"], -count * X)
    assert session.statistics()["fallbacks"] == 1


@pytest.mark.parametrize("options", [{}, on_counting()], ids=["host", "device"])
def test_with_default_inputs(options):
    graph = """g (float[4] gain, float[4] sum, float[4] x) => (float[4] next, float[4] y) {
        scaled = Mul(x, gain)
        next = Add(sum, scaled)
        y = Neg(next)
    }"""
    session = mortise.Session(parse_model(graph, weights={"gain": np.ones(4, np.float32)}), state=SUM, **options)
    for state in (None, session.new_state()):
        feeds = [{}, {"gain": [10] * 4}, {}, {"gain": [100] * 4}]
        assert [session.run({"x": X, **fed}, state=state)["y"][0] for fed in feeds] == [-1, -11, -12, -112]
    assert_array_equal(session.state["sum"], 112 * X)


def test_a_default_input_that_is_fed_does_not_become_state():
    graph = """g (float[4] past_a, float[4] past_b) => (float[4] new_a, float[4] new_b) {
        new_a = Add(past_a, past_b)
        new_b = Neg(past_b)
    }"""
    session = mortise.Session(parse_model(graph, weights={"past_b": X}), state={"past_*": "new_*"})
    assert [session.run(feed)["new_b"][0] for feed in ({}, {"past_b": 5 * X}, {})] == [-1, -5, -1]
    assert_array_equal(session.state["past_a"], 7 * X)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda session: pickle.loads(pickle.dumps(session))])
def test_a_copy_of_a_session_goes_on_from_its_state(clone):
    session = mortise.Session(summing(), state=SUM)
    assert (count_of(clone(session)), count_of(session)) == (1, 1)
    other = clone(session)
    assert [count_of(each) for each in (other, other, session)] == [2, 3, 2]
    with pytest.raises(TypeError, match="belongs to its session"):
        pickle.dumps(session.state)


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("when_compiled", [{}, {"state": CACHE}], ids=str)
def test_compiled_files(tmp_path, strip, when_compiled):
    onnx.save(decoder(), tmp_path / "decoder.onnx")
    mortise.compile(tmp_path / "decoder.onnx", tmp_path / "decoder.mtm", strip=strip, **when_compiled)
    check_decoding(mortise.Session(tmp_path / "decoder.mtm", state=CACHE, state_capacity=16), [3, *[1] * 8])
    assert len(mortise.Session(tmp_path / "decoder.mtm").inputs) == 3


@pytest.mark.parametrize("options", [{}, on_counting()], ids=["host", "device"])
def test_a_stripped_file_of_fixed_shapes(tmp_path, options):
    onnx.save(summing(20_000), tmp_path / "sum.onnx")
    mortise.compile(tmp_path / "sum.onnx", tmp_path / "sum.mtm", strip=True, **options)
    session, x = mortise.Session(tmp_path / "sum.mtm", state=SUM, **options), floats(20_000)
    for count in range(1, 5):
        assert_array_equal(session.run([x])["y"], -count * x)


def test_it_can_be_explained_but_not_compared():
    session = mortise.Session(summing(), state=SUM)
    assert count_of(session) == 1
    assert len(session.explain()["nodes"]) == 2
    with pytest.raises(mortise.InvalidArgumentError, match="a session with a state cannot be compared"):
        session.compare({"x": X}, store="aicore")
    assert count_of(session) == 2
