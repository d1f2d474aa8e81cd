import numpy as np
import onnx
import pytest
from harness import mortise, parse_model, run, try_run

WEIGHTS = np.arange(4, dtype=np.float32)


def run_file(path, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    return mortise("run", path, "--input", f"x={tmp_path}/x.npy", "--output-dir", tmp_path, cwd="/")


@pytest.fixture
def external(tmp_path):
    (tmp_path / "model").mkdir()
    path = tmp_path / "model/model.onnx"
    model = parse_model(
        "g (float[4] x) => (float[4] y) { t = Add(x, a) y = Mul(t, b) }", weights={"a": WEIGHTS, "b": -WEIGHTS}
    )
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path


def test_external_data(external, tmp_path):
    assert run_file(external, tmp_path).returncode == 0
    assert np.load(tmp_path / "output_0.npy").tolist() == ((1 + WEIGHTS) * -WEIGHTS).tolist()


def test_external_data_that_is_short_or_missing(external, tmp_path):
    data = external.with_name("weights.bin")
    data.write_bytes(data.read_bytes()[:20])
    assert "initializer 'b': external data 'weights.bin': it has 20 bytes" in run_file(external, tmp_path).stderr
    data.unlink()
    done = run_file(external, tmp_path)
    assert done.returncode == 2
    assert "external data 'weights.bin': cannot open it" in done.stderr


@pytest.mark.parametrize("location", ["../outside.bin", "{tmp}/outside.bin", "link.bin"])
def test_external_data_stays_in_the_models_folder(external, tmp_path, location):
    external.with_name("weights.bin").rename(tmp_path / "outside.bin")
    external.with_name("link.bin").symlink_to(tmp_path / "outside.bin")
    model = onnx.load(external, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location.format(tmp=tmp_path)
    external.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in run_file(external, tmp_path).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"<html>404</html>", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_a_file_that_is_no_model(tmp_path, content, message):
    (tmp_path / "model.onnx").write_bytes(content)
    done = run_file(tmp_path / "model.onnx", tmp_path)
    assert done.returncode == 2
    assert f"{tmp_path}/model.onnx: " in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("t = Add(x, y) y = Neg(t)", "cycle"),
        ("y = Add(x, nowhere)", "reads 'nowhere'"),
        ("y = Neg(x) y = Abs(x)", "'y' is defined twice"),
        ("y = Neg(x, x)", "(Neg)"),
        ("y = Relu<slope = 1>(x)", "slope"),
        ("n = Cast<to = 7>(x) y = Add(x, n)", "its inputs are float32[4], int64[4]"),
    ],
)
def test_a_graph_that_is_not_valid(body, message):
    result = try_run(parse_model(f"g (float[4] x) => (float[4] y) {{ {body} }}"), {"x": WEIGHTS})
    assert result.status == 2
    assert message in result.stderr


def delimited(number, payload):
    """A field of a message as protobuf encodes it, with its length padded to four bytes."""
    length = [len(payload) >> shift & 0x7F | (0x80 if shift < 21 else 0) for shift in (0, 7, 14, 21)]
    return bytes([number << 3 | 2, *length]) + payload


def test_a_file_may_have_unknown_and_repeated_fields_but_not_false_lengths(tmp_path):
    model = parse_model("g (float[4] x) => (float[4] y) { y = Add(x, w) }")
    unknown = b"\xf8\x07\x96\x01" + b"\xf9\x07" + bytes(8) + b"\xfd\x07" + bytes(4)
    tensor = onnx.numpy_helper.from_array(-WEIGHTS, "w").SerializeToString() + unknown + delimited(9, WEIGHTS.tobytes())
    # The graph comes in two parts, which merge. Of two raw_data the last counts.
    whole = model.SerializeToString() + unknown + delimited(7, unknown + delimited(5, tensor))
    path = tmp_path / "model.onnx"
    path.write_bytes(whole)
    assert run_file(path, tmp_path).returncode == 0
    assert np.load(tmp_path / "output_0.npy").tolist() == (1 + WEIGHTS).tolist()

    overlong = delimited(7, delimited(5, tensor[:-4])) + unknown
    for content in (whole[:-1], model.SerializeToString() + overlong):
        path.write_bytes(content)
        assert "is cut short" in run_file(path, tmp_path).stderr


def test_nodes_out_of_order_and_weights_listed_as_inputs():
    model = parse_model(
        "g (float[4] x, float[4] w) => (float[4] y) { y = Neg(t) t = Add(x, w) }", weights={"w": WEIGHTS}
    )
    assert run(model, {"x": WEIGHTS})[0].tolist() == (-2 * WEIGHTS).tolist()


def test_a_sparse_initializer():
    model = parse_model("g (float[4] x) => (float[4] y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(np.float32([10, 30]), "w")
    indices = onnx.numpy_helper.from_array(np.int64([1, 3]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [4]))
    assert run(model, {"x": WEIGHTS})[0].tolist() == [0, 11, 2, 33]


def test_onnxruntimes_own_format_is_named(tmp_path):
    (tmp_path / "model.ort").write_bytes(b"\x14\0\0\0ORTM" + bytes(64))
    assert "ONNX Runtime's own .ort format" in run_file(tmp_path / "model.ort", tmp_path).stderr


@pytest.mark.parametrize(("domain", "name", "version"), [("", "ONNX", 30), ("ai.onnx.ml", "ai.onnx.ml", 6)])
def test_a_newer_opset_is_named(domain, name, version):
    model = parse_model("g (float[4] x) => (float[4] y) { y = Relu(x) }", domains=["ai.onnx.ml"])
    next(each for each in model.opset_import if each.domain == domain).version = version
    result = try_run(model, {"x": WEIGHTS})
    assert (result.status, f"it needs opset {version} of {name}," in result.stderr) == (3, True)


def test_an_initializer_may_be_listed_twice_with_one_value():
    model = parse_model("g (float[4] x) => (float[4] y) { y = Add(x, w) }", weights={"w": WEIGHTS})
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "w"))
    assert run(model, {"x": WEIGHTS})[0].tolist() == (2 * WEIGHTS).tolist()
    model.graph.initializer.append(onnx.numpy_helper.from_array(-WEIGHTS, "w"))
    assert "initializer 'w': it is defined twice, with different values" in try_run(model, {"x": WEIGHTS}).stderr


def test_float6_with_one_element_in_each_typed_field():
    model = parse_model("g () => (float[5] y) { y = Cast<to = 1>(w) }", opset=28)
    codes = {"data_type": onnx.TensorProto.FLOAT6E2M3, "int32_data": [0, 8, 31, 63, 1]}
    model.graph.initializer.append(onnx.TensorProto(name="w", dims=[5], **codes))
    assert run(model, {})[0].tolist() == [0, 1, 7.5, -7.5, 0.125]
