"""Greedy decoding with a growing key-value cache, so that every step has shapes that the session has not seen."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from zoo.cache import Array, ModelFiles, Tensors
from zoo.catalogue import DECODERS

from harness import agreement, worker
from harness.engines import ONNX_RUNTIME, Engine, MortiseSession, OnnxRuntime
from harness.race import Race, on_threads
from harness.table import Table

STEPS = 128


@dataclass(frozen=True)
class Decoded:
    tokens: Array
    logits: Array  # Of the last step.
    milliseconds: float


def decode(race: Race) -> None:
    models = race.among(DECODERS)
    headings = ["Threads", "Error", "Mortise, ms", f"{ONNX_RUNTIME}, ms", "Ratio"]
    table = Table(f"Decoding {STEPS} tokens in a fresh session, per token", [model.name for model in models], headings)
    for model, threads in product(models, race.thread_counts):
        files = model.files()
        engines = (
            partial(MortiseSession, race.mortise.package_folder, files.model, threads),
            partial(OnnxRuntime, files.model, threads),
        )
        rounds = []
        for _ in range(race.for_long_turns().rounds):
            ours, theirs = (worker.in_fresh_process(_decode, engine, files) for engine in engines)
            expected = {"tokens": theirs.tokens, "logits": theirs.logits}
            error = agreement.Expectation(expected, model.tolerance).require(model.name, [ours.tokens, ours.logits])
            rounds.append((ours.milliseconds, theirs.milliseconds))
        our_ms, their_ms = (min(times) / STEPS for times in zip(*rounds, strict=True))
        table.print_row(
            model.name, threads, error, *(f"{value:.2f}" for value in (our_ms, their_ms, our_ms / their_ms))
        )
        race.record(f"Decoding {model.name}, {on_threads(threads)}", our_ms / their_ms, 1)


def _decode(open_engine: Callable[[], Engine], files: ModelFiles) -> Decoded:
    """Continues the first of the model's texts. Reading that text is the untimed first run."""
    engine = open_engine()
    outputs = engine.run({name: value[:1] for name, value in files.load_inputs().items()})
    tokens = []
    start = time.perf_counter()
    for _ in range(STEPS):
        tokens.append(outputs["logits"][0, -1].argmax())
        outputs = engine.run(_next_inputs(tokens[-1], outputs))
    return Decoded(np.array(tokens), outputs["logits"].copy(), 1e3 * (time.perf_counter() - start))


def _next_inputs(token: int, outputs: Tensors) -> Tensors:
    cache = {name.replace("present", "past"): value for name, value in outputs.items() if name != "logits"}
    length = cache["past.0.key"].shape[2]
    return {
        "input_ids": np.array([[token]], np.int64),
        "attention_mask": np.ones([1, length + 1], np.int64),
        "position_ids": np.array([[length]], np.int64),
        **cache,
    }
