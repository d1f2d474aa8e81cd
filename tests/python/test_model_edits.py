"""What a file says about itself, and the options that change it as it is read. tests/peers has more."""

import pickle

import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model

X = np.float32([1, 2])


@pytest.fixture
def path(tmp_path):
    model = parse_model("g (float[n] x) => (float[m] y) { y = Add(x, w) }", weights={"w": np.float32([10])})
    onnx.helper.set_model_props(model, {"labels": "é\nb"})
    model.model_version, model.producer_version = 0, "2.1"
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="data", size_threshold=0)
    return tmp_path / "model.onnx"


def test_a_compiled_file_keeps_the_metadata_and_the_edits(path):
    compiled = path.with_suffix(".mtm")
    mortise.compile(path, compiled, strip=True, dim_sizes={"n": 2}, initializers={"w": X})
    desc = mortise.describe(compiled)
    assert desc.metadata == mortise.Metadata(
        graph_name="g", version=0, producer_version="2.1", properties={"labels": "é\nb"}
    )
    assert (desc.outputs[0].shape, desc.outputs[0].declared_shape) == ((2,), ("m",))
    assert mortise.Session(compiled).run([X])["y"].tolist() == [2, 4]
    with pytest.raises(mortise.InvalidArgumentError, match="'dim_sizes' is given, which applies only to an ONNX"):
        mortise.Session(compiled, dim_sizes={"n": 2})


def test_bytes_find_their_data_in_a_folder_or_among_the_initializers(path):
    assert mortise.Session(path.read_bytes(), data_folder=path.parent).run([X])["y"].tolist() == [11, 12]
    (path.parent / "data").unlink()
    session = pickle.loads(pickle.dumps(mortise.Session(path.read_bytes(), initializers={"w": X})))
    assert session.run([X])["y"].tolist() == [2, 4]


def test_data_stays_inside_its_folder(path):
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../data"
    (inner := path.parent / "inner").mkdir()
    with pytest.raises(mortise.InvalidArgumentError, match="outside the model's folder"):
        mortise.Session(model, data_folder=inner)


def test_a_seed_repeats_a_session_and_gives_each_node_its_own_numbers():
    graph = """g (float[64] x, float ratio, bool training) => (float[64] a, float[64] b, float[64] c) {
        a = RandomUniformLike(x)
        b = RandomUniformLike(x)
        c = Dropout(x, ratio, training)
    }"""

    def draws(seed):
        return np.stack([*mortise.Session(parse_model(graph), seed=seed).run([np.ones(64, "f"), 0.5, True]).values()])

    first = draws(1)
    np.testing.assert_array_equal(first, draws(1))
    assert (first != draws(2)).any(axis=1).all()
    assert (first[0] != first[1]).any()


def test_an_optimized_model_is_a_copy_that_loads_or_is_refused(path):
    options = mortise.SessionOptions(optimized_model_filepath=str(beside := path.with_name("optimized.onnx")))
    mortise.InferenceSession(path, options)
    assert mortise.Session(beside).run([X])["y"].tolist() == [11, 12]
    (elsewhere := path.parent / "elsewhere").mkdir()
    for name, reason in [("model.onnx", "external data is not in that folder"), ("model.ort", "that format")]:
        options.optimized_model_filepath = str(elsewhere / name)
        with pytest.raises(mortise.UnsupportedError, match=f"optimized_model_filepath.*{reason}"):
            mortise.InferenceSession(path, options)
    assert not list(elsewhere.iterdir())
