"""An engine in a process of its own, which runs only while it is asked something.

The engines' libraries cannot clash there, and threads that spin between runs take no core from the side being timed.
"""

import multiprocessing
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from zoo.cache import Tensors

from harness.engines import Engine, Peer

Result = TypeVar("Result")

_engine: Any = None  # In a worker.


def in_fresh_process(function: Callable[..., Result], *arguments: object) -> Result:
    with _new_process() as process:
        return process.submit(function, *arguments).result()


class Worker:
    def __init__(self, process: ProcessPoolExecutor, pid: int) -> None:
        self._process, self._pid = process, pid

    def ask(self, function: Callable[..., Result], *arguments: object) -> Result:
        """function(engine, *arguments)"""
        os.kill(self._pid, signal.SIGCONT)
        result: Result = self._process.submit(_call, function, *arguments).result()
        os.kill(self._pid, signal.SIGSTOP)
        return result


@contextmanager
def started(open_engine: Callable[[], object]) -> Iterator[Worker]:
    with _new_process() as process:
        pid = process.submit(_open, open_engine).result()
        try:
            yield Worker(process, pid)
        finally:
            os.kill(pid, signal.SIGCONT)


def outputs(engine: Engine, inputs: Tensors) -> Tensors:
    return engine.run(inputs)


def median_ms(engine: Peer, inputs: Tensors, warmup: int, runs: int) -> float:
    run = engine.bind(inputs)
    seconds = []
    for _ in range(warmup + runs):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[warmup:])


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _open(open_engine: Callable[[], object]) -> int:
    global _engine
    _engine = open_engine()
    return os.getpid()


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    return function(_engine, *arguments)
