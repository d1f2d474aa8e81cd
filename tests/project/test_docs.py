"""The manual's commands work, and its links lead somewhere."""

import re
import subprocess

import pytest
from harness import BUILD, ROOT
from vendor import ENVIRONMENT, succeed

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run_python(script):
    """In the environment that has ONNX Runtime too."""
    succeed(ROOT / ".env/peers/bin/python", "-c", script, cwd=ROOT, PYTHONPATH=str(BUILD / "python"))


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a folder that looks like a checkout, whose ./dev uses the build under test."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "dev").write_text(
        f"""#!/bin/sh
        case $1 in
          run) exec build/bin/mortise "$@" ;;
          exec) exec "{ROOT}/dev" "$@" ;;
          test | package) ;;  # These would run this test again, and tests/package.
          *) exit 2 ;;
        esac"""
    )
    (tmp_path / "dev").chmod(0o755)

    def run(script):
        environment = ENVIRONMENT | {"HOME": str(tmp_path)}
        done = subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_readme(shell, tmp_path):
    printed = shell("".join(blocks("README.md", "sh")))
    assert re.search(r"digit +int64\[1\] +7", printed)
    assert "0 failed" in printed
    assert "No divergence" in printed
    assert (tmp_path / "digits.html").exists()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples(page):
    scripts = blocks(page, "python")
    assert scripts
    for script in scripts:
        run_python(script)


def test_the_providers_examples():
    unregister = "del session, options\nonnxruntime.unregister_execution_provider_library('MortiseExecutionProvider')\n"
    run_python(unregister.join(blocks("docs/execution-provider.md", "python")))


def test_the_tutorial(shell, tmp_path):
    steps = blocks("docs/writing-a-store.md", "sh")
    edit = next(i for i, step in enumerate(steps) if "ctest" in step)
    assert re.search(r"my_store +\d", shell("".join(steps[:edit])))

    source = tmp_path / "my_store/store.cpp"
    new_table = blocks("docs/writing-a-store.md", "cpp")[0]
    edited, count = re.subn(
        r"std::vector<Op> Ops\(\) \{.*?\}\s*;\s*\}\n", lambda _: new_table, source.read_text(), count=1, flags=re.DOTALL
    )
    assert count == 1
    source.write_text(edited)
    steps = [step for step in steps[edit:] if "pip " not in step]  # tests/package builds wheels.
    printed = shell(
        "PATH=~/mortise/bin:$PATH\n" + "".join(steps) + "mortise check-plugin my_store/build/libmy_store.so"
    )
    assert re.search(r"passed +LeakyRelu", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL))
    assert not [target for target in targets if not (page.parent / target).exists()]
