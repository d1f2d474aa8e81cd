import itertools
import json
import os

import onnx
import pytest
from browser import PROGRAMS, Browser, find_browser
from harness import mortise, parse_model, plugin_dir


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = find_browser()
    if program is None:
        reason = f"there is no {' or '.join(PROGRAMS)} on PATH"
        (pytest.fail if "CI" in os.environ else pytest.skip)(reason)
    tab = Browser(program, tmp_path_factory.mktemp("browser"))
    yield tab
    tab.close()


@pytest.fixture
def save(tmp_path):
    """Writes a model, or a graph in ONNX's text syntax, and returns its path."""
    numbers = itertools.count()

    def write(model, **more):
        path = tmp_path / f"model_{next(numbers)}.onnx"
        onnx.save(parse_model(model, **more) if isinstance(model, str) else model, path)
        return path

    return write


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of a model. It must neither log an error nor ask for anything else."""
    path = tmp_path / "page.html"

    def open_page(model, *flags):
        done = mortise("explain", model, "--html", path, *flags, env={"PATH": ""})
        assert done.returncode == 0, done.stderr
        browser.open(path)
        return browser

    yield open_page
    assert browser.complaints == []
    assert browser.requests == [path.as_uri()]


@pytest.fixture
def mixed(save):
    """A model and flags with which the store `npu` takes and fuses two nodes, refuses one and lacks two."""
    model = save("""
        g (float[8,16] x, float[16,32] w, double[8,32] d) => (float[8,32] y, double[8,32] e) {
            [product] p = Gemm(x, w)
            [first] a = Relu(p)
            [second] b = Relu(a)
            [wave] y = Tan(b)
            [wide] e = Relu(d)
        }""")
    return model, *plugin_dir("npu"), "--prefer", "npu", "--precision", "fp16"


@pytest.fixture
def trace(tmp_path):
    """Two runs of `mixed`, in which the Tan is slow."""
    tasks = [("aicore", ["product"], 10), ("npu", ["first", "second"], 20), ("aicpu", ["wave"], 65)]
    tasks += [("aicpu", ["wide"], 5)]
    events = [{"ph": "M", "name": "thread_name"}, {"ph": "X", "cat": "compile", "name": "place", "dur": 9000}]
    events.append({"ph": "X", "cat": "copy", "dur": 7, "args": {"store": "npu", "nodes": ["first"]}})
    for store, nodes, duration in tasks * 2:
        events.append({"ph": "X", "cat": "task", "ts": 0, "dur": duration, "args": {"store": store, "nodes": nodes}})
    path = tmp_path / "trace.json"
    path.write_text(json.dumps({"traceEvents": events}))
    return path
