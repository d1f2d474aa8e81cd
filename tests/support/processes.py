"""Starts the command in unusual surroundings: with limits, closed descriptors or namespaces of its own."""

import resource
import subprocess
import time

import pytest
from harness import BUILD, environment

NEW_PID_NAMESPACE = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")


def start(*args, prefix=(), **options):
    """`prefix` is a program that starts the command, and `options` are Popen's."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment()}
    return subprocess.Popen([*prefix, BUILD / "bin/mortise", *map(str, args)], **defaults | options)


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=120)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def launch(*args, **options):
    return finish(start(*args, **options))


def available(*prefix):
    """Returns the prefix, or skips the test if this machine does not allow it."""
    done = subprocess.run(["env", *prefix, "true"], capture_output=True, text=True)
    if done.returncode != 0:
        pytest.skip(f"cannot use {prefix[0]} here: {done.stderr.strip()}")
    return prefix


def file_size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
