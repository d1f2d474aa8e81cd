"""GroupQueryAttention, with a growing cache and with a full-size buffer."""

import mortise
import numpy as np
import pytest
from judged import assert_node_matches, by_onnxruntime, normal, one_node, run_node

OP = "GroupQueryAttention"
HEADS, KV_HEADS, SIZE = 6, 2, 32
NODE = {"num_heads": HEADS, "kv_num_heads": KV_HEADS, "outputs": 3}
PORTS = "query key value past_key past_value seqlens total cos sin ids bias sink k_scale v_scale q_norm k_norm counts"

# The count of new tokens, each row's length with them, and the length of the past.
STEPS = {
    "prompt without a past": (4, [4, 4], None),
    "prompt with an empty past": (4, [4], 0),
    "padded prompts in a buffer": (4, [4, 2], 9),
    "token": (1, [6, 6], 5),
    "tokens of different lengths": (1, [3, 6, 1], 5),
    "tokens in a buffer": (1, [6, 2], 9),
    "chunk": (3, [7], 4),
    "chunk in a buffer": (3, [7], 9),
}


def step(name, dtype=np.float32):
    """The inputs by name. The unused part of the past holds NaN."""
    tokens, lengths, capacity = STEPS[name]
    batch = len(lengths)
    ports = {"seqlens": np.int32(lengths) - 1, "total": np.int32(max(lengths))}
    for seed, (port, heads) in enumerate([("query", HEADS), ("key", KV_HEADS), ("value", KV_HEADS)]):
        ports[port] = normal(batch, tokens, heads * SIZE, seed=seed, dtype=dtype)
    for seed, port in enumerate(["past_key", "past_value"] if capacity is not None else []):
        ports[port] = normal(batch, KV_HEADS, capacity, SIZE, seed=seed, dtype=dtype)
        for row, length in zip(ports[port], lengths, strict=True):
            row[:, max(length - tokens, 0) :] = np.nan
    return ports


def tables(pairs=SIZE // 2, dtype=np.float32):
    angles = normal(12, pairs, dtype=dtype)
    return {"cos": np.cos(angles), "sin": np.sin(angles)}


def listed(ports):
    inputs = [ports.get(name) for name in PORTS.split()]
    while inputs[-1] is None:
        inputs.pop()
    return inputs


def check(ports, **node):
    assert_node_matches(OP, listed(ports), **NODE | node)


def judge(ports, **node):
    return by_onnxruntime(*one_node(OP, listed(ports), **NODE | node))


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize(
    "attributes",
    [{}, {"scale": 0.3}, {"softcap": 0.7, "smooth_softmax": 1}, {"causal": 0}],
    ids=str,
)
def test_attributes(name, attributes):
    check(step(name), **attributes)


@pytest.mark.parametrize("name", [name for name in STEPS if "padded" not in name])
def test_a_local_window(name):
    check(step(name), local_window_size=2)


def test_a_local_window_over_padded_prompts():
    """The outputs of the padding mean nothing, but a later layer needs them to be finite."""
    ports = step("padded prompts in a buffer")
    found, wanted = run_node(OP, listed(ports), local_window_size=1, **NODE)[0], judge(ports, local_window_size=1)[0]
    is_token = np.arange(4) <= ports["seqlens"][:, None]
    np.testing.assert_allclose(found[is_token], wanted[is_token], atol=1e-5)
    assert np.isfinite(found).all()


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize(("interleaved", "pairs", "constants"), [(0, 16, [7, 8]), (1, 8, [])])
def test_packed_and_rotated(name, interleaved, pairs, constants):
    ports = step(name) | tables(pairs)
    ports["query"] = np.concatenate([ports.pop(port) for port in ("query", "key", "value")], axis=-1)
    check(ports, do_rotary=1, rotary_interleaved=interleaved, constants=constants)


@pytest.mark.parametrize("name", STEPS)
def test_position_ids_bias_and_sinks(name):
    tokens, lengths, _ = STEPS[name]
    ids = np.random.default_rng(0).integers(1, 8, size=(len(lengths), tokens))
    bias = normal(*[(1, HEADS), (len(lengths), 1)][tokens % 2], tokens, max(lengths))
    check(step(name) | tables() | {"ids": ids, "bias": bias, "sink": normal(HEADS)}, do_rotary=1, softcap=2.0)


@pytest.mark.parametrize("name", ["prompt with an empty past", "tokens in a buffer"])
def test_float16(name):
    check(step(name, np.float16) | tables(dtype=np.float16), do_rotary=1, constants=[7, 8])


@pytest.mark.parametrize("stage", [1, 2])
def test_the_scores(stage):
    check(step("chunk in a buffer"), outputs=4, qk_output=stage, local_window_size=5)


def test_a_cache_that_another_layer_has_filled():
    ports = step("token") | tables() | {port: normal(2, 0, KV_HEADS * SIZE) for port in ("key", "value")}
    check(
        ports | {"past_key": normal(2, KV_HEADS, 6, SIZE), "past_value": normal(2, KV_HEADS, 6, SIZE, seed=1)},
        do_rotary=1,
    )


def test_normalised_heads():
    ports, weights = step("chunk") | tables(), {"q_norm": normal(SIZE), "k_norm": normal(SIZE, seed=1)}

    def normalised(x, weight, epsilon):
        heads = x.reshape(-1, SIZE)
        return (heads / np.sqrt((heads**2).mean(-1, keepdims=True) + epsilon) * weight).reshape(x.shape)

    done = {"query": normalised(ports["query"], weights["q_norm"], 0.5)}
    done["key"] = normalised(ports["key"], weights["k_norm"], 0.25)
    expected = judge(ports | done, do_rotary=1)
    check(ports | weights, expected=expected, do_rotary=1, qk_norm_epsilon=0.5, k_norm_epsilon=0.25)


def test_padded_chunks():
    """What lies past a row's own tokens is unspecified, in the output and in the cache."""
    ports = step("padded prompts in a buffer") | tables()
    ports |= {port: normal(2, KV_HEADS, 9, SIZE, seed=i) for i, port in enumerate(["past_key", "past_value"])}
    ports |= {"seqlens": np.int32([6, 3]), "total": np.int32(9), "counts": np.int32([4, 2])}
    ports["value"][1, 2:] = np.nan
    found, wanted = run_node(OP, listed(ports), do_rotary=1, **NODE), judge(ports, do_rotary=1)
    for row, (count, length) in enumerate([(4, 7), (2, 4)]):
        for ours, theirs, used in zip(found, wanted, [count, length, length], strict=True):
            np.testing.assert_allclose(ours[row, ..., :used, :], theirs[row, ..., :used, :], atol=1e-5, equal_nan=False)


@pytest.mark.parametrize(
    ("changed", "attributes", "message"),
    [
        ({"k_scale": np.float32([1])}, {}, "k_scale is not implemented"),
        ({}, {"k_quant_type": "PER_TENSOR"}, "k_quant_type is PER_TENSOR; only NONE"),
        ({}, {"sliding_window_cache": 1}, "sliding_window_cache is 1; only 0"),
        ({}, {"causal": 0, "local_window_size": 2}, "only where causal is 1"),
        ({}, {"local_window_size": 0}, "local_window_size is 0"),
        ({}, {"kv_num_heads": 4}, "num_heads is 6; wanted a positive multiple of 4"),
        ({}, {"do_rotary": 1}, "cos_cache and sin_cache are left out"),
        ({}, {"outputs": 4}, "qk_output is 0; wanted 1 or 2"),
        ({"value": None}, {}, "one of key and value"),
        ({"past_key": normal(2, 3, 5, SIZE)}, {}, r"past_key has shape \[2,3,5,32\]; wanted \[2,2,\?,32\]"),
        ({"seqlens": np.int32([5])}, {}, "seqlens_k has 1 elements; wanted 2"),
        ({"seqlens": np.int32([5, -1])}, {}, "wanted seqlens_k from 0"),
        ({"seqlens": np.int32([5, 6])}, {}, "wanted seqlens_k from 0"),
        ({"total": np.int32(-1)}, {}, "total_sequence_length is -1; wanted 0 or more"),
        ({"seqlens": np.int32([5, 7]), "total": np.int32(8)}, {}, "wanted a past_key as long as"),
        ({"counts": np.int32([1, 2])}, {}, "wanted query_seqlens from 0"),
    ],
)
def test_errors(changed, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        run_node(OP, listed(step("token") | changed), **NODE | attributes)


def test_padding_that_sees_no_key_stays_finite():
    """The next layer would spread a NaN to the real tokens."""
    ports = step("prompt without a past") | {"bias": np.zeros((2, 1, 4, 4), np.float32)}
    ports["bias"][1, :, :, :2] = -np.inf
    found = run_node(OP, listed(ports), **NODE)[0]
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[:, 2:], judge(ports)[0][:, 2:], atol=1e-5)
    x = normal(2, 4, 8)
    inputs = [x, x, x, None, None, ports["bias"] + np.triu(np.full((4, 4), -np.inf, np.float32), 1)]
    assert np.isfinite(run_node("MultiHeadAttention", inputs, num_heads=2)[0]).all()


def test_more_position_ids_than_tokens():
    check(step("chunk") | tables() | {"ids": np.int64([[4, 6, 5, 0, 0]])}, do_rotary=1)


def test_a_negative_position_is_an_error():
    with pytest.raises(mortise.Error, match="no negative position_ids"):
        run_node(OP, listed(step("chunk") | tables() | {"ids": np.int64([[4, -1, 5]])}), do_rotary=1, **NODE)
    with pytest.raises(mortise.Error, match="no negative position_ids"):
        run_node("RotaryEmbedding", [normal(1, 1, SIZE), np.int64([[-4]]), *tables().values()])
