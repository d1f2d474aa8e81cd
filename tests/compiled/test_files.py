"""Writing and reading .mtm files."""

import struct

import numpy as np
import pytest
from files import fail, normal, run_file, save_model, small_cnn, succeed
from harness import mortise, mortise_json, parse_model, plugin_dir
from scripted import scripted_flags

X = normal(1, 3, 8, 8)
NEGATE = "g (float[3] x) => (float[3] y) { y = Neg(x) }"


def compiled(folder, graph, *flags):
    succeed("compile", save_model(folder / "model.onnx", graph), "--output", folder / "model.mtm", *flags)
    return folder / "model.mtm"


@pytest.mark.parametrize("flags", [(), ("--strip",), ("--exclude", "aicore"), ("--no-optimize",)])
@pytest.mark.parametrize("shape", ["1,3,8,8", "n,3,h,w"])
def test_it_gives_what_the_model_gives(flags, shape, tmp_path):
    file = compiled(tmp_path, small_cnn(shape), *flags)
    (wanted,), _ = run_file(tmp_path / "model.onnx", *(flag for flag in flags if flag != "--strip"), x=X)
    (tmp_path / "model.onnx").unlink()
    (got,), notices = run_file(file, "--no-recompile", x=X)
    np.testing.assert_array_equal(got, wanted)
    assert not notices


def test_control_flow_functions_and_shapes_that_depend_on_data(tmp_path):
    graph = """g (float[n] x, bool c) => (int64[1,?] y) {
      z = If(c) <then_branch = t () => (float[n] a) { a = Mish(x) }, else_branch = e () => (float[n] b) { b = Relu(x) }>
      y = NonZero(z) }"""
    file = compiled(tmp_path, graph, "--strip")
    for condition, wanted in [(True, [[0, 2]]), (False, [[2]])]:
        assert run_file(file, x=np.float32([-1, 0, 1]), c=np.array(condition))[0][0].tolist() == wanted


def test_the_same_input_gives_the_same_bytes(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    first, second = (compiled(folder, small_cnn()) for folder in (tmp_path, tmp_path / "elsewhere"))
    assert first.read_bytes() == second.read_bytes()


def test_loading_only_loads_tasks(tmp_path):
    file = compiled(tmp_path, NEGATE, *scripted_flags(), "--prefer", "scripted")
    _, log = run_file(file, *scripted_flags(), x=np.float32([1, 2, 3]))
    assert "call LoadTask" in log
    assert not any(f"call {method}" in log for method in ("CheckSupported", "CompileOp", "Calc", "GenerateTask"))


def test_a_device_store_loads_its_tasks_and_weights(tmp_path):
    flags = (*plugin_dir("npu"), "--precision", "fp16", "--prefer", "npu")
    file = compiled(tmp_path, small_cnn(), *flags, "--strip")
    np.testing.assert_array_equal(
        run_file(file, *plugin_dir("npu"), x=X)[0], run_file(tmp_path / "model.onnx", *flags, x=X)[0]
    )
    assert mortise_json("explain", file, *plugin_dir("npu"))["nodes"][0]["store"] == "npu"


@pytest.mark.parametrize(
    ("flags", "words"),
    [((), "'scripted' is gone"), (scripted_flags(key="newer"), "'scripted' rejects its tasks")],
)
def test_a_stale_file_is_compiled_again(flags, words, tmp_path):
    file = compiled(tmp_path, NEGATE, *scripted_flags(), "--prefer", "scripted")
    (y,), notice = run_file(file, *flags, x=np.float32([1, 2, 3]))
    assert y.tolist() == [-1, -2, -3]
    assert words in notice
    assert words in fail(1, "run", file, "--random-inputs", "--no-recompile", *flags)
    stripped = compiled(tmp_path, NEGATE, *scripted_flags(), "--prefer", "scripted", "--strip")
    assert "stripped" in fail(1, "run", stripped, "--random-inputs", *flags)


def test_stripping_drops_the_originals(tmp_path):
    w = normal(64, 256)
    model = parse_model("g (float[n,64] x) => (float[n,256] y) { y = MatMul(x, w) }", weights={"w": w})
    whole = compiled(tmp_path, model).stat().st_size
    assert compiled(tmp_path, model, "--strip").stat().st_size < whole - w.nbytes


def test_damage_anywhere_is_found_or_harmless(tmp_path):
    file = compiled(tmp_path, small_cnn(), "--strip")
    (wanted,), _ = run_file(file, x=X)
    good, found = file.read_bytes(), 0
    for position in [0, 8, 16, 24, *range(32, len(good), len(good) // 40)]:
        file.write_bytes(good[:position] + bytes([good[position] ^ 0x40]) + good[position + 1 :])
        done = mortise("run", file, "--input", tmp_path / "x.npy", "--output-dir", tmp_path / "outputs")
        if done.returncode == 0:  # It was padding.
            np.testing.assert_array_equal(np.load(tmp_path / "outputs/output_0.npy"), wanted)
        else:
            assert (done.returncode, str(file) in done.stderr) == (2, True)
            found += 1
    assert found > 40


def test_a_later_version_is_refused_with_both_numbers(tmp_path):
    file = compiled(tmp_path, NEGATE)
    file.write_bytes(file.read_bytes()[:8] + struct.pack("<Q", 9) + file.read_bytes()[16:])
    assert "version 9 of the .mtm format; this release reads version 1" in fail(2, "inspect", file)


def test_a_failure_leaves_the_old_file(tmp_path):
    file = compiled(tmp_path, NEGATE)
    old = file.read_bytes()
    unknown = save_model(tmp_path / "model.onnx", NEGATE.replace("Neg", "x.Nothing"), domains=["x"])
    fail(3, "compile", unknown, "--output", file)
    assert file.read_bytes() == old
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.mtm", "model.onnx"]


def test_a_mistyped_precision_is_refused_for_a_compiled_model_too(tmp_path):
    assert "wanted fp32" in fail(2, "run", compiled(tmp_path, NEGATE), "--random-inputs", "--precision", "fp8")


def test_input_shapes_narrow_the_description_of_a_compiled_model(tmp_path):
    file = compiled(tmp_path, "g (float[n] x) => (float[n] y) { y = Neg(x) }")
    assert mortise_json("inspect", file, "--input_shape", "x:2")["inputs"][0]["origin_shape"] == [2]
    assert "nosuch" in fail(2, "inspect", file, "--input_shape", "nosuch:2")


def test_turning_winograd_off_compiles_again(tmp_path):
    succeed("compile", save_model(tmp_path / "m.onnx", small_cnn()), "--output", tmp_path / "m.mtm")
    done = succeed("run", tmp_path / "m.mtm", "--random-inputs", "--option", "aicore.winograd=off")
    assert "compiling it again" in done.stderr
