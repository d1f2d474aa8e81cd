"""Language models: a prompt, and then a token at a time, against ONNX Runtime with its own shared cache."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import product
from pydoc_data.topics import topics

import numpy as np
from zoo.cache import Array, ModelFiles
from zoo.catalogue import DECODERS, FLOAT_TOLERANCE, INT4_SMOLLM2, SMOLLM2, Model
from zoo.converted import SMOLLM2_REPOSITORY
from zoo.language import DISTILGPT2

from harness import decoders, peak, worker
from harness.agreement import DisagreementError, Expectation
from harness.decoders import Decoder
from harness.engines import ONNX_RUNTIME
from harness.race import Race, on_threads
from harness.table import Table

PROMPT = 256
STEPS = 64
CAPACITY = 512
# Activations of 8 bits move the logits enough to swap two tokens that are nearly level.
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Turn:
    prompt_ms: float
    token_ms: float
    choices: Array  # The greedy token after the prompt and after each step.
    logits: Array  # Of the last step.


def decode(race: Race) -> None:
    models = race.among([*SMOLLM2, *DECODERS])
    names = [model.name for model in models]
    headings = ["Threads", "Same token", "Mortise", "Bound", "8x capacity", ONNX_RUNTIME, "Ratio", "Of memory's limit"]
    tokens = Table(f"A token after {PROMPT}, in ms", names, headings)
    prompts = []
    for model, threads in product(models, race.thread_counts):
        files = model.files()
        ours, bound, roomy, theirs = _best_turns(race, model, files, threads)
        same = min(_agreement(model, turn, theirs) for turn in (ours, bound, roomy))
        times = [turn.token_ms for turn in (ours, bound, roomy, theirs)]
        ratio = ours.token_ms / theirs.token_ms
        share = peak.reading_ms(worker.in_fresh_process(_product_bytes, files), threads) / ours.token_ms
        tokens.print_row(model.name, threads, f"{same:.0%}", *(f"{x:.2f}" for x in (*times, ratio)), f"{share:.0%}")
        prompts.append((model.name, threads, ours.prompt_ms, theirs.prompt_ms))

        work = f"{model.name}, {on_threads(threads)}"
        race.record(f"A token of {work}", ratio, 0.67 if model == INT4_SMOLLM2 else 0.85)
        if model == INT4_SMOLLM2:
            race.record(f"A prompt of {work}", ours.prompt_ms / theirs.prompt_ms, 0.67)
            race.record(f"Eight times the capacity, {work}", roomy.token_ms / ours.token_ms, 1.1)
    table = Table(f"A prompt of {PROMPT} tokens, in ms", names, ["Threads", "Mortise", ONNX_RUNTIME, "Ratio"])
    for name, threads, our_ms, their_ms in prompts:
        table.print_row(name, threads, f"{our_ms:.0f}", f"{their_ms:.0f}", f"{our_ms / their_ms:.2f}")


def _best_turns(race: Race, model: Model, files: ModelFiles, threads: int) -> list[Turn]:
    """Mortise with a state, with bindings, and with a state of eight times the capacity; and then ONNX Runtime."""
    package = race.mortise.package_folder
    # Only GroupQueryAttention can use one buffer as both past and present.
    shared = CAPACITY if model in SMOLLM2 else None
    sides: list[Callable[[], Decoder]] = [
        partial(decoders.MortiseState, package, files, threads, CAPACITY),
        partial(decoders.mortise_bound, package, files, threads, shared),
        partial(decoders.MortiseState, package, files, threads, 8 * CAPACITY),
        partial(decoders.onnx_runtime, files, threads, shared),
    ]
    text = worker.in_fresh_process(_text, SMOLLM2_REPOSITORY if model in SMOLLM2 else DISTILGPT2)
    with ExitStack() as stack:
        workers = [stack.enter_context(worker.started(side)) for side in sides]
        rounds = [[each.ask(_turn, text) for each in workers] for _ in range(race.rounds)]
    return [
        Turn(min(t.prompt_ms for t in turns), min(t.token_ms for t in turns), turns[-1].choices, turns[-1].logits)
        for turns in zip(*rounds, strict=True)
    ]


def _text(repository: str) -> list[int]:
    """Prose that comes with Python. A text that repeats itself would make every choice an easy one."""
    from transformers import AutoTokenizer

    prose = " ".join(topics["execmodel"].split()[: 2 * (PROMPT + STEPS)])
    return list(AutoTokenizer.from_pretrained(repository).encode(prose)[: PROMPT + STEPS])


def _turn(decoder: Decoder, text: list[int]) -> Turn:
    """Every side is fed the same text, whatever it would have chosen."""
    decoder.reset()
    times, choices = [], []
    for tokens in [text[:PROMPT], *([token] for token in text[PROMPT:])]:
        start = time.perf_counter()
        logits = decoder.feed(tokens)
        times.append(1e3 * (time.perf_counter() - start))
        choices.append(logits.argmax())
    return Turn(times[0], statistics.median(times[1:]), np.array(choices), logits.copy())


def _agreement(model: Model, ours: Turn, theirs: Turn) -> float:
    if model != INT4_SMOLLM2:
        Expectation({"logits": theirs.logits}, FLOAT_TOLERANCE).require(model.name, [ours.logits])
    same = float(np.mean(ours.choices == theirs.choices))
    if same < LEAST_AGREEMENT:
        raise DisagreementError(f"{model.name} chose {ONNX_RUNTIME}'s token at only {same:.0%} of the steps")
    return same


def _product_bytes(files: ModelFiles) -> int:
    """A table of embeddings counts only if a product reads it too, since a step looks up one row."""
    import onnx

    graph = onnx.load(files.model).graph
    read = {name for node in graph.node if not node.op_type.startswith("Gather") for name in node.input[:3]}
    return sum(len(tensor.raw_data) for tensor in graph.initializer if tensor.name in read)
