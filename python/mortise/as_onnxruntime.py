"""Runs a Python program with Mortise in the place of ONNX Runtime.

usage: python -m mortise.as_onnxruntime PROGRAM [ARGUMENT...]
       python -m mortise.as_onnxruntime -m MODULE [ARGUMENT...]
       python -m mortise.as_onnxruntime -c CODE [ARGUMENT...]

PROGRAM is a script, a module, a command that a Python package has installed, or a folder with a __main__.py.
"""

import builtins
import importlib.abc
import importlib.metadata
import importlib.util
import os
import shutil
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import NoReturn

from . import install_as_onnxruntime


def _stop(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise SystemExit(2)


def _search_first(folder: str) -> None:
    """`-m` has put the working directory there, unless Python was told to put nothing."""
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _run_as_main(code: CodeType | None, **attributes: object) -> None:
    # Unlike runpy's, this module stays in sys.modules, where threads and exit handlers that pickle look for it.
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(attributes, __builtins__=builtins)
    exec(code or "", vars(main))


def _runnable(name: str) -> ModuleSpec | None:
    """Of the module, or of the package's __main__."""
    parent = name.rpartition(".")[0]
    if not all(name.split(".")) or os.sep in name:
        return None
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{parent}.".startswith(f"{error.name}.") and error.name != name:
            raise
        return None
    if spec is not None and spec.submodule_search_locations is not None:
        return importlib.util.find_spec(f"{name}.__main__")
    return spec


def _run_module(spec: ModuleSpec) -> None:
    loader: importlib.abc.InspectLoader = spec.loader  # type: ignore[assignment]
    code = loader.get_code(spec.name)
    _run_as_main(code, __spec__=spec, __file__=spec.origin, __package__=spec.parent, __loader__=loader)


def _run_program(name: str) -> None:
    path = Path(name).absolute()
    in_folder = PathFinder.find_spec("__main__", [str(path)])  # An archive counts as a folder.
    if path.exists() and not path.is_dir() and in_folder is None:
        _search_first(str(path.resolve().parent))
        _run_as_main(compile(path.read_bytes(), path, "exec", dont_inherit=True), __file__=str(path))
    elif not path.is_file() and (spec := _runnable(name)) is not None:
        sys.argv[0] = spec.origin or name
        _run_module(spec)
    elif in_folder is not None:
        _search_first(str(path))
        _run_module(in_folder)
    elif commands := importlib.metadata.entry_points(group="console_scripts", name=name):
        sys.argv[0] = shutil.which(name) or name
        _search_first(str(Path(sys.argv[0]).absolute().parent))
        sys.exit(commands[name].load()())
    else:
        _stop(f"mortise.as_onnxruntime: {name!r} is no script, module or installed command")


def main() -> None:
    install_as_onnxruntime()
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(__doc__)
        case ["-c", code, *arguments]:
            sys.argv[:] = ["-c", *arguments]
            _search_first("")
            _run_as_main(compile(code, "<string>", "exec", dont_inherit=True))
        case ["-m", name, *arguments]:
            sys.argv[:] = ["-m", *arguments]
            spec = _runnable(name) or _stop(f"mortise.as_onnxruntime: there is no module {name!r} to run")
            sys.argv[0] = spec.origin or name
            _run_module(spec)
        case [name, *arguments] if not name.startswith("-"):
            sys.argv[:] = [name, *arguments]
            _run_program(name)
        case _:
            _stop(__doc__)


if __name__ == "__main__":
    main()
