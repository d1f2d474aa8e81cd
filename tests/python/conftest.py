import logging
import os
import subprocess
import sys
import textwrap

import pytest
from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ.pop("MORTISE_PLUGIN_PATH", None)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def python():
    """Runs a script in a fresh interpreter, which must succeed."""

    def run(script, *arguments, path=(), **env):
        env = os.environ | env | {"PYTHONPATH": os.pathsep.join(map(str, [BUILD / "python", *path]))}
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def device_events(caplog):
    """Gives what the counting store has done since the last call, as in "upload" or "allocate"."""
    caplog.set_level(logging.INFO, "mortise")

    def take():
        events = [text.split()[0] for name, _, text in caplog.record_tuples if name == "mortise.counting"]
        caplog.clear()
        return sorted(events)

    return take
