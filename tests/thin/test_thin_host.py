"""The library without tools/ and Ascend's operators."""

import json
import subprocess

import numpy as np
from harness import BUILD, ROOT, environment, mortise

DIGITS = ROOT / "examples/digits"


def embed(model, tensor=DIGITS / "seven.npy"):
    command = [BUILD / "tests/thin/embed_thin", model, tensor]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment())


def test_it_runs_onnx_and_compiled_models(tmp_path):
    assert mortise("compile", DIGITS / "model.onnx", "--output", tmp_path / "model.mtm", "--strip").returncode == 0
    assert [embed(model).stdout for model in (DIGITS / "model.onnx", tmp_path / "model.mtm")] == ["7\n"] * 2


def test_it_runs_a_single_op_file_only_once_that_is_compiled(tmp_path):
    tensor = {"format": "ND", "shape": [2], "type": "int64"}
    entry = {"op": "SplitD", "input_desc": [tensor], "output_desc": [tensor | {"shape": [1]}] * 2}
    attrs = [{"name": name, "type": "int", "value": value} for name, value in (("split_dim", 0), ("num_split", 2))]
    (tmp_path / "op.json").write_text(json.dumps([entry | {"attr": attrs}]))
    np.save(tmp_path / "x.npy", np.int64([41, 42]))
    assert "thin build" in embed(tmp_path / "op.json", tmp_path / "x.npy").stderr
    done = mortise("compile", tmp_path / "op.json", "--output", tmp_path / "op.mtm")
    assert done.returncode == 0, done.stderr
    assert embed(tmp_path / "op.mtm", tmp_path / "x.npy").stdout == "41\n"
