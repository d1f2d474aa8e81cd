"""Runs that would never end: the GIL, time limits, Ctrl-C and exit."""

import mortise
import onnx
import pytest
from harness import parse_model

COUNTER = parse_model("""g (int64 n) => (int64 total) {
  zero = Constant<value_int = 0>()
  total = Loop(n, "", zero) <body = step (int64 i, bool go, int64 sum) => (bool again, int64 next) {
    again = Identity(go)
    next = Add(sum, i)
  }>
}""")
FOREVER = 2**62
PRELUDE = f"""
        import os, signal, sys, threading, time
        import mortise
        session = mortise.Session(sys.argv[1])
        FOREVER = {FOREVER}

        def once_runs_reach(count, action):
            # This thread needs the GIL while a run is going on.
            def wait():
                while session.statistics()["runs"] < count:
                    time.sleep(0.001)
                action()
            threading.Thread(target=wait).start()

        def press_ctrl_c():
            os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.fixture
def with_counter(python, tmp_path):
    onnx.save(COUNTER, tmp_path / "counter.onnx")
    return lambda script: python(PRELUDE + script, tmp_path / "counter.onnx")


def test_a_time_limit():
    session = mortise.Session(COUNTER)
    with pytest.raises(mortise.TimeLimitError, match="50 ms"):
        session.run([FOREVER], time_limit=0.05)
    assert session.run([5], time_limit=600)["total"] == 10
    with pytest.raises(mortise.InvalidArgumentError, match="time limit is 0"):
        session.run([5], time_limit=0)


def test_terminate_stops_the_runs_of_every_thread_and_leaves_ctrl_c_working(with_counter):
    script = """
        stand_in, options = mortise.InferenceSession(sys.argv[1]), mortise.RunOptions()
        session, stopped = stand_in.session, threading.Event()
        stand_in.run_async(None, {"n": FOREVER}, lambda *told: "terminate" in told[2] and stopped.set(), None, options)
        once_runs_reach(2, lambda: setattr(options, "terminate", True))
        try:
            stand_in.run(None, {"n": FOREVER}, options)
        except mortise.ExecutionError as error:
            print("terminate" in str(error), stopped.wait(60))
        options.terminate = False
        once_runs_reach(3, press_ctrl_c)
        try:
            stand_in.run(None, {"n": FOREVER}, options)
        except KeyboardInterrupt:
            print(options.terminate, *stand_in.run(None, {"n": 5}, options))
    """
    assert with_counter(script).stdout == "True True\nFalse 10\n"


def test_ctrl_c_stops_a_run_even_after_the_handler_is_set_again(with_counter):
    script = """
        for count in (1, 2):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            once_runs_reach(count, press_ctrl_c)
            try:
                session.run([FOREVER])
            except KeyboardInterrupt:
                print("stopped")
        print(session.run([5])["total"])
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("stopped outside a run")"""
    assert with_counter(script).stdout.splitlines() == ["stopped", "stopped", "10", "stopped outside a run"]


def test_a_run_goes_on_if_the_handler_raises_nothing(with_counter):
    script = """
        import numpy as np
        n = np.array(FOREVER)
        signal.signal(signal.SIGINT, lambda *_: n.fill(5))
        once_runs_reach(1, press_ctrl_c)
        print(session.run([n])["total"])"""
    assert with_counter(script).stdout == "10\n"


def test_an_ignored_signal_stays_ignored(with_counter):
    script = """
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        session.run([5])
        signal.raise_signal(signal.SIGINT)
        print("alive")"""
    assert with_counter(script).stdout == "alive\n"


def test_python_exits_cleanly_while_daemon_threads_run(with_counter):
    script = """
        def keep_running(n):
            while True:
                session.run([n])
        for n in (5, 5, FOREVER):
            threading.Thread(target=keep_running, args=[n], daemon=True).start()
        once_runs_reach(100, lambda: print("leaving"))"""
    done = with_counter(script)
    assert (done.stdout, done.stderr) == ("leaving\n", "")


def test_a_handlers_exception_wins_over_the_runs_own(with_counter):
    script = """
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        once_runs_reach(1, lambda: os.kill(os.getpid(), signal.SIGTERM))
        try:
            session.run([FOREVER], time_limit=0.5)
        except mortise.TimeLimitError:
            time.sleep(60)
        sys.exit(1)
    """
    with_counter(script)


def test_signals_do_not_restart_the_time_limit(with_counter):
    script = """
        signal.signal(signal.SIGINT, lambda *_: None)

        def keep_pressing():
            while True:
                press_ctrl_c()
                time.sleep(0.01)

        threading.Thread(target=keep_pressing, daemon=True).start()
        try:
            session.run([FOREVER], time_limit=1)
        except mortise.TimeLimitError:
            os._exit(0)
        sys.exit(1)
    """
    with_counter(script)
