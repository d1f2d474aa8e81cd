"""Operands that GraphEngine's format has no type for lose nothing, and its tools still read the file."""

import json
from pathlib import Path

import dumps
import numpy as np
import onnx
import pytest
from files import save_model, succeed
from harness import mortise, mortise_json, parse_model, run
from onnx import TensorProto, helper, numpy_helper

RELEASE_1_0 = Path(__file__).parent / "release_1_0"
WORDS = np.array([["", "größe"], ["a b", "z"]], object)
NUMBERS = np.float32([[1, 0, 1], [1, 1, 0], [0, 1, 1]])


def dump_run(folder, model, **inputs):
    """Runs the model, and gives the folder of its dumps."""
    (folder / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(folder / "dump"), "dump_mode": "all"}}))
    run(model, inputs, "--dump", folder / "acl.json")
    for file in (folder / "dump").rglob("*.*"):
        dumps.read(file)
    return folder / "dump"


def converted(file, folder):
    return mortise_json("dump", file, "--output-dir", folder / "arrays")["files"][0]["tensors"]


def test_an_absent_operand_keeps_its_position(tmp_path):
    model = parse_model('g (float[3,3] x, float high) => (float[3,3] y) { y = Clip(x, "", high) }')
    (file,) = dump_run(tmp_path, model, x=NUMBERS, high=np.float32(0.5)).rglob("Clip.*")
    assert [array.size for array in dumps.read(file).inputs] == [9, 0, 1]
    listed = [(tensor["role"], tensor["index"], tensor["max"]) for tensor in converted(file, tmp_path)]
    assert listed == [("input", 0, 1), ("input", 2, 0.5), ("output", 0, 0.5)]


def test_an_empty_tensor_is_not_absent(tmp_path):
    model = parse_model("g (uint8[0] x) => (uint8[0] y) { y = Identity(x) }")
    (file,) = dump_run(tmp_path, model, x=np.uint8([])).rglob("Data.*")
    assert [(tensor["data_type"], tensor["shape"]) for tensor in converted(file, tmp_path)] == [("uint8", [0])]


@pytest.mark.parametrize(
    "name",
    ["INT4", "UINT4", "FLOAT4E2M1", "FLOAT6E2M3", "INT2", "UINT2", "FLOAT8E4M3FNUZ", "FLOAT8E5M2FNUZ", "FLOAT8E8M0"],
)
def test_narrow_types_come_back_as_they_were(name, tmp_path):
    number = getattr(TensorProto, name)
    x = NUMBERS + 1 if name == "FLOAT8E8M0" else NUMBERS
    graph = f"g (float[3,3] x) => (float[3,3] y) {{ [narrow] n = Cast<to={number}>(x) y = Cast<to=1>(n) }}"
    (file,) = dump_run(tmp_path, parse_model(graph, opset=28), x=x).rglob("Cast.narrow.*")
    tensor = converted(file, tmp_path)[1]
    assert (tensor["data_type"], tensor["shape"], tensor["max"]) == (name.lower(), [3, 3], x.max())
    assert np.load(tensor["saved"]).tobytes() == x.astype(helper.tensor_dtype_to_np_dtype(number)).tobytes()


def test_strings_come_back_as_they_were(tmp_path):
    model = parse_model("g (string[2,2] x) => (string[2,2] y) { y = StringConcat(x, x) }")
    (file,) = dump_run(tmp_path, model, x=WORDS).rglob("StringConcat.*")
    tensors = converted(file, tmp_path)
    assert [np.load(tensor["saved"]).tolist() for tensor in tensors] == [w.tolist() for w in (WORDS, WORDS, WORDS * 2)]
    assert (tensors[2]["data_type"], tensors[2]["mean"]) == ("string", None)


SEQUENCES = """g (float[3,3] x) => (float[3,3] y) <int64[2] lengths = {1, 2}> {
  [split] parts = SplitToSequence(x, lengths) y = ConcatFromSequence<axis=0>(parts) }"""


def test_sequences_come_back_as_they_were(tmp_path):
    (file,) = dump_run(tmp_path, parse_model(SEQUENCES), x=NUMBERS).rglob("SplitToSequence.*")
    tensor = converted(file, tmp_path)[-1]
    assert (tensor["is_sequence"], tensor["shape"], tensor["mean"]) == (True, [2], 6 / 9)
    parts = numpy_helper.to_list(onnx.SequenceProto.FromString(Path(tensor["saved"]).read_bytes()))
    np.testing.assert_equal(parts, [NUMBERS[:1], NUMBERS[1:]])
    assert "sequence of 2 float32" in succeed("dump", file).stdout


def test_an_optional_is_what_it_holds(tmp_path):
    model = parse_model("g (float[3,3] x) => (float[3,3] y) { held = Optional(x) y = OptionalGetElement(held) }")
    (file,) = dump_run(tmp_path, model, x=NUMBERS).rglob("Optional.*")
    np.testing.assert_array_equal(np.load(converted(file, tmp_path)[1]["saved"]), NUMBERS)


@pytest.mark.parametrize(
    ("graph", "x", "change"),
    [
        ("g (string[2,2] x) => (string[2,2] y) { [n] y = StringConcat(x, x) }", WORDS, (b"zz", b"zy")),
        (
            "g (int64[1] x) => (int64[1] y) { [n] y = Add(x, x) }",
            np.int64([2**60]),
            (np.int64(2**61).tobytes(), np.int64(2**61 + 1).tobytes()),
        ),
        (SEQUENCES.replace("[split]", "[n]"), NUMBERS, (np.float32(1).tobytes(), np.float32(2).tobytes())),
    ],
    ids=["string", "int64", "sequence"],
)
def test_compare_judges_them(graph, x, change, tmp_path):
    folder = dump_run(tmp_path, parse_model(graph), x=x)
    command = ("compare", save_model(tmp_path / "m.onnx", graph), "--against", folder)
    report = mortise_json(*command)
    assert (report["first_divergence"], report["unmatched"], report["not_dumped"]) == (None, [], [])
    (file,) = folder.rglob("*.n.*")
    file.write_bytes(file.read_bytes().replace(*change))
    assert json.loads(mortise(*command, "--json").stdout)["first_divergence"]["node"] == "n"


def test_files_of_release_1_0_open_whole(tmp_path):
    files = mortise_json("dump", *sorted(RELEASE_1_0.glob("*.*.*")), "--output-dir", tmp_path)["files"]
    got = {
        (file["op_name"], tensor["role"], tensor["index"]): (tensor["data_type"], np.load(tensor["saved"]).tolist())
        for file in files
        for tensor in file["tensors"]
    }
    # That release wrote the absent input, the strings and the int4 with type 0 and no bytes.
    assert got == {
        ("clip", "input", 0): ("float32", [[-1, 2, 5]]),
        ("clip", "input", 2): ("float32", 3),
        ("clip", "output", 0): ("float32", [[-1, 2, 3]]),
        ("text", "input", 0): ("float32", [[-1, 2, 3]]),
        ("narrow", "input", 0): ("float32", [[-1, 2, 3]]),
    }
