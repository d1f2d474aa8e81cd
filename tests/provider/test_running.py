"""Values, threads and memory at run time."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from harness import BUILD, ROOT, parse_model
from provider import assert_same, check, normal, open_session, session_options, with_plugin


def test_strings_cross_both_ways():
    model = parse_model(
        "g (string[n] x) => (string[n] y) { y = StringConcat(x, tail) }", weights={"tail": np.array(["!"], object)}
    )
    feeds = [{"x": np.array(words, object)} for words in ([], ["", "naïve", "a" * 100])]
    assert check(model, *feeds) == {"ours": 1}


def test_an_output_may_be_an_input_or_a_view_of_one():
    model = parse_model(
        "g (float[2, 2] x) => (float[2, 2] same, float[1, 4] flat, int64[2] shape) {"
        "same = Identity(x) flat = Flatten<axis = 0>(x) shape = Shape(x) }"
    )
    check(model, {"x": normal(2, 2)})


def test_an_input_with_a_default_may_be_fed():
    model = parse_model("g (float[2] x, float[2] k) => (float[2] y) { y = Mul(x, k) }", weights={"k": normal(2)})
    assert check(model, {"x": normal(2)}, {"x": normal(2), "k": normal(2, seed=1)}) == {"ours": 1}


def test_a_stale_declaration_inside_the_model_does_no_harm():
    model = parse_model(
        "g (float[n] x, int64[r] shape) => (y) <float[1, 2, 2] b> { a = Reshape(x, shape) b = Sin(a) y = Neg(b) }"
    )
    feeds = [{"x": normal(np.prod(shape)), "shape": np.array(shape)} for shape in ([1, 2, 2], [2, 2, 2], [4, 2])]
    assert check(model, *feeds, fallback=True, **with_plugin("counting", require="counting"))["ours"] == 1


def bind_in_place(session, buffer, source, result, **others):
    binding = session.io_binding()
    for bind, name in ((binding.bind_input, source), (binding.bind_output, result)):
        bind(name, "cpu", 0, np.float32, buffer.shape, buffer.ctypes.data)
    for name, value in others.items():
        binding.bind_cpu_input(name, value)
    return binding


def test_a_bound_cache_is_updated_where_it_lies():
    model = parse_model(
        "g (float[1, n, 4] past, float[1, 1, 4] row, int64[1] at) => (float[1, n, 4] present) "
        "{ present = TensorScatter(past, row, at) }",
        opset=24,
    )
    session, cache = open_session(model), np.zeros((1, 5, 4), np.float32)
    for step in range(4):
        others = {"row": np.full((1, 1, 4), step + 1, np.float32), "at": np.array([step])}
        session.run_with_iobinding(bind_in_place(session, cache, "past", "present", **others))
    (copy,) = session.run(None, {"past": cache, "row": np.ones((1, 1, 4), np.float32), "at": np.array([4])})
    assert (cache[0, :, 0].tolist(), copy[0, :, 0].tolist()) == ([1, 2, 3, 4, 0], [1, 2, 3, 4, 1])


def test_an_output_that_was_once_bound_to_an_input_may_grow():
    session = open_session(parse_model("g (float[n] x, float[k] z) => (y) { a = Neg(x) y = Concat<axis = 0>(a, z) }"))
    x = normal(64)
    session.run_with_iobinding(bind_in_place(session, x, "x", "y", z=normal(0)))
    assert_same(session.run(None, {"x": x, "z": normal(3)}), [np.concatenate([normal(64), normal(3)])])


@pytest.mark.parametrize("node", ["Neg(x)", "Transpose(x)", "MatMul(x, x)"])
def test_one_buffer_may_be_bound_as_input_and_output(node):
    session = open_session(parse_model(f"g (float[n, n] x) => (float[n, n] y) {{ y = {node} }}"))
    shared = normal(40, 40) / 8
    binding = bind_in_place(session, shared, "x", "y")
    for _ in range(3):
        wanted = session.run(None, {"x": shared.copy()})
        session.run_with_iobinding(binding)
        assert_same([shared], wanted)
    before = shared.copy()
    wanted = session.run(None, {"x": before})
    assert_same(session.run(None, {"x": shared}), wanted)
    assert_same([shared], [before])


def test_many_threads_run_one_session():
    weights = normal(256, 256)
    session = open_session(parse_model("g (float[n, 256] x) => (y) { y = MatMul(x, w) }", weights={"w": weights}))

    def run(rows):
        x = normal(rows, 256)
        np.testing.assert_allclose(session.run(None, {"x": x})[0], x @ weights, atol=1e-3)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(1, 200, 5)))


def test_a_wrong_value_fails_the_run_and_names_the_node():
    session = open_session(parse_model("g (float[3] x, int64[1] i) => (float[1] y) { [pick] y = Gather(x, i) }"))
    with pytest.raises(Exception, match=r"node 'pick' \(Gather\).*index 7"):
        session.run(None, {"x": normal(3), "i": np.array([7])})
    assert session.run(None, {"x": np.float32([4, 5, 6]), "i": np.array([2])})[0] == 6


def test_a_crash_of_an_isolated_store_fails_one_run(tmp_path):
    weights = {"w": normal(64, 64)}
    model = parse_model("g (float[1, 64] x) => (float[1, 64] y) { p = MatMul(x, w) y = Neg(p) }", weights=weights)
    trigger = tmp_path / "trigger"
    options = with_plugin("fragile", prefer="fragile", isolate="fragile", store_options={"fragile.trigger": trigger})
    # With ONNX Runtime's default, a provider's failure could make it carry on without us.
    session = onnxruntime.InferenceSession(model.SerializeToString(), session_options(fallback=True, **options))
    feed = {"x": normal(1, 64)}
    for _ in range(2):
        assert_same(session.run(None, feed), [-feed["x"] @ weights["w"]])
        trigger.write_text("launch segfault")
        with pytest.raises(Exception, match=r"fragile.*SIGSEGV"):
            session.run(None, feed)


def test_a_node_that_a_store_gives_back_gets_its_weights_again():
    weights = {"w": normal(2048)}
    model = parse_model("g (float[n] x) => (float[2048] y) { y = Add(x, w) }", weights=weights)
    store_options = {"counting.release": "", "counting.refuse": 2048}
    check(model, {"x": normal(2048)}, **with_plugin("counting", prefer="counting", store_options=store_options))


def in_fresh_process(script, *arguments, **variables):
    path = os.pathsep.join(map(str, [BUILD / "python", ROOT / "tests/support"]))
    # The build tree has no private libstdc++, so it must load its own before ONNX Runtime loads the system's.
    command = [sys.executable, "-c", "import mortise" + textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    return done


def test_weights_are_in_memory_once_and_leave_no_file(tmp_path):
    layers, width = 16, 1024
    nodes = " ".join(f"v{i + 1} = MatMul(v{i}, w{i})" for i in range(layers))
    weights = {f"w{i}": normal(width, width, seed=i) / 32 for i in range(layers)}
    onnx.save(
        parse_model(f"g (float[1, {width}] v0) => (v{layers}) {{ {nodes} }}", weights=weights), tmp_path / "m.onnx"
    )
    (tmp_path / "scratch").mkdir()
    script = """
        import glob, os, sys
        import onnxruntime
        from provider import normal, session_options

        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")

        settings = session_options()
        before = resident()
        session = onnxruntime.InferenceSession(sys.argv[1], settings)
        session.run(None, {"v0": normal(1, 1024)})
        print(resident() - before, glob.glob(os.environ["TMPDIR"] + "/mortise*"))
    """
    growth, files = in_fresh_process(script, tmp_path / "m.onnx", TMPDIR=str(tmp_path / "scratch")).stdout.split()
    assert int(growth) < 1.5 * layers * width * width * 4
    assert files == "[]"


def test_weights_that_are_left_to_onnx_runtime_take_no_room(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    model = parse_model("g (float[1, 512] x) => (y) { p = MatMul(x, w) y = Neg(p) }", weights={"w": normal(512, 512)})
    session = open_session(model, fallback=True, **with_plugin("counting", require="counting"))
    (scratch,) = (file for file in Path("/proc/self/fd").iterdir() if file.resolve().parent == tmp_path.resolve())
    assert scratch.stat().st_blocks * 512 < scratch.stat().st_size / 8
    del session


def test_without_a_folder_to_write_to_it_still_runs(monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    model = parse_model("g (float[1, 64] x) => (y) { y = MatMul(x, w) }", weights={"w": normal(64, 64)})
    assert_same(open_session(model).run(None, {"x": normal(1, 64)}), [normal(1, 64) @ normal(64, 64)])
    assert "The original weights stay in memory" in capfd.readouterr().err


def test_it_computes_on_onnx_runtimes_threads():
    script = """
        from pathlib import Path
        from harness import parse_model
        from provider import normal, open_session

        session = open_session(parse_model("g (float[n, n] x) => (y) { y = MatMul(x, x) }"))
        session.run(None, {"x": normal(512, 512)})
        print(*(path.read_text() for path in Path("/proc/self/task").glob("*/comm")))
    """
    assert "mortise" not in in_fresh_process(script).stdout


def test_the_library_may_be_unregistered_and_registered_again():
    script = """
        import onnxruntime
        from harness import parse_model
        from provider import NAME, check, normal

        for _ in range(2):
            check(parse_model("g (float[2] x) => (float[2] y) { y = Relu(x) }"), {"x": normal(2)})
            onnxruntime.unregister_execution_provider_library(NAME)
    """
    in_fresh_process(script)
