"""Includes point the way that docs/architecture.md says."""

import re

import pytest
from harness import ROOT

ORDER = ["base", "graph", "ops", "registry", "compiler", "planner", "runtime", "api", "tools"]
ALLOWED = {f"host/{name}": set(ORDER[: i + 1]) for i, name in enumerate(ORDER)} | {
    "host/frontend": {"base", "graph", "ops", "frontend"},
    "host/cli": {"cli", "tools"},
    "python": set(),
    "integrations": set(),
    "plugins": set(),
    "plugin_sdk": set(),
    "examples": set(),
}
ALLOWED["host/api"].add("frontend")
ALLOWED["host/tools"].add("frontend")
# The command shares the library's handling of files, and its names of signals.
EXCEPTIONS = {(f"host/cli/{name}.cpp", "base") for name in ("compile", "data_set", "main", "plugin_crash")}
# These tools are linked into the command, which may use no other.
IN_THE_COMMAND = {"new_plugin", "output", "page"}


def sources_in(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cpp", ".hpp")]
    assert files
    return files


@pytest.mark.parametrize("folder", ALLOWED)
def test_includes_point_one_way(folder):
    found = {
        (str(path.relative_to(ROOT)), layer)
        for path in sources_in(folder)
        for name, layer in re.findall(r'^#include ["<](([^/">]+)/[^">]+)', path.read_text(), re.MULTILINE)
        if (layer in ("host", "..") or (ROOT / "host" / name).exists()) and layer not in ALLOWED[folder]
    }
    assert found <= EXCEPTIONS


def includes_of(folder):
    return {name for path in sources_in(folder) for name in re.findall(r'^#include "(.+)"', path.read_text(), re.M)}


def test_the_command_uses_only_the_public_api():
    used = includes_of("host/cli").union(*(includes_of(f"host/tools/{tool}") for tool in IN_THE_COMMAND))
    assert {name.split("/")[1] for name in used if name.startswith("tools/")} == IN_THE_COMMAND
    assert {name.split("/")[0] for name in used if "/" in name} <= {"base", "cli", "mortise", "tools"}


def test_the_thin_host_includes_nothing_of_ascend():
    full = ("host/tools/", "host/cli/", "host/ops/ascend/", "host/frontend/single_op/")
    thin = [path for path in sources_in("host") if not str(path.relative_to(ROOT)).startswith(full)]
    assert not [path for path in thin if re.search(r'#include "(ops/ascend|frontend/single_op)/', path.read_text())]


def test_only_patterns_ask_for_an_operator_by_name():
    asking = {path.name for path in sources_in("host") if re.search(r'(\.|->)Is\("', path.read_text())}
    assert asking == {"atan2.cpp", "patterns.cpp", "qdq.cpp", "qdq_group.cpp"}


def test_the_library_names_no_store():
    naming = [path for path in sources_in("host") if re.search(r'"(aicore|aicpu|host_cpu)"', path.read_text())]
    assert not naming
