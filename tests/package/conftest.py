"""The wheels and the tarball, as `./dev package` makes them, used with nothing of the build environment."""

import subprocess
import sys
import sysconfig
import tarfile

import pytest
from harness import BUILD, ROOT
from vendor import Installation, succeed

PACKAGING = ROOT / ".env/package"


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The wheel for Python 3.11, that for the stable ABI, and the tarball."""
    command = [PACKAGING / "bin/python", ROOT / "scripts/packaging/package.py", BUILD, tmp_path_factory.mktemp("dist")]
    return subprocess.check_output(command, text=True).splitlines()


@pytest.fixture(scope="session")
def tarball(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("un packed")
    with tarfile.open(packages[2]) as archive:
        archive.extractall(folder, filter="data")
    (prefix,) = folder.iterdir()
    return Installation(prefix)


@pytest.fixture(scope="session")
def wheel(packages, tmp_path_factory):
    """A new virtual environment that has it. PyPI's packages are borrowed, so that the tests need no network."""
    prefix = tmp_path_factory.mktemp("venv")
    succeed(sys.executable, "-m", "venv", "--without-pip", prefix)
    own, borrowed = (sysconfig.get_path("platlib", "venv", {"platbase": base}) for base in (prefix, PACKAGING))
    (prefix / own / "borrowed.pth").write_text(borrowed)
    succeed(prefix / "bin/python", "-m", "pip", "install", "--no-index", packages[0])
    return Installation(prefix)
