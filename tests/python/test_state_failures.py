"""A run that fails says what became of the state, and says it truly."""

import pickle

import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model
from numpy.testing import assert_array_equal
from stateful import decoded, decoder, floats, on_counting, on_fragile

SURVIVED, LOST = "the state is as it was before this run", "the state is lost, so reset it"
FOREVER = 2**62
SMALL, LARGE = 4, 20_000
FLIPPING = parse_model("""g (float[4] x, float[4] sign) => (float[4] next, float[4] y) {
    [first] next = Neg(sign)
    y = Mul(next, x)
}""")
ONES = np.ones(4, np.float32)


def failing(size, last="y = Gather(next, n)"):
    """After it has updated its state, it fails if `n` is out of range."""
    return parse_model(f"""g (float[{size}] x, int64 n, float[{size}] sum) => (float y, float[{size}] next) {{
        next = Add(sum, x)
        {last}
    }}""")


def looping(size):
    """It loops `n` times instead."""
    last = """most = ReduceMax<keepdims = 0>(next)
        y = Loop(n, "", most) <body = step (int64 i, bool go, float kept) => (bool again, float same) {
            again = Identity(go)
            same = Identity(kept)
        }>"""
    return failing(size, last)


@pytest.mark.parametrize("options", [{}, {"exclude": "aicore"}, on_counting()], ids=["default", "reference", "device"])
@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize(("model", "error"), [(failing, mortise.ExecutionError), (looping, mortise.TimeLimitError)])
def test_the_error_says_whether_the_state_survived(options, size, model, error):
    session, x = mortise.Session(model(size), state="sum=next", **options), np.ones(size, np.float32)
    assert [session.run([x, 0])["y"] for _ in range(3)] == [1, 2, 3]
    with pytest.raises(error) as raised:
        session.run([x, FOREVER], time_limit=0.05 if model is looping else None)
    assert str(raised.value).endswith(LOST if session.state.is_lost else SURVIVED)
    if not session.state.is_lost:
        assert_array_equal(session.state["sum"], 3 * x)
        assert session.run([x, 0])["y"] == 4
    assert size == LARGE or not session.state.is_lost


@pytest.mark.parametrize("restore", [mortise.State.reset, lambda state: state.update({"sum": np.zeros(LARGE, "f")})])
def test_a_lost_state_is_refused_until_it_is_restored(restore):
    session, x = mortise.Session(failing(LARGE), state="sum=next"), np.ones(LARGE, np.float32)
    other = session.new_state()
    for state in (None, None, other):
        session.run([x, 0], state=state)
    with pytest.raises(mortise.ExecutionError, match=f"out of range.*{LOST}"):
        session.run([x, LARGE])
    for use in (lambda: session.run([x, 0]), lambda: session.state["sum"], lambda: pickle.dumps(session)):
        with pytest.raises(mortise.ExecutionError, match="lost"):
            use()
    assert session.run([x, 0], state=other)["y"] == 2
    restore(session.state)
    assert not session.state.is_lost
    assert session.run([x, 0])["y"] == 1


def test_a_first_run_that_fails_fixes_no_shape():
    session = mortise.Session(decoder(), state="past.*=present.*", state_capacity=4)
    with pytest.raises(mortise.InvalidArgumentError, match=f"capacity of 4; {SURVIVED}"):
        session.run([floats(3, 2, 5, 4)])
    assert_array_equal(session.run([x := floats(1, 2, 4, 4)])["y"], decoded(x))


@pytest.mark.parametrize("options", [{}, {"exclude": "aicore"}], ids=["default", "reference"])
def test_past_the_capacity_the_state_goes_on(options):
    session, chunks = mortise.Session(decoder(), state="past.*=present.*", state_capacity=8, **options), []

    def feed(length, batch=1):
        chunk = floats(batch, 2, length, 4, seed=len(chunks))
        assert_array_equal(session.run([chunk])["y"], decoded(*chunks, chunk))
        chunks.append(chunk)

    for length in (3, 1, 1, 1):
        feed(length)
    with pytest.raises(
        mortise.InvalidArgumentError, match=f"grow to 9 along axis 2, past its capacity of 8; {SURVIVED}"
    ):
        feed(3)
    with pytest.raises(mortise.InvalidArgumentError, match=SURVIVED):
        feed(1, batch=2)
    feed(1)
    feed(1)
    for _ in range(2):
        with pytest.raises(mortise.InvalidArgumentError, match=f"past its capacity of 8; {SURVIVED}"):
            feed(1)
    assert_array_equal(session.state["past.key"], np.concatenate(chunks, axis=2))


def test_an_output_that_the_input_would_not_take():
    model = parse_model("g (float[n] x, float[2] last) => (float[2] y, float[n] next) { y = Neg(last) next = Neg(x) }")
    session = mortise.Session(model, state="last=next")
    session.run([[1, 2]])
    with pytest.raises(mortise.InvalidArgumentError, match=f"the next state does not fit.*{SURVIVED}"):
        session.run([[1]])
    with pytest.raises(mortise.InvalidArgumentError, match=f"past its capacity of 2.*{SURVIVED}"):
        session.run([[1, 2, 3]])
    assert session.run([[3, 4]])["y"].tolist() == [1, 2]


def test_ctrl_c_says_it_too_and_never_repeats_a_run_that_wrote_to_its_input(python, tmp_path):
    script = f"""
        import os, signal, sys, threading, time, mortise, numpy as np

        def interrupted(session, *arguments, **keywords):
            def press(runs):
                while session.statistics()["runs"] == runs:
                    time.sleep(0.001)
                os.kill(os.getpid(), signal.SIGINT)
            threading.Thread(target=press, args=[session.statistics()["runs"]]).start()
            try:
                session.run(*arguments, **keywords)
            except KeyboardInterrupt as interrupt:
                print(*interrupt.__notes__)
            except mortise.ExecutionError as error:
                print(error)

        x, total = np.ones((2, 4), np.float32)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupted(mortise.Session(sys.argv[1], state="sum=next"), [x, {FOREVER}])
        signal.signal(signal.SIGINT, lambda *_: None)
        interrupted(mortise.Session(sys.argv[1]), [x, {FOREVER}, total], out={{"next": total}})
    """
    onnx.save(looping(SMALL), tmp_path / "model.onnx")
    with_state, in_place = python(script, tmp_path / "model.onnx").stdout.splitlines()
    assert with_state == f"the run was cancelled; {SURVIVED}"
    assert in_place.startswith("the run was cancelled; the tensors that are both input and output")


@pytest.mark.parametrize("fall_back", [False, True])
def test_a_lost_store_takes_the_states_in_its_memory(tmp_path, fall_back):
    session = mortise.Session(FLIPPING, state="sign=next", fall_back=fall_back, **on_fragile(tmp_path / "trigger"))
    running, idle, on_host = states = [session.new_state() for _ in range(3)]
    for state in states:
        state["sign"] = ONES
    for state in (running, idle):
        assert_array_equal(session.run([ONES], state=state)["y"], -ONES)
    (tmp_path / "trigger").write_text("launch abort")
    for state in (running, idle):
        with pytest.raises(mortise.StoreLostError, match=LOST):
            session.run([ONES], state=state)
        assert state.is_lost
        state["sign"] = ONES
    for state in states:
        assert_array_equal(session.run([ONES], state=state)["y"], -ONES)
    assert_array_equal(on_host["sign"], -ONES)


@pytest.mark.parametrize("method", ["launch", "Wait"])
def test_a_state_in_host_memory_falls_back_with_its_run(tmp_path, method):
    session = mortise.Session(FLIPPING, state="sign=next", fall_back=True, **on_fragile(tmp_path / "trigger"))
    session.state["sign"] = ONES
    (tmp_path / "trigger").write_text(f"{method} abort")
    assert [session.run([ONES])["y"][0] for _ in range(3)] == [-1, 1, -1]
    assert session.statistics()["fallbacks"] == 1


@pytest.mark.parametrize("exclude", ["aicore", []])
def test_scattering_past_the_end_of_a_cache_leaves_it_usable(exclude):
    cache = "float[1, 2, 8, 1024]"
    model = parse_model(
        f"""g (float[1, 2, 1, 1024] x, int64[1] at, {cache} past) => (y, {cache} present) {{
            present = TensorScatter<axis = 2>(past, x, at)
            y = Attention(x, present, present)
        }}""",
        opset=24,
    )
    session = mortise.Session(model, state={"past": "present"}, exclude=exclude)
    for at in range(8):
        session.run([np.full([1, 2, 1, 1024], at, np.float32), [at]])
    with pytest.raises(mortise.ExecutionError, match=f"index 8.*{SURVIVED}"):
        session.run([np.zeros([1, 2, 1, 1024], np.float32), [8]])
    assert session.state["past"][0, 0, :, 0].tolist() == list(range(8))
