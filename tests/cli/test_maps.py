"""Maps and default inputs, through the command."""

import json

import numpy as np
import onnx
import pytest
from harness import mortise, parse_model
from onnx import numpy_helper

ZIP = """g (float[n, 2] x) => (float[n, 2] same, seq(map(int64, float)) y) {
    same = Identity(x)
    y = ai.onnx.ml.ZipMap<classlabels_int64s=[4, 2]>(x) }"""
VECTORIZE = """g (map(string, float) x) => (float[1, 2] y) {
    y = ai.onnx.ml.DictVectorizer<string_vocabulary=["a", "é"]>(x) }"""


@pytest.fixture
def run(tmp_path):
    def run_graph(graph, *flags):
        onnx.save(parse_model(graph, domains=["ai.onnx.ml"]), tmp_path / "model.onnx")
        return mortise("run", "model.onnx", *flags, cwd=tmp_path)

    np.save(tmp_path / "x.npy", np.float32([[0.25, 0.75], [1, 0]]))
    return run_graph


def test_maps_are_shown_and_saved(run, tmp_path):
    done = run(ZIP, "--input", "x.npy", "--output-dir", ".")
    assert "sequence of 2 map(int64,float32)  {4:0.25 2:0.75} {4:1 2:0}" in done.stdout
    assert np.load(tmp_path / "output_0.npy").shape == (2, 2)
    saved = onnx.SequenceProto.FromString((tmp_path / "output_1.pb").read_bytes())
    assert numpy_helper.to_list(saved) == [{4: 0.25, 2: 0.75}, {4: 1, 2: 0}]
    assert run(ZIP, "--input", "x.npy", "--expect", "y=output_1.pb").returncode == 0
    assert (
        "use --output-format pb" in run(ZIP, "--input", "x.npy", "--output-dir", ".", "--output-format", "npy").stderr
    )


@pytest.mark.parametrize(
    ("expected", "detail"),
    [
        ([{"2": 0.75001, "4": 0.25}, {"4": 1, "2": 0}], "as expected"),
        ([{"2": 0.8, "4": 0.25}, {"4": 1, "2": 0}], "1 of 4 values differ"),
        ([{"3": 0.75, "4": 0.25}, {"4": 1, "2": 0}], "the maps have other keys"),
        ([{"2": 0.75, "4": 0.25}], "the maps have other keys"),
    ],
)
def test_maps_are_compared_by_key(run, tmp_path, expected, detail):
    (tmp_path / "y.json").write_text(json.dumps(expected))
    done = run(ZIP, "--input", "x.npy", "--expect", "y=y.json")
    assert detail in done.stdout
    assert done.returncode == (detail != "as expected")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("x.json", '\ufeff{\r\n"é": 2, "a": 0.5}\r\n'.encode()),
        ("x.pb", numpy_helper.from_dict({"é": np.array(2, "f"), "a": np.array(0.5, "f")}).SerializeToString()),
    ],
)
def test_a_map_is_read(run, tmp_path, file, content):
    (tmp_path / file).write_bytes(content)
    assert run(VECTORIZE, "--input", file, "--output-dir", ".").returncode == 0
    assert np.load(tmp_path / "output_0.npy").tolist() == [[0.5, 2]]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("m.json", b'{"a": "b"}', "key 'a': its value is of type string; wanted float32"),
        ("m.json", b'{"a": 1e39}', "float32 cannot hold"),
        ("m.json", b'{"a": 1', "it is not JSON"),
        ("m.json", b"3", "wanted an object"),
        ("m.json", b"[{}]", "is sequence of map(string,float32); the model wants map(string,float32)"),
        ("m.pb", numpy_helper.from_dict({1: np.array(2, "f")}).SerializeToString(), "a map has keys int64[1]"),
        ("m.pb", numpy_helper.from_array(np.float32([1])).SerializeToString(), "MapProto"),
        ("m.bin", b"abcd", "use .json or .pb"),
    ],
)
def test_what_is_no_such_map_is_named(run, tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content)
    done = run(VECTORIZE, "--input", file)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_an_input_with_a_default_is_fed_by_name_only(run, tmp_path):
    graph = "g (float t = {2.0}, float[n, 2] x) => (float[n, 2] y) { y = Mul(x, t) }"
    np.save(tmp_path / "t.npy", np.float32(4))
    for flags, first in (([], 0.5), (["--input", "t=t.npy"], 1)):
        for x in ("x.npy", "0=x.npy"):
            assert run(graph, "--input", x, *flags, "--output-dir", ".").returncode == 0
            assert np.load(tmp_path / "output_0.npy")[0, 0] == first
    assert "has no input '1'" in run(graph, "--input", "x.npy", "--input", "1=t.npy").stderr
    assert "has default  t" in mortise("inspect", tmp_path / "model.onnx").stdout


@pytest.mark.parametrize("samples", [["."], ["a", "b"]])
def test_a_data_set_feeds_an_input_with_a_default(tmp_path, samples):
    onnx.save(parse_model("g (float t = {2.0}, float[2] x) => (float[2] y) { y = Mul(x, t) }"), tmp_path / "m.onnx")
    for sample in samples:
        (tmp_path / "set" / sample).mkdir(parents=True)
        np.save(tmp_path / "set" / sample / "x.npy", np.float32([1, 2]))
    for t, status in [(np.float32(3), 0), (np.int32(3), 2)]:
        np.save(tmp_path / "set" / samples[-1] / "t.npy", t)
        done = mortise("compare", "m.onnx", "--store", "aicore", "--inputs", "set", cwd=tmp_path)
        assert (done.returncode, "input 't'" in done.stderr) == (status, status != 0), done.stderr


def test_a_data_set_of_maps(tmp_path):
    graph = VECTORIZE.replace("y = ai", "row = ai").replace("(x) }", "(x)  y = Relu(row) }")
    onnx.save(parse_model(graph, domains=["ai.onnx.ml"]), tmp_path / "m.onnx")
    (tmp_path / "set").mkdir()
    (tmp_path / "set/first.json").write_text('{"a": 1}')
    assert "No divergence" in mortise("compare", "m.onnx", "--store", "aicore", "--inputs", "set", cwd=tmp_path).stdout


def test_dumped_maps_are_converted(run, tmp_path):
    (tmp_path / "acl.json").write_text(json.dumps({"dump": {"dump_path": "dump", "dump_mode": "output"}}))
    assert run(ZIP, "--input", "x.npy", "--dump", "acl.json").returncode == 0
    assert mortise("dump", "dump", "--output-dir", "arrays", cwd=tmp_path).returncode == 0
    (file,) = tmp_path.glob("arrays/ZipMap*.pb")
    assert numpy_helper.to_list(onnx.SequenceProto.FromString(file.read_bytes())) == [{4: 0.25, 2: 0.75}, {4: 1, 2: 0}]
