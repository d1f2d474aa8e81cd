"""Bugs that show only with lengths at launch, with state, or where the host grants a shared buffer."""

import json
import shlex

import pytest
from harness import BUILD, mortise

GROWING = BUILD / "test_plugins/growing/libgrowing.so"

# The operator that has the bug, and what the report must say.
BUGS = {
    "loops_to_capacity": ("Neg", "one task for the lengths", "writes past the end of output 0"),
    "workspace_short_of_capacity": ("Neg", "one task for the lengths", "writes past the end of its workspace"),
    "divides_by_capacity": ("GlobalAveragePool", "one task for the lengths", "result is wrong"),
    "in_place_clears_first": ("Neg", "with in_place granted", "result is wrong"),
    "append_never_copies": ("Concat", "as state", "result is wrong"),
    "append_clears_first": ("Concat", "with append granted", "changes input 0"),
    "appends_to_rows": ("Concat", "with append granted", "changes input 0"),
    "append_pads_the_end": ("Concat", "with append granted", "writes past the end of output 0"),
    "trusts_the_first_part": ("Concat", "inside_output granted to one input only", "result is wrong"),
}


def check(*flags, cwd):
    report = json.loads(mortise("check-plugin", GROWING, "--json", *flags, cwd=cwd).stdout)
    return {entry["name"]: entry for entry in report["checks"]}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_named_and_replayed(bug, tmp_path):
    op, circumstance, fault = BUGS[bug]
    entry = check("--option", f"growing.bug={bug}", "--ops", op, cwd=tmp_path)[op]
    assert not entry["passed"]
    assert circumstance in entry["detail"]
    assert fault in entry["detail"]

    replay = shlex.split(entry["replay"])[1:]
    assert mortise(*replay, cwd=tmp_path).returncode == 1
    assert mortise(*(word.replace(f"bug={bug}", "bug=") for word in replay), cwd=tmp_path).returncode == 0


def test_without_a_bug_it_passes_and_says_what_was_covered(tmp_path):
    checks = check(cwd=tmp_path)
    assert [entry for entry in checks.values() if not entry["passed"]] == []
    for op, granted in {"Concat": ["append", "inside_output"], "GlobalAveragePool": [], "Neg": ["in_place"]}.items():
        assert checks[op]["coverage"]["granted"] == granted
        assert checks[op]["coverage"]["cases_with_lengths"] >= 4
        assert "cases with lengths at launch" in checks[op]["detail"]
