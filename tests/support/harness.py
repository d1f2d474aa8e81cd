"""Runs the built command on small models, as a user would."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MORTISE_BUILD_DIR", ROOT / "build"))


def environment(**variables):
    inherited = {key: value for key, value in os.environ.items() if key != "MORTISE_PLUGIN_PATH"}
    return inherited | {"XDG_CACHE_HOME": str(BUILD / "cache")} | {key: str(value) for key, value in variables.items()}


def mortise(*args, env=None, cwd=None, timeout=120):
    """The finished process, whatever its exit status."""
    command = [BUILD / "bin/mortise", *map(str, args)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, env=environment(**env or {}), cwd=cwd
    )


def mortise_json(*args, **kwargs):
    done = mortise(*args, "--json", **kwargs)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def parse_model(graph, opset=21, weights=None, domains=()):
    """A model from a graph in ONNX's text syntax. `weights` maps the names of initializers to arrays."""
    imports = "".join(f', "{domain}": 1' for domain in domains)
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}{imports}]>\n{graph}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(v), k) for k, v in (weights or {}).items())
    return model


@dataclass
class Run:
    status: int
    stderr: str
    outputs: list
    report: dict | None  # What `run --json` printed.


def try_run(model, inputs, *flags, env=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(model, folder / "model.onnx")
        args = ["run", folder / "model.onnx", "--json", "--output-dir", folder, "--output-format", "pb", *flags]
        for position, (input_name, array) in enumerate(inputs.items()):
            onnx.save_tensor(numpy_helper.from_array(np.asarray(array)), folder / f"input_{position}.pb")
            args += ["--input", f"{input_name}={folder}/input_{position}.pb"]
        done = mortise(*args, env=env)
        if done.returncode:
            return Run(done.returncode, done.stderr, [], None)
        files = [folder / f"output_{i}.pb" for i in range(len(model.graph.output))]
        return Run(0, done.stderr, [numpy_helper.to_array(onnx.load_tensor(f)) for f in files], json.loads(done.stdout))


def run(model, inputs, *flags, env=None):
    """The outputs of a run that must succeed."""
    result = try_run(model, inputs, *flags, env=env)
    assert result.status == 0, result.stderr
    return result.outputs


def explain(model, *flags):
    """The nodes of `explain --json`."""
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder) / "model.onnx")
        return mortise_json("explain", Path(folder) / "model.onnx", *flags)["nodes"]


def plugin_dir(name):
    """The flags that add one of the test plugins."""
    return "--plugin-dir", BUILD / "test_plugins" / name


def stores_by_op(model, *flags):
    return [(node["op"], node["store"]) for node in explain(model, *flags)]
