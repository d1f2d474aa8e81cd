"""Sessions: their options, descriptions, reports and errors."""

import json
import logging
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import mortise
import numpy as np
import onnx
import pytest
from harness import BUILD, ROOT, parse_model

DIGITS = ROOT / "examples/digits/model.onnx"
SEVEN = np.load(ROOT / "examples/digits/seven.npy")
PLUGINS = BUILD / "test_plugins"
CHAIN = parse_model("g (float[n] x) => (float[n] y) { [first] a = Neg(x) [second] y = Relu(a) }")
X = np.float32([-1, 2])


def stores_of(session):
    return {node["store"] for node in session.explain()["nodes"]} - {None}


def faulty(fault, **options):
    return mortise.Session(CHAIN, plugin_dirs=PLUGINS / "faulty", store_options={"faulty.fault": fault}, **options)


@pytest.mark.parametrize("load", [str, lambda path: path, lambda path: path.read_bytes(), onnx.load])
def test_a_model_comes_from_a_path_bytes_or_a_message(load):
    outputs = mortise.Session(load(DIGITS)).run({"image": SEVEN})
    assert list(outputs) == ["digit", "probabilities"]
    assert outputs["digit"].tolist() == [7]


def test_the_description():
    session = mortise.Session(DIGITS)
    assert [(port.name, port.dtype, port.shape) for port in session.inputs + session.outputs] == [
        ("image", np.float32, ("batch", 1, 8, 8)),
        ("digit", np.int64, ("batch",)),
        ("probabilities", np.float32, ("batch", 10)),
    ]
    assert (session.inputs[0].max_bytes, session.desc.dynamic_type) == (None, None)
    (bounded,) = mortise.describe(DIGITS, input_shapes={"image": [(1, 4), 1, 8, 8]}).inputs
    assert (bounded.shape_range[0], bounded.max_bytes) == ((1, 4), 4 * 64 * 4)


def test_compiling_with_gears(tmp_path):
    mortise.compile(DIGITS, tmp_path / "digits.mtm", dynamic_batch_size=[1, 4], strip=True)
    session = mortise.Session(tmp_path / "digits.mtm", recompile=False)
    assert session.desc == mortise.describe(tmp_path / "digits.mtm")
    assert (session.desc.dynamic_type, session.desc.gears) == ("batch_size", ((1,), (4,)))
    assert session.run([SEVEN.repeat(4, axis=0)])["digit"].tolist() == [7] * 4
    with pytest.raises(mortise.InvalidArgumentError):
        session.run([SEVEN.repeat(3, axis=0)])


def test_an_entry_of_a_single_op_file(tmp_path):
    tensor = {"format": "NC1HWC0", "type": "float16", "shape": [1, 1, 2, 2, 16]}
    tensor |= {"origin_format": "NCHW", "origin_shape": [1, 16, 2, 2]}
    entries = [{"op": op, "input_desc": [tensor], "output_desc": [tensor]} for op in ("Relu", "Abs")]
    (tmp_path / "ops.json").write_text(json.dumps(entries))
    session = mortise.Session(tmp_path / "ops.json", entry=1)
    (port,) = session.inputs
    assert (port.storage_format, port.origin_format, port.origin_shape) == ("NC1HWC0", "NCHW", (1, 16, 2, 2))
    assert (session.run([np.full(port.shape, -2, port.dtype)])["y"] == 2).all()


def test_placement():
    assert "aicore" in stores_of(mortise.Session(DIGITS))
    assert "aicore" not in stores_of(mortise.Session(DIGITS, exclude="aicore"))
    assert "aicore" not in stores_of(mortise.Session(DIGITS, prefer=["aicpu"]))
    with pytest.raises(mortise.UnsupportedError, match="first"):
        faulty("none", require="faulty")


def test_counters_and_profiles():
    session = mortise.Session(DIGITS, profile=True)
    for _ in range(3):
        session.run([SEVEN])
    assert session.statistics()["runs"] == 3
    assert sum(event["name"] == "run" for event in session.profile()["traceEvents"]) == 3
    with pytest.raises(mortise.InvalidArgumentError, match="'profile'"):
        mortise.Session(DIGITS).profile()


def test_compare_finds_the_wrong_node(tmp_path):
    session = mortise.Session(CHAIN, plugin_dirs=[PLUGINS / "skewed"], store_options={"skewed.wrong": "second"})
    assert session.compare({"x": np.abs(X)}, store="skewed")["first_divergence"] is None
    found = session.compare([np.abs(X)], [X], store="skewed", failure_dir=tmp_path)["first_divergence"]
    assert (found["node"], found["sample"]) == ("second", 1)
    assert list(tmp_path.glob("*/model.onnx"))
    assert session.compare([X], store="skewed", rtol=0.1)["first_divergence"] is None
    assert mortise.Session(DIGITS).compare(store="aicore")["nodes"]


def test_dumps(tmp_path):
    mortise.Session(CHAIN, optimize=False, dump={"dump": {"dump_path": tmp_path, "dump_mode": "all"}}).run([X])
    (file,) = tmp_path.rglob("Neg.*")
    tensors = mortise.read_dump(file)["tensors"]
    assert [(each["role"], each["array"].tolist()) for each in tensors] == [("input", [-1, 2]), ("output", [1, -2])]
    report = mortise.Session(CHAIN).compare(against=tmp_path)
    assert report["first_divergence"] is None
    assert {"first", "second"} <= {node["name"] for node in report["nodes"]}


def test_an_isolated_store_cannot_take_python_down(caplog):
    assert faulty("none", isolate="faulty").run([X])["y"].tolist() == [1, 0]
    with pytest.raises(mortise.StoreLostError, match="SIGSEGV"):
        faulty("crashes", isolate="faulty").run([X])
    with pytest.raises(mortise.StoreLostError, match="hung"):
        faulty("hangs", isolate="faulty", store_timeout=3).run([X])
    assert faulty("crashes", isolate="faulty", fall_back=True).run([X])["y"].tolist() == [1, 0]
    assert ("mortise", logging.WARNING) in [
        (name, level) for name, level, text in caplog.record_tuples if "SIGSEGV" in text
    ]


def test_errors_have_their_own_types(tmp_path):
    with pytest.raises(mortise.InvalidArgumentError, match=r"absent\.onnx"):
        mortise.Session(tmp_path / "absent.onnx")
    with pytest.raises(mortise.InvalidArgumentError, match="not an ONNX model"):
        mortise.Session(b"nonsense")
    with pytest.raises(mortise.ExecutionError, match=r"second.*on fire") as caught:
        faulty("launch_fails").run([X])
    assert type(pickle.loads(pickle.dumps(caught.value))) is mortise.ExecutionError
    with pytest.raises(mortise.ExecutionError, match="first"):
        mortise.Session(CHAIN, check_finite=True, optimize=False).run([mortise.run_op("Div", [1.0], [0.0])])


@pytest.mark.parametrize(("code", "error"), [(5, mortise.NoDeviceError), (6, mortise.OutOfMemoryError)])
def test_a_stores_code_decides_the_type(code, error):
    settings = {"scripted.fail": "GenerateTask", "scripted.code": code}
    with pytest.raises(error):
        mortise.Session(CHAIN, plugin_dirs=PLUGINS / "scripted", store_options=settings, prefer="scripted").run([X])


@pytest.mark.parametrize(
    ("inputs", "error", "words"),
    [
        ({}, mortise.InvalidArgumentError, "input 'x' is not given"),
        ({"z": X}, mortise.InvalidArgumentError, "no input 'z'; it has 'x'"),
        ({"x": X, "z": X}, mortise.InvalidArgumentError, "no input 'z'"),
        ([X, X], mortise.InvalidArgumentError, "2 inputs were given"),
        (X, TypeError, "wanted a dict or list of 'x'"),
    ],
)
def test_inputs_that_do_not_match(inputs, error, words):
    with pytest.raises(error, match=words):
        mortise.Session(CHAIN).run(inputs)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"plugin_dir": "."}, TypeError, "did you mean 'plugin_dirs'"),
        ({"threads": -1}, mortise.InvalidArgumentError, "'threads' is -1"),
        ({"optimize": "no"}, mortise.InvalidArgumentError, "'optimize' is 'no'"),
        ({"prefer": "absent"}, mortise.InvalidArgumentError, "absent"),
        ({"precision": "fp4"}, mortise.InvalidArgumentError, "fp4"),
        ({"plugin_dirs": ""}, mortise.InvalidArgumentError, "not a path"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        mortise.Session(CHAIN, **options)


def test_threads_share_a_session():
    session = mortise.Session(CHAIN)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: session.run([np.full(n % 7 + 1, -n, np.float32)])["y"].tolist(), range(500))
    assert list(results) == [[n] * (n % 7 + 1) for n in range(500)]


@pytest.mark.parametrize("from_bytes", [False, True])
def test_a_pickle_opens_in_another_process_and_directory(python, tmp_path, monkeypatch, from_bytes):
    shutil.copytree(PLUGINS / "faulty", tmp_path / "stores")
    onnx.save(CHAIN, tmp_path / "model.onnx")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        session = mortise.Session(CHAIN if from_bytes else "model.onnx", plugin_dirs="stores", exclude="aicore")
    (tmp_path / "session.pickle").write_bytes(pickle.dumps(session))
    if from_bytes:
        (tmp_path / "model.onnx").unlink()
    script = """
        import pickle, sys
        session = pickle.load(open(sys.argv[1], "rb"))
        print(session.run([[-1, 2]])["y"], *(node["store"] for node in session.explain()["nodes"]))"""
    assert python(script, tmp_path / "session.pickle").stdout == "[1. 0.] aicpu faulty\n"


def test_a_forked_child_leaves_its_parents_worker_alone(python, tmp_path):
    script = """
        import os, sys
        import mortise
        session = mortise.Session(sys.argv[1], isolate="aicore")

        def is_right(value):
            return all((session.run([[-value] * 1000])["y"] == value).all() for _ in range(100))

        assert is_right(1)
        for value in (2, None):
            if os.fork() == 0:
                sys.exit(0 if value is None or is_right(value) else 1)
        assert is_right(3)
        assert [os.wait()[1], os.wait()[1]] == [0, 0]
        assert is_right(4)
    """
    onnx.save(CHAIN, tmp_path / "chain.onnx")
    python(script, tmp_path / "chain.onnx")


class Labelled(mortise.Session):
    pass


def test_a_pickle_keeps_what_a_subclass_added():
    session = Labelled(CHAIN, input_shapes={"x": [(1, None)]})
    session.label = "chain"
    copy = pickle.loads(pickle.dumps(session))
    assert (copy.label, copy.inputs[0].shape_range) == ("chain", ((1, None),))


def test_what_needs_a_path_says_so(tmp_path):
    with pytest.raises(TypeError, match="wanted a path, not a value of type bytes"):
        mortise.compile(DIGITS.read_bytes(), tmp_path / "m.mtm")
    mortise.compile(DIGITS, tmp_path / "m.mtm")
    with pytest.raises(mortise.InvalidArgumentError, match="give its path"):
        mortise.Session((tmp_path / "m.mtm").read_bytes())


def test_a_dump_gives_strings_and_sequences_back(tmp_path):
    model = parse_model("g (string[2] x) => (seq(string[2]) y) { y = SequenceConstruct(x, x) }")
    words = np.array(["a", "ß"], object)
    mortise.Session(model, dump={"dump": {"dump_path": tmp_path, "dump_mode": "all"}}).run([words])
    (file,) = tmp_path.rglob("SequenceConstruct.*")
    np.testing.assert_equal(
        [tensor["array"] for tensor in mortise.read_dump(file)["tensors"]], [words, words, [words] * 2]
    )


def test_every_option_of_the_library_is_documented():
    assert not [key for key in mortise._native.option_types() if f"`{key}`" not in (ROOT / "docs/api.md").read_text()]


@pytest.mark.parametrize(
    ("options", "words"), [({"target": "npu9"}, "there is no target 'npu9'"), ({"device": {"aicpu": 1}}, "aicpu")]
)
def test_a_device_or_target_that_no_store_has_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        mortise.Session(CHAIN, **options)


def test_a_child_that_is_forked_after_a_run_computes_on_as_many_threads(python, tmp_path):
    script = """
        import os, sys
        from pathlib import Path
        import mortise, numpy as np

        session = mortise.Session(sys.argv[1])

        def threads_after_a_run():
            assert (session.run([np.ones((512, 512), np.float32)])["y"] == 512).all()
            return sum(name.read_text() == "mortise\\n" for name in Path("/proc/self/task").glob("*/comm"))

        in_parent = threads_after_a_run()
        if os.fork() == 0:
            sys.exit(0 if threads_after_a_run() == in_parent else 1)
        assert os.wait()[1] == 0
    """
    onnx.save(parse_model("g (float[n, n] x) => (y) { y = MatMul(x, x) }"), tmp_path / "square.onnx")
    python(script, tmp_path / "square.onnx")
