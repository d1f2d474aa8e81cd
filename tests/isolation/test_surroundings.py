"""What the command inherits, and what is done to it from outside, is not taken for a fault of a store."""

import contextlib
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from files import input_flags
from fragile import CHAIN, fragile_run
from harness import ROOT, environment
from processes import NEW_PID_NAMESPACE, available, file_size_limit, finish, launch, start, wait_until

ISOLATED = ("--isolate", "fragile")


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 2], [1, 2], [0, 1, 2]], ids=str)
def test_closed_standard_streams(closed, tmp_path):
    args = (*fragile_run(tmp_path, ""), *input_flags(tmp_path, x=np.float32([1, 2])), *ISOLATED, "--log-level", "trace")
    done = launch(*args, preexec_fn=lambda: [os.close(number) for number in closed])
    assert np.load(tmp_path / "out/output_0.npy").tolist() == [-1, -2]
    # A summary that goes nowhere is a failure.
    assert done.returncode == (1 if 1 in closed else 0)


def test_a_crash_is_named_although_sigchld_was_ignored(tmp_path):
    done = launch(*fragile_run(tmp_path, "launch segfault"), *ISOLATED, preexec_fn=ignore_children)
    assert (done.returncode, "crashed with SIGSEGV" in done.stderr) == (4, True)


def test_a_failure_of_graphviz_is_seen_although_sigchld_was_ignored(tmp_path):
    args = ("explain", ROOT / "examples/digits/model.onnx", "--html", tmp_path / "page.html")
    done = launch(*args, env=environment(GRAPHVIZ_DOT="false"), preexec_fn=ignore_children)
    assert (done.returncode, "ended with status 1" in done.stderr) == (1, True)


@pytest.mark.parametrize("waiter", ["store", "probe", "check-plugin"])
def test_a_pause_is_not_a_hang(waiter, tmp_path):
    args = fragile_run(tmp_path, "launch pause" if waiter == "store" else "Initialize pause")
    if waiter == "check-plugin":
        library = args[args.index("--plugin-dir") + 1] / "libfragile.so"
        args = ("check-plugin", library, "--option", f"fragile.trigger={tmp_path}/trigger", "--timeout", 2)
    else:
        args = (*args, *(ISOLATED if waiter == "store" else ()), "--store-timeout", 2)
    process = start(*args, process_group=0, env=environment(XDG_CACHE_HOME=tmp_path))
    assert os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED
    time.sleep(2.1)
    os.killpg(process.pid, signal.SIGCONT)
    done = finish(process)
    assert "hung" not in done.stdout + done.stderr
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_pid_1_ends_on_a_signal(stop, tmp_path):
    prefix = available(*NEW_PID_NAMESPACE)
    args = (*fragile_run(tmp_path, "launch hang"), *ISOLATED)
    process = start(*args, prefix=prefix, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    wait_until(lambda: not (tmp_path / "trigger").exists())
    os.kill(child_of(process.pid), stop)
    assert finish(process).returncode == 128 + stop


def child_of(parent):
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if int(file.read_bytes().rpartition(b") ")[2].split()[1]) == parent:
                return int(file.parent.name)
    raise AssertionError(f"process {parent} has no child")


@pytest.mark.parametrize(("limit", "size"), [(0, 2), (1 << 20, 1 << 20)])
def test_shared_memory_beyond_the_file_size_limit_is_an_error(limit, size, tmp_path):
    args = fragile_run(tmp_path, "", CHAIN.replace("[2]", f"[{size}]"))
    done = launch(*args, *ISOLATED, preexec_fn=file_size_limit(limit))
    assert (done.returncode, f"(ulimit -f) is {limit} bytes" in done.stderr) == (1, True), done.stderr
