"""Includes point the way that docs/architecture.md says."""

import re

import pytest
from harness import ROOT

ORDER = ["base", "graph", "registry", "compiler", "runtime", "diagnostics", "api"]
ALLOWED = {f"host/{name}": set(ORDER[: i + 1]) for i, name in enumerate(ORDER)} | {
    "host/frontend": {"base", "graph", "frontend"},
    "host/cli": {"cli"},
    "python": set(),
    "plugins": set(),
    "plugin_sdk": set(),
    "examples": set(),
}
ALLOWED["host/diagnostics"].add("frontend")
ALLOWED["host/api"].add("frontend")
# The command shares the library's handling of files, and starts its worker.
EXCEPTIONS = {
    *((f"host/cli/{name}.cpp", "base") for name in ("compile", "data_set", "main", "output")),
    ("host/cli/worker_main.cpp", "api"),
}


def sources_in(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cpp", ".hpp")]
    assert files
    return files


@pytest.mark.parametrize("folder", ALLOWED)
def test_includes_point_one_way(folder):
    layers = {*ORDER, "frontend", "cli", "host", ".."}
    found = {
        (str(path.relative_to(ROOT)), layer)
        for path in sources_in(folder)
        for layer in re.findall(r'^#include ["<]([^/">]+)/', path.read_text(), re.MULTILINE)
        if layer in layers - ALLOWED[folder]
    }
    assert found <= EXCEPTIONS


def test_the_library_names_no_store():
    naming = [path for path in sources_in("host") if re.search(r'"(aicore|aicpu|host_cpu)"', path.read_text())]
    assert not naming
