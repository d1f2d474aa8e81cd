"""Keeps each model in bench/models/NAME as model.onnx, with one .npy file per input."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

CACHE = Path(__file__).resolve().parent.parent / "models"

Array = NDArray[Any]
Tensors = dict[str, Array]
# Writes a model to the path given, and returns inputs for it.
Recipe = Callable[[Path], Tensors]


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    other_model: Path | None = None  # Takes the place of model.onnx.

    @property
    def model(self) -> Path:
        return self.other_model or self.folder / "model.onnx"

    @property
    def exact_model(self) -> Path:
        """It gives the expected outputs. A recipe writes it if model.onnx lets an engine lower its precision."""
        return self.model.with_name("exact.onnx")

    @property
    def plain_model(self) -> Path:
        """A recipe writes this too if model.onnx has fused operators already. It is the same network without them."""
        return self.model.with_name("plain.onnx")

    def input_files(self) -> dict[str, Path]:
        return {unquote(file.stem): file for file in sorted(self.folder.glob("*.npy"))}

    def load_inputs(self) -> Tensors:
        return {name: np.load(file) for name, file in self.input_files().items()}

    def batched(self, size: int, folder: Path) -> "ModelFiles":
        """The same model, with each input repeated along its first axis and kept in `folder`."""
        files = ModelFiles(folder, self.model)
        files.save_inputs({name: np.repeat(value, size, axis=0) for name, value in self.load_inputs().items()})
        return files

    def save_inputs(self, inputs: Tensors) -> None:
        for name, value in inputs.items():
            # ONNX names may hold slashes.
            np.save(self.folder / f"{quote(name, safe='')}.npy", np.asarray(value, order="C"))


def cached(name: str, recipe: Recipe) -> ModelFiles:
    """Runs the recipe unless its result is there. The folder appears whole or not at all."""
    folder = CACHE / name
    if not folder.is_dir():
        print(f"preparing {name}", file=sys.stderr, flush=True)
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE, prefix=".unfinished-") as scratch:
            draft = ModelFiles(Path(scratch) / name)
            draft.folder.mkdir()
            draft.save_inputs(recipe(draft.model))
            try:
                draft.folder.rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another process finished first.
                    raise
    return ModelFiles(folder)
