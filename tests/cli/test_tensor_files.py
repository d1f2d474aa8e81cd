import io

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import mortise, mortise_json
from onnx import helper


def through_identity(tmp_path, content, dtype, shape=None, suffix="npy"):
    element = (
        onnx.TensorProto.STRING if np.dtype(dtype).kind in "US" else helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    )
    ports = [[helper.make_tensor_value_info(name, element, shape)] for name in "xy"]
    # Identity does not take float6.
    is_float6 = element in (onnx.TensorProto.FLOAT6E2M3, onnx.TensorProto.FLOAT6E3M2)
    copy = (
        helper.make_node("Cast", ["x"], ["y"], to=element) if is_float6 else helper.make_node("Identity", ["x"], ["y"])
    )
    graph = helper.make_graph([copy], "g", *ports)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 28)]), tmp_path / "model.onnx")
    (tmp_path / f"x.{suffix}").write_bytes(content)
    done = mortise(
        "run", tmp_path / "model.onnx", "--input", f"x={tmp_path}/x.{suffix}", "--output-dir", tmp_path, "--json"
    )
    return done, None if done.returncode else np.load(tmp_path / "output_0.npy")


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


CUBE = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "array",
    [
        *(CUBE.astype(code) for code in ["?", "i1", "u2", ">i4", ">u8", "f2", ">f4", "f8", ">c8"]),
        np.asfortranarray(CUBE.astype(">f8")),
        np.array(2.5, np.float32),
        np.zeros((0, 3), np.float32),
        np.asfortranarray(np.array([["a", "日本語"], ["", "x y"]], ">U3")),
    ],
    ids=lambda array: f"{array.dtype.str}{array.shape}",
)
def test_arrays_as_numpy_saves_them(tmp_path, array):
    native = array.dtype.newbyteorder("=")
    done, result = through_identity(tmp_path, saved(array), native)
    assert done.returncode == 0, done.stderr
    assert (result.dtype, result.shape, result.tolist()) == (native, array.shape, array.tolist())


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version(tmp_path, version):
    assert through_identity(tmp_path, saved(CUBE, version), CUBE.dtype)[1].tolist() == CUBE.tolist()


BEYOND_NUMPY = [
    *("bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
    *("float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn", "int4", "uint4", "int2", "uint2"),
]


@pytest.mark.parametrize("name", BEYOND_NUMPY)
def test_types_that_numpy_saves_as_plain_bytes(tmp_path, name):
    dtype = getattr(ml_dtypes, name)
    limits = (ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo)(dtype)
    array = np.array([limits.min, 1, limits.max], dtype)
    assert through_identity(tmp_path, saved(array), dtype)[1].tobytes() == array.tobytes()
    own_output = (tmp_path / "output_0.npy").read_bytes()
    assert through_identity(tmp_path, own_output, dtype)[1].tobytes() == array.tobytes()


def test_a_view_of_int8_as_int4(tmp_path):
    array = np.int8([-8, -1, 7]).view(ml_dtypes.int4)
    assert through_identity(tmp_path, saved(array), array.dtype)[1].view(array.dtype).tolist() == [-8, -1, 7]


@pytest.mark.parametrize(
    ("held", "wanted", "message"),
    [
        *(("bfloat16", name, f"how bfloat16 is saved; wanted {name}") for name in ("float16", "int16", "uint16")),
        *(("float8_e4m3fn", name, f"are saved; wanted {name}") for name in ("int8", "uint8", "bool")),
        ("float8_e4m3fn", "bfloat16", "wanted bfloat16"),
        ("float8_e4m3fn", "float8_e5m2", "wanted float8e5m2"),
        ("float8_e4m3fn", "int4", "more than 4 bits"),
        ("int4", "uint2", "more than 2 bits"),
        *(("float8_e5m2", name, "float8e5m2[2]") for name in ("float8_e4m3fn", "float8_e5m2fnuz", "uint8", "int4")),
        ("float16", "bfloat16", "float16[2]"),
        ("V4", "float32", "'|V4'"),
    ],
)
def test_no_type_is_read_as_another_of_its_width(tmp_path, held, wanted, message):
    array = np.float32([1, 6]).view(held) if held == "V4" else np.array([1, 6], held)
    done, _ = through_identity(tmp_path, saved(array), wanted)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


NOT_UTF8 = [b"caf\xe9!", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"cut \xe6\x97", b"a\0\xff"]


@pytest.mark.parametrize("text", NOT_UTF8)
def test_strings_that_are_not_utf8_are_saved_as_bytes(tmp_path, text):
    texts = [text, "日本".encode(), b""]
    as_python_has_them = [item.decode(errors="surrogateescape") for item in texts]
    for array in (np.array(texts), np.array(as_python_has_them)):
        assert through_identity(tmp_path, saved(array), "S")[1].tolist() == texts


def test_a_code_point_that_is_no_character_is_refused(tmp_path):
    done, _ = through_identity(tmp_path, saved(np.array(["a", "\ud800"])), "U")
    assert (done.returncode, "string 1 holds the code point 55296" in done.stderr) == (2, True)


def test_only_pb_holds_every_string(tmp_path):
    texts = [*NOT_UTF8, b"end\0"]
    tensor = onnx.TensorProto(data_type=onnx.TensorProto.STRING, dims=[len(texts)], string_data=texts)
    done, _ = through_identity(tmp_path, tensor.SerializeToString(), "S", suffix="pb")
    assert (done.returncode, "string 6 ends in a zero byte" in done.stderr) == (2, True)
    flags = ("--input", tmp_path / "x.pb", "--output-dir", tmp_path, "--output-format", "pb")
    mortise_json("run", tmp_path / "model.onnx", *flags)
    assert onnx.load_tensor(tmp_path / "output_0.pb").string_data == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(CUBE)[:-1], "it has 191 bytes of data; int64[2,3,4] needs 192"),
        (saved(CUBE)[:30], "its header cannot be read"),
        (b"1,2,3\n", "not a .npy file"),
        (b"PK\x03\x04", ".npz archive"),
        (saved(np.array([None])), "pickled"),
        (saved(np.zeros(1, [("a", "i8")])), "records"),
        (saved(np.zeros(1, "M8[s]")), "'<M8[s]'"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    done, _ = through_identity(tmp_path, content, np.int64)
    assert done.returncode == 2
    assert "x.npy: " in done.stderr
    assert message in done.stderr


def test_raw_bytes_take_the_declared_shape(tmp_path):
    assert through_identity(tmp_path, CUBE.tobytes(), np.int64, ["n", 3, 4], "bin")[1].tolist() == CUBE.tolist()
    done, _ = through_identity(tmp_path, CUBE.tobytes(), np.int64, [5, 5], "bin")
    assert "192 bytes; int64[5,5] needs 200" in done.stderr
