"""These tests judge Mortise by ONNX Runtime, in an environment of their own that `./dev test` makes."""

import os
import sys

import pytest
from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ.pop("MORTISE_PLUGIN_PATH", None)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
