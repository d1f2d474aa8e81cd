"""The threads of InferenceSession.run_async."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._log import logger

if TYPE_CHECKING:
    from concurrent.futures import Executor

Callback = Callable[[list[Any], Any, str], object]


@functools.cache
def _executor() -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    # More runs at once than there are CPUs would only take more memory. The second thread serves a callback that waits.
    return ThreadPoolExecutor(max(len(os.sched_getaffinity(0)), 2), "mortise-run")


# A forked child has none of its parent's threads.
os.register_at_fork(after_in_child=_executor.cache_clear)


def _run_and_report(run: Callable[[], list[Any]], callback: Callback, user_data: object) -> None:
    try:
        outputs, message = run(), ""
    except Exception as error:
        outputs, message = [], str(error) or type(error).__name__
    try:
        callback(outputs, user_data, message)
    except Exception:
        logger.exception("the callback of run_async has failed")


def start(run: Callable[[], list[Any]], callback: Callback, user_data: object) -> None:
    _executor().submit(_run_and_report, run, callback, user_data)
