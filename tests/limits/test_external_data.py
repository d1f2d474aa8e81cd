"""A model names the files that hold its weights, and must not get at any others."""

import os

import numpy as np
import onnx
import pytest
from files import run_file
from harness import mortise_json, parse_model

WEIGHTS = np.float32([1, 2, 3, 4])
OUTSIDE = "it lies outside the model's folder"


def save(path, location, count=4, **entries):
    model = parse_model("g () => (float[?] y) { y = Neg(w) }")
    tensor = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[count])
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


def check_runs(model):
    assert run_file(model)[0][0].tolist() == (-WEIGHTS).tolist()


@pytest.fixture
def folder(tmp_path):
    """Beside it are a file, and a folder whose name starts like its own."""
    for name in ("model/data", "model-2"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("model/data/w.bin", "model-2/w.bin", "secret.bin"):
        WEIGHTS.tofile(tmp_path / name)
    for name, target in {"inner": "data/w.bin", "out": "../secret.bin", "up": "..", "twin": "../model-2"}.items():
        (tmp_path / "model" / name).symlink_to(target)
    return tmp_path / "model"


@pytest.mark.parametrize("location", ["data/w.bin", "./data/../data/w.bin", "inner"])
def test_inside_the_folder(folder, location):
    check_runs(save(folder / "m.onnx", location))


def test_a_folder_that_is_reached_by_a_link(folder, tmp_path):
    save(folder / "m.onnx", "data/w.bin")
    (tmp_path / "current").symlink_to(folder)
    check_runs(tmp_path / "current/m.onnx")


@pytest.mark.parametrize(
    "location",
    ["../secret.bin", "data/../../secret.bin", "../absent", "{tmp}/secret.bin", "out", "up/secret.bin", "twin/w.bin"],
)
def test_outside_the_folder(folder, location, refusal, tmp_path):
    assert OUTSIDE in refusal("run", save(folder / "m.onnx", location.format(tmp=tmp_path)))


def test_the_cache_of_a_model_hub(refusal, tmp_path):
    """Its snapshots are links, named as the model expects, to files that are named by their hash."""
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots/rev/onnx"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    for path in (blobs / "d474", tmp_path / "token"):
        WEIGHTS.tofile(path)
    for name, target in {"m.onnx": "blobs/a1b2", "m.onnx_data": "blobs/d474", "stray": "token"}.items():
        (snapshot / name).symlink_to(f"../../../{target}")
    save(blobs / "a1b2", "m.onnx_data")
    check_runs(snapshot / "m.onnx")
    for location in ("../../../blobs/d474", blobs / "d474", "stray"):
        save(blobs / "a1b2", location)
        assert OUTSIDE in refusal("run", snapshot / "m.onnx")


class Hub:
    """Hugging Face's cache. A shared blob is only linked from its repository, into a store that all of them use."""

    def __init__(self, root):
        self.store, self.repository = root / "blobs", root / "models--owner--name"
        self.snapshot = self.repository / "snapshots/rev/onnx"
        self.marker = self.store / ".huggingface-shared-blobs"
        for folder in (self.store, self.snapshot):
            folder.mkdir(parents=True)
        self.marker.write_text("1\n")

    def add(self, name, digest, is_shared, repository=None):
        """Makes the links, and returns the path that is left to write."""
        blob = (repository or self.repository) / "blobs" / digest[::-1]
        blob.parent.mkdir(parents=True, exist_ok=True)
        (self.snapshot / name).symlink_to(os.path.relpath(blob, self.snapshot))
        if not is_shared:
            return blob
        (self.store / digest[:2]).mkdir()
        blob.symlink_to(f"../../blobs/{digest[:2]}/{digest}")
        return self.store / digest[:2] / digest


MODEL_DIGEST, DATA_DIGEST = "a1b2" * 16, "c3d4" * 16


@pytest.mark.parametrize("is_data_shared", [False, True])
@pytest.mark.parametrize("is_model_shared", [False, True])
def test_shared_blobs_of_a_model_hub(tmp_path, is_model_shared, is_data_shared):
    hub = Hub(tmp_path / "hub")
    save(hub.add("m.onnx", MODEL_DIGEST, is_model_shared), "m.onnx_data")
    WEIGHTS.tofile(hub.add("m.onnx_data", DATA_DIGEST, is_data_shared))
    (tmp_path / "moved").symlink_to("hub")
    (tmp_path / "mine").mkdir()
    for name in ("m.onnx", "m.onnx_data"):
        (tmp_path / "mine" / name).symlink_to(hub.snapshot / name)
    for folder in (hub.snapshot, tmp_path / "moved" / hub.snapshot.relative_to(tmp_path / "hub"), tmp_path / "mine"):
        run = mortise_json("run", "m.onnx", "--output-dir", tmp_path, cwd=folder)
        assert np.load(run["outputs"][0]["file"]).tolist() == (-WEIGHTS).tolist()


@pytest.mark.parametrize("is_model_shared", [False, True])
@pytest.mark.parametrize(
    "fault", ["dots", "absolute", "other repository", "blob links out", "store links out", "no marker"]
)
def test_shared_blobs_open_no_other_way_out(tmp_path, refusal, is_model_shared, fault):
    hub = Hub(tmp_path / "hub")
    repository = tmp_path / "hub/models--other--name" if fault == "other repository" else None
    data = hub.add("m.onnx_data", DATA_DIGEST, fault != "blob links out", repository)
    if fault.endswith("links out"):
        data.symlink_to(tmp_path / "token")
    if fault == "no marker":
        hub.marker.unlink()
    WEIGHTS.tofile(data)
    location = {"dots": os.path.relpath(data, hub.snapshot), "absolute": data}.get(fault, "m.onnx_data")
    save(hub.add("m.onnx", MODEL_DIGEST, is_model_shared), location)
    assert OUTSIDE in refusal("run", hub.snapshot / "m.onnx")


@pytest.mark.parametrize(
    ("location", "entries", "words"),
    [
        ("pipe", {}, "not a regular file"),
        ("data", {}, "not a regular file"),
        ("loop", {}, "cannot open it"),
        ("", {}, "not the name of a file"),
        ("data/w.bin", {"offset": 2**64 - 8}, f"it has 16 bytes; wanted 16 from offset {2**64 - 8}"),
        ("data/w.bin", {"offset": -1}, "wanted a number"),
        ("data/w.bin", {"count": 2**34}, f"it has 16 bytes; wanted {2**36}"),
    ],
)
def test_what_cannot_be_read(folder, location, entries, words, refusal):
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to("loop")
    assert words in refusal("run", save(folder / "m.onnx", location, **entries))
