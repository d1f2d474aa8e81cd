"""A session owns its model, whatever happens to the files that it came from."""

import os
import shutil
from pathlib import Path

import mortise
import numpy as np
import onnx
import pytest
from harness import BUILD, parse_model

# At 5 rows the store gives back a Neg of float16, and the model must then be compiled again from its source.
WITH_STORE = {"plugin_dirs": BUILD / "test_plugins/counting", "store_options": {"counting.refuse": 5}}
KINDS = {"onnx": "model.onnx", "external": "weights.bin", "mtm": "model.mtm"}
WIDTH = 30_001  # More than a pipe holds at once, and odd, so that the packed weights are not the same bytes.


def save(folder, kind, weight):
    """The path to open. The weights are packed, so the session does not keep the originals."""
    folder.mkdir()
    weights = {"w": np.full((1, WIDTH), weight, np.float32)}
    nodes = "half = Cast<to = 10>(x) minus = Neg(half) single = Cast<to = 1>(minus) y = MatMul(single, w)"
    model = parse_model(f"g (float[n, 1] x) => (float[n, m] y) {{ {nodes} }}", weights=weights)
    onnx.save(model, folder / "model.onnx", save_as_external_data=kind == "external", location="weights.bin")
    if kind != "mtm":
        return folder / "model.onnx"
    mortise.compile(folder / "model.onnx", folder / "model.mtm", **WITH_STORE)
    return folder / "model.mtm"


def weights_seen(session, rows):
    return set(session.run([np.full((rows, 1), -1, np.float32)])["y"].ravel().tolist())


@pytest.fixture(params=KINDS)
def opened(request, tmp_path):
    """A session that has run, the file that holds its weights, and a file of the same size with other weights."""
    kind = request.param
    session = mortise.Session(save(tmp_path / "ours", kind, 1), **WITH_STORE)
    save(tmp_path / "other", kind, 2)
    assert weights_seen(session, 3) == {1}
    return session, tmp_path / "ours" / KINDS[kind], tmp_path / "other" / KINDS[kind]


@pytest.mark.parametrize("change", ["delete", "delete the folder", "rename over", "touch", "write the same"])
def test_it_can_still_be_compiled_again(opened, change):
    session, ours, other = opened
    {
        "delete": ours.unlink,
        "delete the folder": lambda: shutil.rmtree(ours.parent),
        "rename over": lambda: other.rename(ours),
        "touch": lambda: os.utime(ours, (1, 1)),
        "write the same": lambda: ours.write_bytes(ours.read_bytes()),
    }[change]()
    assert weights_seen(session, 5) == weights_seen(session, 3) == {1}
    assert session.statistics()["fallbacks"] == 1


@pytest.mark.parametrize("change", ["copy over", "empty", "halve"])
def test_a_file_that_is_written_to_gives_an_error_and_spoils_no_other_shape(opened, change):
    session, ours, other = opened
    times = ours.stat()
    if change == "copy over":
        shutil.copyfile(other, ours)
    else:
        os.truncate(ours, 0 if change == "empty" else times.st_size // 2)
    os.utime(ours, ns=(times.st_atime_ns, times.st_mtime_ns))
    for _ in range(2):
        assert weights_seen(session, 3) == weights_seen(session, 4) == {1}
        with pytest.raises(mortise.Error, match="has been written to since"):
            weights_seen(session, 5)


def test_a_model_from_a_pipe_can_be_compiled_again(python, tmp_path):
    script = """
        import os, sys, threading, numpy, mortise
        os.mkfifo(pipe := sys.argv[1] + ".pipe")
        threading.Thread(target=lambda: open(pipe, "wb").write(open(sys.argv[1], "rb").read())).start()
        session = mortise.Session(pipe, plugin_dirs=sys.argv[2], store_options={"counting.refuse": 5})
        assert (session.run([numpy.ones((5, 1), "f")])["y"] == -1).all()
    """
    python(script, save(tmp_path / "ours", "onnx", 1), WITH_STORE["plugin_dirs"])


def test_a_forked_child_of_an_isolated_session_has_the_same_model(python, tmp_path):
    script = """
        import os, sys, numpy, mortise
        session = mortise.Session(sys.argv[1], isolate="aicore")
        os.rename(sys.argv[2], sys.argv[1])
        if os.fork() == 0:
            sys.exit(int(session.run([numpy.ones((1, 1), "f")])["y"][0, 0] != -1))
        assert os.wait()[1] == 0
    """
    python(script, save(tmp_path / "ours", "onnx", 1), save(tmp_path / "other", "onnx", 2))


def test_a_run_that_fails_for_its_data_does_not_waste_the_new_placement():
    model = parse_model("g (float[n] x, int64 i) => (float y) { minus = Neg(x) y = Gather(minus, i) }")
    session = mortise.Session(model, **WITH_STORE)
    for _ in range(3):
        with pytest.raises(mortise.Error, match="out of range"):
            session.run([np.ones(5, np.float32), 9])
    assert session.run([np.ones(5, np.float32), 0])["y"] == -1
    assert session.statistics()["fallbacks"] == 1


def test_sessions_hold_no_descriptors(python, tmp_path):
    weights = {f"w{i}": np.full(300, i, np.float32) for i in range(200)}
    model = parse_model(f"g (float[300] x) => (float[300] y) {{ y = Sum(x, {', '.join(weights)}) }}", weights=weights)
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    mortise.compile(tmp_path / "model.onnx", tmp_path / "model.mtm")
    script = """
        import resource, sys, numpy, mortise
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        sessions = [mortise.Session(path) for path in sys.argv[1:] * 40]
        assert all(session.run([numpy.zeros(300, "f")])["y"][0] == 19900 for session in sessions)
    """
    python(script, tmp_path / "model.onnx", tmp_path / "model.mtm")


def resident_kilobytes(path):
    after = Path("/proc/self/smaps").read_text().split(f"{path}\n")[1:]
    return sum(int(entry.split("Rss:")[1].split()[0]) for entry in after)


@pytest.mark.parametrize("map_file", [False, True])
def test_a_compiled_file_is_used_in_place_only_if_that_is_asked_for(tmp_path, map_file):
    path = save(tmp_path / "ours", "mtm", 1)
    session = mortise.Session(path, map_file=map_file, **WITH_STORE)
    assert weights_seen(session, 3) == {1}
    assert (resident_kilobytes(path) > 0) == map_file


def test_a_shape_that_no_store_takes_spoils_no_other():
    model = parse_model("g (float[n] x) => (float[n] y) { y = Neg(x) }")
    session = mortise.Session(model, exclude=["aicore", "aicpu"], **WITH_STORE)
    for _ in range(2):
        with pytest.raises(mortise.Error, match="it dislikes that size"):
            session.run([np.ones(5, np.float32)])
        assert session.run([np.ones(3, np.float32)])["y"].tolist() == [-1] * 3
