"""Puts Mortise in ONNX Runtime's place, in this process and in those that multiprocessing starts from it."""

import sys
from typing import Any, Unpack

from .._errors import ExecutionError
from .._options import Options, settle
from .environment import process

_IN_CHILD = "import sys; sys.path[:] = path; import mortise; mortise.install_as_onnxruntime(**options)"


class _InstalledWhenUnpickled:
    def __reduce__(self) -> tuple[object, ...]:
        # A function of ours could not be unpickled, since the child has not been given its parent's sys.path yet.
        return exec, (_IN_CHILD, {"path": sys.path, "options": process.session_defaults})


def _pass_on_to_children() -> None:
    """A child that is not forked unpickles its preparation data before it imports any of the program."""
    from multiprocessing import forkserver, spawn

    get_own_data = spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return get_own_data(name) | {"mortise": _InstalledWhenUnpickled()}

    spawn.get_preparation_data = get_preparation_data
    # The server would import the main module, and with it the real package, before any child could prevent that.
    forkserver.set_forkserver_preload([])


def install_as_onnxruntime(**options: Unpack[Options]) -> None:
    """From now on `import onnxruntime` gives Mortise. Call it before anything has imported that.

    The keywords are those of `Session`, and become the defaults of every later `InferenceSession`.
    """
    from .finder import NAME, Finder

    settled = settle(options)
    imported = sys.modules.get(NAME)
    if imported is not None and not isinstance(getattr(imported, "__loader__", None), Finder):
        raise ExecutionError(
            f"{NAME} is imported already, from {getattr(imported, '__file__', None)}. Call install_as_onnxruntime() "
            "before the imports that use it, or start the program with `python -m mortise.as_onnxruntime`"
        )
    process.session_defaults |= settled
    if not any(isinstance(finder, Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, Finder())
        _pass_on_to_children()
