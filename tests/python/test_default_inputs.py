"""Inputs to which the file gives a default."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model

X = np.float32([1, 2])


@pytest.fixture
def model():
    graph = """g (float[n] shift, float[m] x, float scale) => (float[m] y) {
        doubled = Add(scale, scale)
        scaled = Mul(x, doubled)
        y = Add(scaled, shift) }"""
    return parse_model(graph, weights={"shift": np.float32([10]), "scale": np.float32(2)})


@pytest.fixture
def path(model, tmp_path):
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_the_list_of_inputs_does_not_change(model):
    session = mortise.Session(model)
    assert session.run({"x": X, "scale": 1.0})["y"].tolist() == [12, 14]
    assert [port.name for port in session.inputs] == ["x"]
    assert [(port.name, port.shape) for port in session.desc.default_inputs] == [("shift", ("n",)), ("scale", ())]
    assert session.run([X])["y"].tolist() == [14, 18]
    with pytest.raises(mortise.InvalidArgumentError, match="2 inputs were given"):
        session.run([X, X])


def test_each_run_feeds_any_of_them(model):
    session = mortise.Session(model)
    for _ in range(2):
        assert session.run({"x": X, "shift": np.float32([100, 200])})["y"].tolist() == [104, 208]
        assert session.run({"x": X, "scale": np.float32(0.5)})["y"].tolist() == [11, 12]
        assert session.run({"x": X, "scale": 0, "shift": [7]})["y"].tolist() == [7, 7]
        assert session.run({"x": X})["y"].tolist() == [14, 18]
    assert session.statistics()["runs"] == 8
    assert session.statistics()["compilations"] == 3


def test_it_is_folded_for_those_who_do_not_feed_it(model):
    session = mortise.Session(model, profile=True, exclude=["aicore"])
    session.run({"x": X})
    assert sum(store["tasks"] for store in session.statistics()["stores"]) == 2


def test_a_wrong_value_is_named(model):
    session = mortise.Session(model)
    with pytest.raises(
        mortise.InvalidArgumentError, match=r"input 'scale' is float32\[2\]; the model wants float32\[\]"
    ):
        session.run({"x": X, "scale": X})
    with pytest.raises(mortise.InvalidArgumentError, match="input 'x' is not given"):
        session.run({"scale": 1.0})


def test_weights_that_old_files_had_to_list_are_no_inputs(model):
    model.ir_version = 3
    assert mortise.Session(model).desc.default_inputs == ()


def test_it_is_fed_from_the_file_that_the_session_holds(path):
    session = mortise.Session(path)
    copy = pickle.loads(pickle.dumps(session))
    path.unlink()
    assert session.run({"x": X, "scale": 1.0})["y"].tolist() == [12, 14]
    assert copy.run({"x": X, "scale": 1.0})["y"].tolist() == [12, 14]


def test_threads_feed_different_ones(model):
    session = mortise.Session(model)
    feeds = [({"scale": 1.0}, [12, 14]), ({"shift": [0]}, [4, 8]), ({}, [14, 18])] * 10
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda feed: session.run({"x": X} | feed[0])["y"].tolist(), feeds)
    assert list(results) == [expected for _, expected in feeds]


@pytest.mark.parametrize("options", [{}, {"input_shapes": "x:-1", "dynamic_batch_size": [2, 4]}])
def test_a_compiled_file_takes_it_unless_stripped(path, tmp_path, options):
    mortise.compile(path, tmp_path / "whole.mtm", **options)
    assert mortise.Session(tmp_path / "whole.mtm").run({"x": X, "scale": 1.0})["y"].tolist() == [12, 14]

    mortise.compile(path, tmp_path / "stripped.mtm", strip=True, **options)
    session = mortise.Session(tmp_path / "stripped.mtm")
    with pytest.raises(mortise.InvalidArgumentError, match=r"'scale' is compiled in .* originals were stripped"):
        session.run({"x": X, "scale": 1.0})
    assert session.run({"x": X})["y"].tolist() == [14, 18]


def test_onnxruntimes_names(path):
    session = mortise.InferenceSession(path)
    assert [each.name for each in session.get_overridable_initializers()] == ["shift", "scale"]
    assert session.run(["y"], {"x": X, "scale": np.array(1, np.float32)})[0].tolist() == [12, 14]


def test_compare_takes_it(model):
    report = mortise.Session(model).compare({"x": X, "scale": 1.0}, {"x": X}, store="aicore")
    assert {node["verdict"] for node in report["nodes"]} == {"passed"}
