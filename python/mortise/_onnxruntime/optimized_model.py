"""SessionOptions.optimized_model_filepath. Programs load that file later, so it must give the same results."""

import os
import shutil
import tempfile
from pathlib import Path

from .._errors import ExecutionError, InvalidArgumentError
from .._files import describe
from .._session import Session, is_onnx
from .errors import Fail, also, refusal


def _refusal(path: Path, reason: str) -> Exception:
    return refusal(f"Mortise cannot honour optimized_model_filepath '{path}': {reason}")


def _write(session: Session, path: Path) -> None:
    model = session._model
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        copy = Path(folder, "model.onnx")
        if isinstance(model, bytes):
            copy.write_bytes(model)
        else:
            shutil.copyfile(model, copy)
        if isinstance(model, bytes) or not Path(model).parent.samefile(path.parent):
            try:
                describe(copy, **(session._options | {"data_folder": path.parent}))
            except InvalidArgumentError:
                raise _refusal(path, "the model's external data is not in that folder") from None
        copy.replace(path)


def write_unchanged(session: Session, target: str | os.PathLike[str]) -> None:
    """Mortise's optimisations have no form in ONNX, so the file is a copy of the model."""
    path = Path(target).absolute()
    if path.suffix.lower() == ".ort":
        raise _refusal(path, "it does not write that format")
    if not is_onnx(session._model):
        raise _refusal(path, "the model is no ONNX file")
    if "initializers" in session._options:
        raise _refusal(path, "the file would lack the initializers that were added")
    try:
        _write(session, path)
    except OSError as error:
        raise also(ExecutionError(f"cannot write optimized_model_filepath '{path}': {error}"), Fail) from None
