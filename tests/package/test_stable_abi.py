"""The wheel for Python 3.12 and later."""

import sysconfig
import zipfile
from pathlib import Path

import pytest
from harness import ROOT
from vendor import succeed

DIGITS = ROOT / "examples/digits"

# What nanobind does in another way under the stable ABI: lists, subclasses, exceptions, capsules and weak references.
SCRIPT = f"""
from pathlib import Path

import numpy as np
import mortise

seven = np.load("{DIGITS}/seven.npy")
session = mortise.Session("{DIGITS}/model.onnx")
print(Path(mortise._native.__file__).name, session.run({{"image": seven}})["digit"])

tensor = session.allocate(seven.shape, seven.dtype)
tensor.copy_from(seven)
assert (np.from_dlpack(tensor) == seven).all()
assert session.run({{"image": tensor}})["digit"] == 7
try:
    session.run({{"image": seven[..., 1:]}})
except mortise.InvalidArgumentError as error:
    print("image" in str(error))
"""


def test_the_names_tell_pip_where_they_run(packages):
    tags = [Path(wheel).stem.split("-")[2:] for wheel in packages[:2]]
    assert [(python, abi) for python, abi, _ in tags] == [("cp311", "cp311"), ("cp312", "abi3")]
    assert all(platform.startswith("manylinux_2_28_") for _, _, platform in tags)


def test_the_wheels_differ_only_in_their_module(packages):
    def files(wheel):
        members = zipfile.ZipFile(wheel).infolist()
        return {(member.filename, member.CRC) for member in members if member.filename.startswith("mortise/")}

    different = sorted(name for name, _ in files(packages[0]) ^ files(packages[1]))
    assert [name.split(".")[:2] for name in different] == [
        ["mortise/_native", "abi3"],
        ["mortise/_native", sysconfig.get_config_var("SOABI")],
    ]


def test_the_module_calls_only_the_stable_abi(packages):
    succeed(ROOT / ".env/python3.12/bin/abi3audit", "--strict", packages[1])


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_pip_chooses_it_and_it_runs_the_digits_model(packages, version, tmp_path):
    succeed(
        ROOT / f".env/python{version}/bin/python", "-m", "venv", "--without-pip", "--system-site-packages", tmp_path
    )
    python = tmp_path / "bin/python"
    succeed(python, "-m", "pip", "install", "--no-index", "--find-links", Path(packages[1]).parent, "mortise")
    assert succeed(python, "-c", SCRIPT, cwd=tmp_path) == "_native.abi3.so [7]\nTrue\n"
    printed = succeed(tmp_path / "bin/mortise", "run", DIGITS / "model.onnx", "--input", DIGITS / "seven.npy")
    assert printed.splitlines()[0].split() == ["digit", "int64[1]", "7"]
