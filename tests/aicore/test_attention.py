"""The attention operators. The reference stores run their decompositions, which tests/peers compares with others."""

import itertools

import numpy as np
import pytest

HEADS, KV_HEADS, SIZE = 6, 2, 20


def ints(cases, *values, dtype=np.int64):
    return cases.constant(np.array(values, dtype))


def with_presents(cases, op_type, *inputs, **attributes):
    """Adds a node whose three outputs are all outputs of the model."""
    name = cases.op(op_type, *inputs, **attributes)
    names = [name, f"{name}_keys", f"{name}_values"]
    cases.lines[-1] = f"[{name}] {', '.join(names)} = {cases.calls[name]}"
    cases.calls |= dict.fromkeys(names, cases.calls[name])
    cases.outputs += names


def group_query(cases, tokens, lengths, capacity, *, heads=HEADS, pairs=0, angles=None, packed=False, **attributes):
    """`lengths` are those of the batch's rows, with the new tokens. The unused part of the past holds NaN."""
    batch = len(lengths)
    counts = [heads + 2 * KV_HEADS] if packed else [heads, KV_HEADS, KV_HEADS]
    inputs = [*(cases.input([batch, tokens, count * SIZE]) for count in counts), "", ""][:3]
    for _ in range(2):
        past = cases.array([batch, KV_HEADS, capacity, SIZE])
        for row, length in zip(past, lengths, strict=True):
            row[:, max(length - tokens, 0) :] = np.nan
        inputs.append(cases.input(past))
    inputs += [cases.input(np.int32(lengths) - 1), cases.constant(np.array(max(lengths), np.int32))]
    if pairs:
        turns = cases.array([angles or max(*lengths, tokens), pairs])
        inputs += [cases.constant(np.cos(turns)), cases.constant(np.sin(turns))]
        attributes["do_rotary"] = 1
    with_presents(
        cases, "com.microsoft.GroupQueryAttention", *inputs, num_heads=heads, kv_num_heads=KV_HEADS, **attributes
    )


def test_group_query_prompts(cases):
    group_query(cases, 150, [150, 70], 0, pairs=10, packed=True)
    group_query(cases, 140, [140], 200, pairs=9, rotary_interleaved=1, local_window_size=37)
    group_query(cases, 50, [600], 550, softcap=1.5, scale=2.0)
    group_query(cases, 5, [530], 525, causal=0)
    group_query(cases, 70, [70], 0, heads=34)
    cases.check_against_other_stores()


def test_group_query_steps(cases):
    for heads, tokens in itertools.product([2, 4, 6, 10], [1, 2]):
        group_query(cases, tokens, [301], 400, heads=heads, pairs=4, rotary_interleaved=tokens - 1)
    group_query(cases, 1, [1, 140, 270], 269, packed=True)
    group_query(cases, 1, [270, 20], 300, local_window_size=150, softcap=0.7)
    group_query(cases, 1, [5 + 25 * row for row in range(12)], 280)  # Too many rows to cut the keys into parts.
    cases.check_against_other_stores()


def test_a_position_past_the_rotary_tables_is_an_error(cases):
    group_query(cases, 1, [9], 8, pairs=10, angles=8)
    assert "position 8 is out of range for a cos_cache of 8 rows" in cases.run("--require", "aicore").stderr


@pytest.mark.parametrize("opset", [23, 25])
def test_standard_attention(cases, opset):
    for queries, keys in [(1, 300), (2, 9), (70, 70), (60, 530)]:
        q, k, v = (
            cases.input([2, *dims]) for dims in [(4, queries, SIZE), (KV_HEADS, keys, SIZE), (KV_HEADS, keys, 37)]
        )
        shown = cases.rng.random([2, 1, queries, keys]) < 0.5
        shown[1, 0, 0] = False
        shown[0, 0, -1, :-1] = False
        cases.output("Attention", q, k, v, cases.input(shown))
        cases.output("Attention", q, k, v, cases.input([4, 1, keys]), softcap=2.0, scale=3.0)
        new = (cases.input([2, queries, width]) for width in (4 * SIZE, KV_HEADS * SIZE, KV_HEADS * 37))
        with_presents(cases, "Attention", *new, "", k, v, is_causal=1, q_num_heads=4, kv_num_heads=KV_HEADS)
        if opset == 23:
            continue
        counts = cases.input(np.array([keys, keys // 3]))
        cases.output("Attention", q, k, v, cases.input([queries, keys - 2]), "", "", counts, is_causal=1)
        cases.output("Attention", q, k, v, "", "", "", counts, left_window_size=5, right_window_size=2)
    cases.check_against_other_stores(opset)


def test_tensor_scatter(cases):
    for dtype in (np.float32, np.uint8):
        cache, update = (cases.input(cases.rng.integers(0, 256, [2, 3, n, 5]).astype(dtype)) for n in (7, 3))
        cases.output("TensorScatter", cache, update)
        # A cache that no one else reads is updated in place.
        copy = cases.op("TensorScatter", cache, update, cases.input(np.array([4, 1])))
        cases.output("TensorScatter", copy, update, cases.input(np.array([6, -9])), mode="circular")
    cases.check_against_other_stores(24)


def test_rotary_embedding(cases):
    for interleaved, turned in itertools.product([0, 1], [2, 18, 40]):
        attributes = {"interleaved": interleaved, "rotary_embedding_dim": turned, "num_heads": 3}
        tables = [cases.input([9, turned // 2]) for _ in range(2)]
        positions = cases.input(cases.rng.integers(0, 9, [2, 5]))
        cases.output("RotaryEmbedding", cases.input([2, 3, 5, 40]), *tables, positions, **attributes)
        tables = [cases.input([2, 5, turned // 2]) for _ in range(2)]
        cases.output("RotaryEmbedding", cases.input([2, 5, 120]), *tables, **attributes)
    cases.check(opset=23)


@pytest.mark.parametrize("queries", [1, 7])
def test_the_group_takes_in_repeated_heads_and_folded_transposes(cases, queries):
    def repeated(x):
        expanded = cases.op("Expand", cases.op("Unsqueeze", x, ints(cases, 2)), ints(cases, 2, KV_HEADS, 3, 140, SIZE))
        return cases.op("Reshape", expanded, ints(cases, 2, HEADS, 140, SIZE))

    k, v = (repeated(cases.input([2, KV_HEADS, 140, SIZE])) for _ in range(2))
    folded = cases.op("Transpose", cases.op("Reshape", k, ints(cases, -1, 140, SIZE)), perm=[0, 2, 1])
    k = cases.op("Mul", cases.scalar(0.5), cases.op("Reshape", folded, ints(cases, 2, HEADS, SIZE, 140)))
    cases.output("MatMul", cases.op("Softmax", cases.op("MatMul", cases.input([2, HEADS, queries, SIZE]), k)), v)
    cases.check()
    assert len(cases.groups()["Attention"]) == len(cases.lines)


@pytest.mark.parametrize(("queries", "keys"), [(1, 300), (6, 1100)])
@pytest.mark.parametrize("guarded", [False, True])
def test_masks_and_nan_across_tiles(cases, queries, keys, guarded):
    mask = np.zeros([6, queries, keys], np.float32)
    mask[0] = -np.inf
    mask[1, :, :-1] = -np.inf
    mask[2, :, 1:] = -np.inf
    mask[3, :, -1] = np.nan
    mask[4, :, 0] = np.inf
    mask[5, :, keys // 2 :] = np.finfo(np.float32).min
    scores = cases.op("MatMul", cases.input([6, queries, 8]), cases.input([6, 8, keys]))
    weights = cases.op("Softmax", cases.op("Add", scores, cases.input(mask)))
    if guarded:
        weights = cases.op("Where", cases.op("IsNaN", weights), cases.scalar(0), weights)
    cases.output("MatMul", weights, cases.input([6, keys, 5]))
    cases.check()
