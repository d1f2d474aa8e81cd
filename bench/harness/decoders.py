"""A language model behind one interface, on each engine, with the cache kept in that engine's fastest way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from zoo.cache import Array, ModelFiles, Tensors

from harness.engines import OnnxRuntime, import_mortise


class Decoder(ABC):
    def __init__(self, files: ModelFiles) -> None:
        example = files.load_inputs()
        self._names = [name for name in example if not name.startswith("past")]
        # For each input of the cache: its output, and its heads and their size.
        self._cache = {
            name: ("present" + name[name.index(".") :], value.shape[1], value.shape[3])
            for name, value in example.items()
            if name not in self._names
        }
        self._length = 0

    def reset(self) -> None:
        self._length = 0

    def feed(self, tokens: Sequence[int]) -> Array:
        """The logits after the last of them."""
        start, self._length = self._length, self._length + len(tokens)
        inputs = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones([1, self._length], np.int64),
            "position_ids": np.arange(start, self._length)[None],
        }
        last: Array = self._logits({name: inputs[name] for name in self._names})[0, -1]
        return last

    @abstractmethod
    def _logits(self, inputs: Tensors) -> Array: ...


class MortiseState(Decoder):
    def __init__(self, package_folder: Path, files: ModelFiles, threads: int, capacity: int) -> None:
        super().__init__(files)
        state = {name: output for name, (output, *_) in self._cache.items()}
        mortise = import_mortise(package_folder)
        self._session = mortise.Session(files.model, threads=threads, state=state, state_capacity=capacity)

    def reset(self) -> None:
        super().reset()
        self._session.reset_state()

    def _logits(self, inputs: Tensors) -> Array:
        logits: Array = self._session.run(inputs)["logits"]
        return logits


class Bound(Decoder):
    """With a capacity, one buffer is both past and present. Without, a step's outputs are the next's inputs."""

    def __init__(self, runtime: Any, session: Any, files: ModelFiles, capacity: int | None) -> None:
        super().__init__(files)
        self._runtime, self._session, self._capacity = runtime, session, capacity
        self._binding = session.io_binding()
        self._binding.bind_output("logits")
        self._bind_empty_cache()

    def reset(self) -> None:
        super().reset()
        if self._capacity is None:
            self._bind_empty_cache()

    def _bind_empty_cache(self) -> None:
        for name, (output, heads, size) in self._cache.items():
            zeros = np.zeros([1, heads, self._capacity or 0, size], np.float32)
            value = self._runtime.OrtValue.ortvalue_from_numpy(zeros)
            self._binding.bind_ortvalue_input(name, value)
            if self._capacity is not None:
                self._binding.bind_ortvalue_output(output, value)

    def _logits(self, inputs: Tensors) -> Array:
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        growing = self._cache if self._capacity is None else {}
        for output in ["logits", *(output for output, *_ in growing.values())]:
            self._binding.bind_output(output)
        self._session.run_with_iobinding(self._binding)
        logits, *cache = self._binding.get_outputs()
        for name, value in zip(growing, cache, strict=False):
            self._binding.bind_ortvalue_input(name, value)
        result: Array = logits.numpy()
        return result


def onnx_runtime(files: ModelFiles, threads: int, capacity: int | None) -> Decoder:
    import onnxruntime

    return Bound(onnxruntime, OnnxRuntime(files.model, threads).session, files, capacity)


def mortise_bound(package_folder: Path, files: ModelFiles, threads: int, capacity: int | None) -> Decoder:
    mortise = import_mortise(package_folder)
    options = mortise.SessionOptions()
    options.intra_op_num_threads = threads
    return Bound(mortise, mortise.InferenceSession(files.model, options), files, capacity)
