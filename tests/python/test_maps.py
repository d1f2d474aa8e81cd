"""Maps and sequences of maps, through Python."""

import mortise
import numpy as np
import onnx
import pytest


def model(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "ai.onnx.ml": 1]> {text}')


def zip_map(key, labels):
    return model(f"g (float[n, 2] x) => (seq(map({key}, float)) y) {{ y = ai.onnx.ml.ZipMap<{labels}>(x) }}")


ZIP_WORDS = zip_map("string", 'classlabels_strings=["no", "sí"]')
VECTORIZE = model("""g (map(string, float) x) => (float[1, 3] y) {
    y = ai.onnx.ml.DictVectorizer<string_vocabulary=["a", "b", "c"]>(x) }""")


@pytest.mark.parametrize("options", [{}, {"isolate": ["aicpu"]}, {"check_finite": True, "profile": True}])
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_a_sequence_of_maps_is_a_list_of_dicts(rows, options):
    x = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2)
    assert mortise.Session(ZIP_WORDS, **options).run([x])["y"] == [{"no": a, "sí": b} for a, b in x.tolist()]


@pytest.mark.parametrize("options", [{}, {"isolate": ["aicpu"]}])
def test_a_map_is_a_dict(options):
    session = mortise.Session(VECTORIZE, **options)
    assert session.run([{"c": 3, "a": np.float64(0.5), "unknown": 9}])["y"].tolist() == [[0.5, 0, 3]]
    assert session.run([{}])["y"].tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(("key", "keys"), [("int64", [7, -(2**62)]), ("string", ["", "ü"])])
@pytest.mark.parametrize(
    ("value", "values"),
    [("float", [0.5, -np.inf]), ("double", [0.1, 2]), ("int64", [2**62 + 1, 0]), ("string", ["abc", ""])],
)
def test_every_type_of_map_passes_through(key, keys, value, values):
    entries = dict(zip(keys, values, strict=True))
    for declared, given in ((f"map({key}, {value})", entries), (f"seq(map({key}, {value}))", [entries, {}])):
        assert mortise.Session(model(f"g ({declared} x) => ({declared} x) {{}}")).run([given])["x"] == given


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros(3, np.float32), r"is float32\[3\]; the model wants map\(string,float32\)"),
        ([{"a": 1}], r"is sequence of map\(string,float32\); the model wants map"),
        ("a", "of type str; wanted a dict"),
        ({1: 1.0}, "the keys of the map"),
        ({"a": "b"}, "the values of the map"),
        ({"a": [1, 2]}, "not all scalars"),
    ],
)
def test_what_is_no_such_map_is_named(given, message):
    with pytest.raises(mortise.InvalidArgumentError, match=message):
        mortise.Session(VECTORIZE).run([given])


def test_ports_describe_maps():
    (port,) = mortise.Session(ZIP_WORDS).outputs
    assert (port.key_dtype, port.dtype, port.is_sequence) == (object, np.float32, True)
    numbers = mortise.InferenceSession(zip_map("int64", "classlabels_int64s=[3, 4]"))
    assert numbers.get_outputs()[0].type == "seq(map(int64,tensor(float)))"
    assert mortise.InferenceSession(VECTORIZE).get_inputs()[0].type == "map(string,tensor(float))"


@pytest.mark.parametrize("strip", [False, True])
def test_a_compiled_file_gives_maps(tmp_path, strip):
    onnx.save(ZIP_WORDS, tmp_path / "model.onnx")
    mortise.compile(tmp_path / "model.onnx", tmp_path / "model.mtm", strip=strip)
    assert mortise.Session(tmp_path / "model.mtm").run([[[1, 2]]])["y"] == [{"no": 1, "sí": 2}]


def test_a_dump_has_them(tmp_path):
    dump = {"dump": {"dump_path": str(tmp_path), "dump_mode": "all", "dump_list": [{}]}}
    mortise.Session(ZIP_WORDS, dump=dump).run([[[1, 2]]])
    (file,) = (path for path in tmp_path.rglob("ZipMap*") if path.is_file())
    assert mortise.read_dump(file)["tensors"][-1]["max"] == 2
