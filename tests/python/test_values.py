"""What crosses between Python and a session, and that it is not copied."""

import gc
import json
import tracemalloc

import ml_dtypes
import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model
from onnx.helper import tensor_dtype_to_np_dtype


class Foreign:
    """A tensor of another library, which offers only DLPack."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class OldForeign(Foreign):
    def __dlpack__(self):
        return self.array.__dlpack__()


def session_of(graph, **options):
    return mortise.Session(parse_model(graph, opset=25), **options)


def identity(type_text):
    return session_of(f"g ({type_text} x) => ({type_text} y) {{ y = Identity(x) }}")


def read_only(array):
    array.flags.writeable = False
    return array


AFTER_OPSET_27 = {"FLOAT6E2M3", "FLOAT6E3M2"}


@pytest.mark.parametrize(
    "name", sorted(set(onnx.TensorProto.DataType.keys()) - {"UNDEFINED", "STRING"} - AFTER_OPSET_27)
)
def test_every_data_type_means_the_same_on_both_sides(name):
    dtype = tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name))
    x = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], np.float32)
    x = (x + 1 if name == "FLOAT8E8M0" else x).astype(dtype)
    session = identity(f"{name.lower()}[3, 3]")
    y = session.run([x.T])["y"]
    assert (session.inputs[0].dtype, y.dtype) == (dtype, dtype)
    np.testing.assert_array_equal(y, x.T)
    if "COMPLEX" not in name:
        np.testing.assert_array_equal(mortise.run_op("Cast", x, to=np.float32), x.astype(np.float32))


def test_narrow_integers_keep_their_sign():
    x = np.array([-8, -1, 7], ml_dtypes.int4)
    assert mortise.run_op("Cast", x, to=np.int32).tolist() == [-8, -1, 7]
    assert mortise.run_op("Cast", np.int32([-8, -1, 7]), to=ml_dtypes.int4).tolist() == [-8, -1, 7]


@pytest.mark.parametrize("make", [list, np.array, lambda texts: np.array([text.encode() for text in texts], object)])
def test_strings(make):
    y = identity("string[3]").run([make(["", "naïve", "a\0b"])])["y"]
    assert (y.dtype, y.tolist()) == (object, ["", "naïve", "a\0b"])


@pytest.mark.parametrize("items", [[], [np.int8(3), np.zeros((2, 0), np.int8), np.int8([[1, 2, 3]])]])
def test_sequences(items):
    y = identity("seq(int8[])").run([items])["y"]
    assert [(item.shape, item.tolist()) for item in y] == [(item.shape, item.tolist()) for item in items]


def test_optionals():
    session = identity("optional(float[2])")
    assert session.run({"x": None}) == session.run({}) == {"y": None}
    assert session.run({"x": np.float32([1, 2])})["y"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.astype(">f4"),
        lambda x: np.frombuffer(b"!" + x.tobytes(), np.float32, offset=1).reshape(x.shape),
        lambda x: x.view(type("Subclass", (np.ndarray,), {})),
        lambda x: x.tolist(),
        read_only,
        Foreign,
        OldForeign,
        lambda x: Foreign(read_only(x)),
        lambda x: Foreign(x[::-1].copy()[::-1]),
    ],
)
def test_any_layout_gives_the_same_answer(disguise):
    x = np.float32([[1, -2, 3], [-4, 5, -6]])
    y = session_of("g (float[2, 3] x) => (float[2, 3] y) { y = Neg(x) }").run({"x": disguise(x.copy())})["y"]
    np.testing.assert_array_equal(y, -x)


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
@pytest.mark.parametrize(("dtype", "type_text"), [(np.float32, "float"), (np.float16, "float16")])
def test_nothing_is_copied(wrap, dtype, type_text):
    # NumPy tells tracemalloc of its buffers, and the library does not.
    session = session_of(f"g ({type_text}[n] x) => ({type_text}[n] y) {{ y = Neg(x) }}")
    x = np.ones(1_000_000, dtype)
    tracemalloc.start()
    y = session.run({"x": wrap(x)})["y"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert not y.flags.owndata
    assert np.shares_memory(np.from_dlpack(y), y)


def test_outputs_belong_to_the_caller():
    graph = "g (float[2] x) => (float[2] x, float[1, 2] view, float[2] w, int64[1] size, float[2] y, float[2] y) {"
    graph += "view = Unsqueeze(x, zero) size = Shape(x) y = Add(x, w) }"
    session = mortise.Session(parse_model(graph, weights={"w": np.float32([3, 4]), "zero": [0]}))
    x = np.float32([1, 2])
    first, second = session.run([x]), session.run([x])
    for output in first.values():
        output[...] = 9
    third = session.run([x])
    x[:] = 0
    del session
    gc.collect()
    wanted = {"x": [1, 2], "view": [[1, 2]], "w": [3, 4], "size": [2], "y": [4, 6]}
    assert [{name: y.tolist() for name, y in outputs.items()} for outputs in (second, third)] == [wanted, wanted]


def test_scalars_and_empty_tensors():
    assert identity("float").run([2])["y"].shape == ()
    assert identity("float").run([np.float32(2)])["y"] == 2
    assert identity("int64[n, 3]").run([np.zeros((0, 3), np.int64)])["y"].shape == (0, 3)
    assert identity("string[n]").run([[]])["y"].shape == (0,)


@pytest.mark.parametrize(
    ("type_text", "value", "words"),
    [
        ("float[2]", np.zeros(2), "float64"),
        ("float[2]", np.zeros(3, np.float32), r"\[3\]"),
        ("float[2]", None, "None"),
        ("float[2]", ["1", "2"], "not all float32"),
        ("float[2]", [[1], [2, 3]], "inhomogeneous"),
        ("float[2]", np.zeros(2, "datetime64[s]"), "no data type like datetime64"),
        ("float[2]", Foreign(np.zeros(2, np.float32), device=2), "move it to the CPU"),
        ("int64[2]", [1, 2.5], "not all int64"),
        ("uint8[2]", [1, 256], "256"),
        ("string[2]", [1, 2], "it holds 1"),
        ("seq(float[])", np.zeros(2, np.float32), "wanted a list"),
        ("seq(float[])", [np.zeros(2)], "item 0 is float64"),
    ],
)
def test_a_wrong_input_is_named(type_text, value, words):
    with pytest.raises(mortise.InvalidArgumentError, match=f"input 'x'.*{words}"):
        identity(type_text).run({"x": value})


@pytest.mark.parametrize(("value", "words"), [(1e9, "too large for float16"), (np.complex64(1j), "not all float16")])
def test_a_number_that_a_float_cannot_hold(value, words):
    session = mortise.Session(parse_model("g (float16[1] x) => (float16[1] y) { y = Identity(x) }"))
    assert session.run([[np.inf]])["y"] == np.inf
    with pytest.raises(mortise.InvalidArgumentError, match=words):
        session.run([[value]])


def test_every_byte_of_a_string_is_kept():
    texts = [b"caf\xe9", "日本", "end\0", "\udcff"]
    wanted = ["caf\udce9", *texts[1:]]
    session = mortise.Session(parse_model("g (string[4] x) => (string[4] y) { y = Identity(x) }"))
    assert session.run([texts])["y"].tolist() == wanted
    assert mortise.run_op("Identity", texts).tolist() == wanted
    assert mortise.run_op("Identity", ["end\0"]).tolist() == ["end\0"]


def test_paths_need_not_be_utf8(tmp_path):
    folder = tmp_path / "caf\udce9"
    folder.mkdir()
    (folder / "m.onnx").write_bytes(parse_model("g (float x) => (float y) { y = Neg(x) }").SerializeToString())
    (folder / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(tmp_path / "dump")}}))
    mortise.compile(folder / "m.onnx", folder / "m.mtm")
    assert mortise.Session(folder / "m.mtm", dump=folder / "acl.json").run([1])["y"] == -1
