"""ONNX Runtime's sessions, with Mortise as their execution provider."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import mortise
import numpy as np
import onnxruntime
from harness import BUILD

NAME = "MortiseExecutionProvider"


def with_plugin(name, **options):
    return {"plugin_dirs": BUILD / "test_plugins" / name, "probe": False} | options


def session_options(fallback=False, severity=2, **options):
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = severity
    settings.add_session_config_entry("session.disable_cpu_ep_fallback", "0" if fallback else "1")
    mortise.add_to_onnxruntime(settings, **options)
    return settings


def open_session(model, settings=None, **options):
    """Unless `fallback` is given, it fails if ONNX Runtime's CPU provider gets any node."""
    settings = settings or session_options(**options)
    return onnxruntime.InferenceSession(model.SerializeToString(), settings, enable_fallback=0)


def assert_same(found, wanted):
    for ours, theirs in zip(found, wanted, strict=True):
        if isinstance(theirs, np.ndarray) and theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_equal(ours, theirs)


def check(model, *feeds, **options):
    """Holds the results to the CPU provider's. Counts the kernels of the last run: "ours", and the others by type."""
    plain = onnxruntime.SessionOptions()
    plain.log_severity_level = 4
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    judge = open_session(model, plain)
    with tempfile.TemporaryDirectory() as folder:
        settings = session_options(**options)
        settings.enable_profiling, settings.profile_file_prefix = True, f"{folder}/profile"
        session = open_session(model, settings)
        for feed in feeds:
            assert_same(session.run(None, feed), judge.run(None, feed))
        events = json.loads(Path(session.end_profiling()).read_text())
    start = max(event["ts"] for event in events if event["name"] == "model_run")
    kernels = [event["args"] for event in events if event["name"].endswith("_kernel_time") and event["ts"] >= start]
    return Counter("ours" if each["op_name"].startswith(NAME) else each["op_name"] for each in kernels)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)
