"""Writes the fuzzers' first inputs to FOLDER/TARGET: whatever our own tests give to the mortise command."""

import hashlib
import importlib
import struct
import sys
from itertools import pairwise
from pathlib import Path

import onnx
import pytest

TESTS = Path(__file__).resolve().parents[1]
SOURCES = ["cli", "compiled", "diagnostics/test_dumps.py", "host", "single_op"]
SHAPE_FLAGS = ["--input_shape", "--dynamic_batch_size", "--dynamic_image_size", "--dynamic_dims"]
LARGEST = 16 << 10


def save(folder, target, data):
    if len(data) <= LARGEST:
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / hashlib.sha1(data).hexdigest()).write_bytes(data)


def save_file(folder, path):
    data = path.read_bytes()
    if path.suffix == ".mtm" and len(data) >= 32:
        # The target wraps a description in a header and checksums.
        save(folder, "mtm", data[32 : 32 + struct.unpack_from("<Q", data, 16)[0]])
    elif path.suffix == ".json":
        save(folder, "dump" if b'"dump"' in data else "single_op", data)
    elif path.suffix in (".onnx", ".npy"):
        save(folder, path.suffix[1:], data)
    elif path.suffix[1:].isdigit():
        save(folder, "dump", data)


def save_arguments(folder, arguments):
    following = dict(pairwise(arguments))
    save(folder, "shape_flags", "\n".join(following.get(flag, "") for flag in SHAPE_FLAGS).encode())
    for argument in arguments[1:]:
        path = Path(argument.rpartition("=")[2])
        if path.is_absolute() and path.is_file():
            save_file(folder, path)


def main(folder):
    def on_event(event, details):
        if event == "subprocess.Popen" and Path(details[0]).name == "mortise":
            save_arguments(folder, [str(argument) for argument in details[1]])

    sys.addaudithook(on_event)
    # Some files are only ever written, so what the tests leave behind counts too.
    left_behind = folder.with_name("seed-tests")
    pytest.main(["-q", "--tb=line", f"--basetemp={left_behind}", *(str(TESTS / source) for source in SOURCES)])
    # tests/onnx runs the standard's cases, which have no files of their own.
    sys.path.append(str(TESTS / "support"))
    for case in importlib.import_module("onnx_cases").node_cases():
        onnx.save(case.model, left_behind / f"{case.name}.onnx")
    for path in left_behind.rglob("*"):
        if path.is_file():
            save_file(folder, path)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
