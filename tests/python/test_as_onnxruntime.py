"""`import onnxruntime` gives Mortise. The real one is absent here, and present in tests/peers."""

import os
import subprocess
import sys

import pytest
from harness import BUILD, ROOT

REPORT = """
import sys
if __name__ == "__main__":
    print(sys.argv, sys.path[0], __spec__ and __spec__.name, sys.modules["__main__"].__dict__ is globals())
    sys.exit(3)
"""


def start(*arguments, cwd):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(BUILD / "python"), str(cwd / "site")])}
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def swapped(*arguments, cwd):
    return start("-m", "mortise.as_onnxruntime", *arguments, cwd=cwd)


def test_the_ways_that_programs_look_for_it(python):
    script = """
        import importlib.metadata, importlib.util, sys
        import mortise
        assert importlib.util.find_spec("onnxruntime") is None
        for _ in range(2):
            mortise.install_as_onnxruntime(exclude="aicore")
            assert importlib.util.find_spec("onnxruntime")
            import onnxruntime
        assert len([finder for finder in sys.meta_path if "mortise" in type(finder).__module__]) == 1
        assert importlib.metadata.version("onnxruntime") == onnxruntime.__version__ == "1.32.0"
        assert importlib.metadata.packages_distributions()["onnxruntime"] == ["onnxruntime"]
        assert issubclass(onnxruntime.capi.onnxruntime_pybind11_state.Fail, mortise.Error)
        assert importlib.util.find_spec("onnxruntime.quantization") is None

        from onnxruntime.transformers.io_binding_helper import TypeHelper
        session = onnxruntime.InferenceSession(sys.argv[1])
        assert "aicore" not in {node["store"] for node in session.session.explain()["nodes"]}
        assert TypeHelper.get_io_numpy_type_map(session)["digit"].__name__ == "int64"
    """
    python(script, ROOT / "examples/digits/model.onnx")


@pytest.mark.parametrize(
    ("ours", "pythons"),
    [
        (["app/main.py"], None),
        (["app/"], None),
        (["-m", "app.main"], None),
        (["-c", REPORT], None),
        (["app"], ["-m", "app"]),
    ],
    ids=["script", "folder", "module", "code", "package by name"],
)
def test_a_program_starts_as_python_starts_it(tmp_path, ours, pythons):
    (tmp_path / "app").mkdir()
    for name in ("main.py", "__main__.py"):
        (tmp_path / "app" / name).write_text(REPORT)
    status, printed, _ = start(*pythons or ours, "--help", cwd=tmp_path)
    assert status == 3
    assert swapped(*ours, "--help", cwd=tmp_path) == (3, printed.replace("/ __main__", " __main__"), "")


def test_an_installed_command_and_one_that_is_not(tmp_path):
    (info := tmp_path / "site/tool-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: tool\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[console_scripts]\nmy-tool = tool:main\n")
    (tmp_path / "site/tool.py").write_text("import onnxruntime, sys\ndef main(): return len(sys.argv)")
    assert swapped("my-tool", "a", "b", "c", cwd=tmp_path) == (4, "", "")
    status, _, error = swapped("absent.py", cwd=tmp_path)
    assert status == 2
    assert "'absent.py' is no script, module or installed command" in error


def test_children_get_it_too(tmp_path):
    (tmp_path / "main.py").write_text("""
import multiprocessing, onnxruntime
def report():
    print(onnxruntime.get_build_info().split()[0])
if __name__ == "__main__":
    for method in ("spawn", "forkserver"):
        child = multiprocessing.get_context(method).Process(target=report)
        child.start()
        child.join()
""")
    assert swapped("main.py", cwd=tmp_path) == (0, "Mortise\nMortise\n", "")
