"""The library in a program that has closed its standard streams, collects its own children or limits its files."""

import subprocess
import sys

import numpy as np
import pytest
from files import save_model
from harness import BUILD, environment
from processes import NEW_PID_NAMESPACE, available

SIZE = 4096


@pytest.fixture
def model(tmp_path):
    graph = f"g (float[n,{SIZE}] x) => (float[n,{SIZE}] y) {{ t = Mul(x, w) y = Relu(t) }}"
    return save_model(tmp_path / "m.onnx", graph, weights={"w": np.full((1, SIZE), 2, np.float32)})


CLOSED_STREAMS = """
import contextlib, os, pathlib, sys, threading
import mortise, numpy as np

model, closed = pathlib.Path(sys.argv[1]), [int(number) for number in sys.argv[2]]
x = np.ones((1, 4096), np.float32)
mortise.compile(model, model.with_name("quiet.mtm"))
sys.stderr = open(os.dup(2), "w")
for number in closed:
    os.close(number)

def log():
    while not is_done:
        for number in closed:
            with contextlib.suppress(OSError):
                landed.append(os.write(number, b"a line for the log"))

is_done, landed = False, []
logger = threading.Thread(target=log)
logger.start()
try:
    session = mortise.Session(model, isolate="aicore")
    mortise.compile(model, model.with_name("noisy.mtm"))
    assert (session.run([x])["y"] == 2).all()
finally:
    is_done = True
    logger.join()
assert not landed
assert not [number for number in closed if os.path.lexists(f"/proc/self/fd/{number}")]
assert model.with_name("noisy.mtm").read_bytes() == model.with_name("quiet.mtm").read_bytes()
"""


@pytest.mark.parametrize("closed", ["0", "1", "2", "12", "012"])
def test_closed_standard_streams_stay_closed(python, model, closed):
    python(CLOSED_STREAMS, model, closed)


REUSED_PROCESS_ID = """
import contextlib, os, pathlib, signal, subprocess, sys
import mortise, numpy as np

model, collector, next_step = sys.argv[1:]
if collector == "kernel":
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
session = mortise.Session(model, isolate="aicore")
(worker,) = [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]
os.kill(worker, signal.SIGKILL)
with contextlib.suppress(ChildProcessError):
    os.waitpid(worker, 0)

# The kernel may take a moment to free the id.
for attempt in range(1000):
    pathlib.Path("/proc/sys/kernel/ns_last_pid").write_text(str(worker - 1))
    bystander = subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    if bystander.pid == worker:
        break
    bystander.communicate()
assert bystander.pid == worker

if next_step == "run":
    x = np.ones((1, 4096), np.float32)
    with contextlib.suppress(mortise.StoreLostError):
        session.run([x])
    assert (session.run([x])["y"] == 2).all()
del session
assert bystander.communicate(b"alive")[0] == b"alive"
"""


@pytest.mark.parametrize("next_step", ["release", "run"])
@pytest.mark.parametrize("collector", ["kernel", "program"])
def test_whoever_gets_the_id_of_a_dead_worker_is_left_alone(model, collector, next_step):
    prefix = available(*NEW_PID_NAMESPACE)
    available(*prefix, "sh", "-c", "echo 9 > /proc/sys/kernel/ns_last_pid")
    command = [*prefix, sys.executable, "-c", REUSED_PROCESS_ID, model, collector, next_step]
    env = environment(PYTHONPATH=BUILD / "python")
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
    assert done.returncode == 0, done.stderr


def test_the_file_size_limit_raises_no_signal(python, model):
    script = """
        import resource, signal, sys
        import mortise, numpy as np, pytest

        model = sys.argv[1]
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
        x = np.ones((1, 4096), np.float32)
        for action in (
            lambda: mortise.compile(model, model + ".mtm"),
            lambda: mortise.Session(model, dump={"dump": {"dump_path": model + ".dump"}}).run([x]),
            lambda: mortise.Session(model, isolate="aicore").run([x]),
        ):
            with pytest.raises(mortise.Error, match="ulimit -f"):
                action()
        assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
    """
    python(script, model)


def test_freed_shared_memory_does_not_count_against_the_file_size_limit(python, tmp_path):
    graph = "g (float[n,4096] x) => (int64[2,?] y) { a = Cos(x) b = NonZero(a) y = Add(b, b) }"
    script = """
        import resource, sys
        import mortise, numpy as np

        # About 15 MiB are in use at a time, and over 60 MiB are allocated in all.
        resource.setrlimit(resource.RLIMIT_FSIZE, (32 << 20, 32 << 20))
        session = mortise.Session(sys.argv[1], isolate="aicpu", prefer="aicpu")
        for rows in range(1, 100):
            x = np.ones((rows, 4096), np.float32)
            assert np.array_equal(session.run([x])["y"], 2 * np.array(x.nonzero()))
    """
    python(script, save_model(tmp_path / "m.onnx", graph))
