"""Runs a model beside the counting store, a device that logs its copies."""

import re

from harness import plugin_dir, try_run


def run_counting(model, inputs, *flags, **options):
    """The run, which must succeed, and what the store did, as in "upload x" or "allocate"."""
    flags = [*plugin_dir("counting"), "--log-level", "info", *flags]
    for key, value in options.items():
        flags += ["--option", f"counting.{key}={value}"]
    result = try_run(model, inputs, *flags)
    assert result.status == 0, result.stderr
    return result, re.findall(r"\[counting\] (.*)", result.stderr)


def copies(events):
    return sorted(event for event in events if event != "allocate")
