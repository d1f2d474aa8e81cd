"""One run that is stuck in a store holds up no other for longer than that one allows."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import mortise
import numpy as np
import pytest
from harness import BUILD, parse_model

MODEL = parse_model("g (float[n] x) => (float[n] y) { y = Neg(x) }")
# The sizes at which the store waits for a file to go.
WHILE_PLANNING, WHILE_LAUNCHING = 13, 17


def negate(session, size, **options):
    assert session.run([np.ones(size, np.float32)], **options)["y"].tolist() == [-1] * size


@pytest.fixture
def open_session(tmp_path):
    options = {"plugin_dirs": BUILD / "test_plugins/counting", "store_options": {"counting.hold": tmp_path / "hold"}}
    return lambda model=MODEL, **more: mortise.Session(model, **options, **more)


@pytest.fixture
def stuck(tmp_path):
    """Keeps one run inside the store, and yields a way to make another that fails rather than hangs."""

    @contextmanager
    def hold(session, size):
        (tmp_path / "hold").touch()
        with ThreadPoolExecutor(2) as threads:
            first = threads.submit(negate, session, size)
            try:
                while not (tmp_path / "hold.reached").exists() and not first.done():
                    time.sleep(0.001)
                yield lambda *args, **options: threads.submit(negate, session, *args, **options).result(timeout=20)
                assert not first.done()
            finally:
                (tmp_path / "hold").unlink()
            first.result()

    return hold


def test_planning_holds_up_no_run_that_has_its_plan(open_session, stuck):
    session = open_session()
    negate(session, 3)
    with stuck(session, WHILE_PLANNING) as run:
        run(3)


def test_a_time_limit_holds_while_a_run_waits_to_plan(open_session, stuck):
    session = open_session()
    with stuck(session, WHILE_PLANNING) as run, pytest.raises(mortise.TimeLimitError):
        run(4, time_limit=0.05)
    negate(session, 4)


def test_a_time_limit_holds_while_a_run_waits_for_the_stores_memory(open_session, stuck):
    # The stuck run has the only buffer for `kept`, and the store cannot be asked for another until it has planned.
    model = parse_model(
        """g (float[n] x) => (float[n] y, float[1] after) {
            top = ReduceMax(x)
            kept = Neg(top)
            y = If(yes) <then_branch = t () => (float[n] a) { a = Neg(x) }, else_branch = e () => (float[n] x) {}>
            last = ReduceMax(y)
            after = Add(kept, last)
        }""",
        weights={"yes": True},
    )
    session = open_session(model)
    negate(session, 3)
    with stuck(session, WHILE_PLANNING) as run, pytest.raises(mortise.TimeLimitError):
        run(3, time_limit=0.05)


@pytest.mark.parametrize("gears", [{}, {"dynamic_batch_size": [3, WHILE_LAUNCHING]}])
def test_a_time_limit_holds_behind_an_isolated_store(open_session, stuck, gears):
    session = open_session(isolate="counting", **gears)
    with stuck(session, WHILE_LAUNCHING) as run, pytest.raises(mortise.TimeLimitError):
        run(3, time_limit=0.05)
    negate(session, 3)
