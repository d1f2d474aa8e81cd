"""Text encoders and a decoder."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from zoo.cache import Tensors
from zoo.exporters import Exporter, as_module, export
from zoo.samples import TEXT, encoder_tokens

BERT = "google-bert/bert-base-uncased"
DISTILGPT2 = "distilbert/distilgpt2"


def minilm(published_file: str, path: Path) -> Tensors:
    from huggingface_hub import hf_hub_download

    repository = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(repository, published_file), path)
    return encoder_tokens(repository)


def bert_base(path: Path) -> Tensors:
    from transformers import AutoModel

    network = AutoModel.from_pretrained(BERT)
    inputs = encoder_tokens(BERT)

    def forward(*tensors: Any) -> Any:
        result = network(**dict(zip(inputs, tensors, strict=True)))
        return result.last_hidden_state, result.pooler_output

    axes = {name: {0: "batch", 1: "sequence"} for name in inputs}
    outputs = ["last_hidden_state", "pooler_output"]
    export(as_module(network, forward), path, Exporter.TORCHSCRIPT, inputs, axes, outputs)
    return inputs


def distilgpt2(exporter: Exporter, path: Path) -> Tensors:
    """Continues two texts by a few tokens, from the key-value cache that their beginnings left."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

    network = AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    past, new = 24, 3
    tokens = np.array(AutoTokenizer.from_pretrained(DISTILGPT2).encode(TEXT)[: 2 * (past + new)]).reshape(2, -1)

    def forward(input_ids: Any, attention_mask: Any, position_ids: Any, *keys_and_values: Any) -> Any:
        cache = DynamicCache()
        for layer, (keys, values) in enumerate(zip(keys_and_values[::2], keys_and_values[1::2], strict=True)):
            cache.update(keys, values, layer)
        result = network(input_ids, past_key_values=cache, attention_mask=attention_mask, position_ids=position_ids)
        return result.logits, *_flattened(result.past_key_values)

    with torch.no_grad():
        beginnings = _flattened(network(torch.from_numpy(tokens[:, :past])).past_key_values)
    slots = [f"{layer}.{part}" for layer in range(network.config.n_layer) for part in ("key", "value")]
    cache_inputs = {f"past.{slot}": tensor.numpy() for slot, tensor in zip(slots, beginnings, strict=True)}
    inputs = {
        "input_ids": tokens[:, past:].copy(),
        "attention_mask": np.ones_like(tokens),
        "position_ids": np.tile(np.arange(past, past + new), (2, 1)),
        **cache_inputs,
    }
    axes = {
        "input_ids": {0: "batch", 1: "sequence"},
        "attention_mask": {0: "batch", 1: "total_sequence"},
        "position_ids": {0: "batch", 1: "sequence"},
        **{name: {0: "batch", 2: "past_sequence"} for name in cache_inputs},
    }
    outputs = ["logits", *(f"present.{slot}" for slot in slots)]
    export(as_module(network, forward), path, exporter, inputs, axes, outputs)
    return inputs


def _flattened(cache: Any) -> list[Any]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]
