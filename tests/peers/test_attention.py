"""Attention, QAttention, MultiHeadAttention and RotaryEmbedding."""

import mortise
import numpy as np
import pytest
from harness import explain
from judged import assert_node_matches, by_onnxruntime, normal, one_node, run_node
from onnx import TensorProto

BATCH, TOKENS, HEADS, SIZE = 2, 3, 2, 8
HIDDEN = HEADS * SIZE
MASKS = [None, "ends", "ends and starts", "padding", "full"]


def make_mask(form, keys):
    """The first key is never hidden from the first query, so that a causal row is not empty."""
    flags = np.random.default_rng(0).integers(2, size=(BATCH, TOKENS, keys), dtype=np.int32)
    flags[..., 0] = 1
    return {
        None: None,
        "ends": np.int32([keys, keys - 1]),
        "ends and starts": np.int32([keys, keys - 1, 1, 0]),
        "ends and offsets": np.int32([keys, keys - 1, 0, TOKENS, 2 * TOKENS, 0, keys, 2 * keys]),
        "padding": flags[:, 1].copy(),
        "placeholder": np.ones((1, 1), np.int32),
        "full": flags,
    }[form]


def projection(columns=3 * HIDDEN, dtype=np.float32):
    return [normal(BATCH, TOKENS, 12, dtype=dtype), normal(12, columns, dtype=dtype) / 4, normal(columns, dtype=dtype)]


def has_usual_rank(mask):
    return mask is None or mask.ndim == 2


@pytest.mark.parametrize("form", [*MASKS, "placeholder"])
@pytest.mark.parametrize(("past", "unidirectional"), [(0, 0), (4, 0), (4, 1)])
def test_attention(past, unidirectional, form):
    mask = make_mask(form, past + TOKENS)
    inputs = [*projection(), mask, normal(2, BATCH, HEADS, past, SIZE) if past else None]
    node = {"num_heads": HEADS, "unidirectional": unidirectional, "constants": [1, 2]}
    assert_node_matches("Attention", inputs, outputs=2 if past else 1, any_rank=has_usual_rank(mask), **node)


@pytest.mark.parametrize("bias_shape", [(1, 1), (BATCH, 1), (1, HEADS), (BATCH, HEADS)])
def test_attention_with_a_bias_and_narrow_values(bias_shape):
    inputs = [*projection(2 * HIDDEN + 6), make_mask("padding", TOKENS), None, normal(*bias_shape, TOKENS, TOKENS)]
    assert_node_matches("Attention", inputs, num_heads=HEADS, qkv_hidden_sizes=[HIDDEN, HIDDEN, 6], scale=0.2)


@pytest.mark.parametrize("unidirectional", [0, 1])
def test_a_mild_mask_filter(unidirectional):
    inputs = [*projection(), make_mask("padding", TOKENS)]
    assert_node_matches("Attention", inputs, num_heads=HEADS, mask_filter_value=-1.5, unidirectional=unidirectional)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_row_of_padding_stays_finite(dtype):
    inputs = [*projection(dtype=dtype), np.int32([2, 0])]
    (y,) = run_node("Attention", inputs, num_heads=HEADS, mask_filter_value=float(np.finfo(np.float32).min))
    assert np.isfinite(y).all()


def test_attention_in_float16():
    inputs = [*projection(dtype=np.float16), make_mask("padding", TOKENS)]
    assert_node_matches("Attention", inputs, num_heads=HEADS, constants=[1, 2])


def test_forms_that_only_onnxruntimes_gpu_kernel_has():
    x, weights, bias = projection()
    past, longest = normal(2, BATCH, HEADS, 2, SIZE), np.tril(np.ones((BATCH, 1, 9, 9), np.int32))
    node = {"num_heads": HEADS, "outputs": 2}
    expected = by_onnxruntime(*one_node("Attention", [x, weights, 0 * bias, None, past], unidirectional=1, **node))
    assert_node_matches("Attention", [x, weights, None, longest, past], expected=expected, any_rank=False, **node)


def test_aicore_takes_the_attention_whole():
    model, _ = one_node("Attention", [*projection(), np.int32([3, 2])], num_heads=HEADS, constants=[1, 2], is_open=True)
    (node,) = explain(model)
    assert (node["store"], node["group"]) == ("aicore", "Attention")


@pytest.mark.parametrize("weight_type", [np.int8, np.uint8])
@pytest.mark.parametrize("columns", [(), (3 * HIDDEN,)])
@pytest.mark.parametrize(("form", "past"), [(None, 0), ("ends", 0), ("padding", 4)])
def test_quantized_attention(form, past, columns, weight_type):
    rng = np.random.default_rng(0)
    middle = 0 if weight_type == np.int8 else 128
    inputs = [
        rng.integers(256, size=(BATCH, TOKENS, 12), dtype=np.uint8),
        (middle + rng.integers(-60, 60, size=(12, 3 * HIDDEN))).astype(weight_type),
        normal(3 * HIDDEN),
        np.float32(0.01),
        np.float32(rng.uniform(0.005, 0.01, columns)),
        mask := make_mask(form, past + TOKENS),
        np.uint8(120),
        np.asarray(middle + rng.integers(-5, 5, size=columns), weight_type),
        normal(2, BATCH, HEADS, past, SIZE) if past else None,
    ]
    node = {"num_heads": HEADS, "unidirectional": int(past > 0), "constants": [1, 2, 4, 7]}
    assert_node_matches("QAttention", inputs, outputs=2 if past else 1, any_rank=has_usual_rank(mask), **node)


def projections(queries=TOKENS, keys=TOKENS, value_hidden=HIDDEN, dtype=np.float32):
    shapes = [(queries, HIDDEN), (keys, HIDDEN), (keys, value_hidden)]
    return [normal(BATCH, *shape, seed=i, dtype=dtype) for i, shape in enumerate(shapes)]


@pytest.mark.parametrize("form", [None, "ends", "ends and offsets", "padding", "full"])
@pytest.mark.parametrize(("past", "unidirectional"), [(0, 0), (0, 1), (4, 1)])
def test_multi_head(past, unidirectional, form):
    mask = make_mask(form, past + TOKENS)
    cache = [normal(BATCH, HEADS, past, SIZE, seed=i) if past else None for i in range(2)]
    inputs = [*projections(), normal(3 * HIDDEN), mask, normal(1, HEADS, TOKENS, past + TOKENS), *cache]
    node = {"num_heads": HEADS, "unidirectional": unidirectional, "constants": [3]}
    assert_node_matches("MultiHeadAttention", inputs, outputs=3, any_rank=has_usual_rank(mask), **node)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(("queries", "unidirectional"), [(3, 0), (3, 1), (1, 1)])
def test_cross_attention(queries, unidirectional, dtype):
    inputs = projections(queries, keys=5, value_hidden=6, dtype=dtype)
    assert_node_matches("MultiHeadAttention", inputs, num_heads=HEADS, scale=0.25, unidirectional=unidirectional)


@pytest.mark.parametrize("bias", [None, normal(3 * HIDDEN)])
def test_cross_attention_from_a_cache(bias):
    inputs = [normal(BATCH, 1, HIDDEN), *(normal(BATCH, HEADS, 5, SIZE, seed=i) for i in range(2)), bias]
    assert_node_matches("MultiHeadAttention", inputs, num_heads=HEADS, any_rank=False)


def test_an_empty_cache_and_the_scores():
    cache = [normal(BATCH, HEADS, 0, SIZE)] * 2
    inputs, node = [*projections(), None, None, None, *cache], {"num_heads": HEADS, "outputs": 4, "unidirectional": 1}
    model, feed = one_node("MultiHeadAttention", inputs, **node)
    # ONNX Runtime cannot infer this type.
    model.graph.output[3].type.tensor_type.elem_type = TensorProto.FLOAT
    assert_node_matches("MultiHeadAttention", inputs, expected=by_onnxruntime(model, feed), **node)


def test_packed_projections():
    apart = projections()
    expected = by_onnxruntime(*one_node("MultiHeadAttention", apart, num_heads=HEADS))
    packed = np.stack([each.reshape(BATCH, TOKENS, HEADS, SIZE) for each in apart], axis=3)
    assert_node_matches("MultiHeadAttention", [packed], expected=expected, num_heads=HEADS)
    assert_node_matches(
        "MultiHeadAttention", [apart[0], packed[:, :, :, 1:].copy()], expected=expected, num_heads=HEADS
    )


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [np.int64([4]), np.int64([[0, 1, 2], [8, 3, 3]])])
@pytest.mark.parametrize("shape", [(BATCH, TOKENS, HIDDEN), (BATCH, HEADS, TOKENS, SIZE)])
@pytest.mark.parametrize("heads", [{}, {"num_heads": HEADS}, {"num_heads": HEADS, "rotary_embedding_dim": 4}])
def test_rotary_embedding(heads, shape, positions, interleaved):
    angles = normal(9, heads.get("rotary_embedding_dim", SIZE) // 2)
    inputs = [normal(*shape), positions, np.cos(angles), np.sin(angles)]
    assert_node_matches("RotaryEmbedding", inputs, interleaved=interleaved, constants=[2, 3] * interleaved, **heads)


def test_rotary_embedding_in_float16():
    angles = normal(9, SIZE // 2, dtype=np.float16)
    inputs = [normal(BATCH, TOKENS, HIDDEN, dtype=np.float16), np.int64([2]), np.cos(angles), np.sin(angles)]
    assert_node_matches("RotaryEmbedding", inputs, constants=[2, 3])


ROTARY = [normal(BATCH, TOKENS, HIDDEN), np.int64([0]), normal(9, 4), normal(9, 4)]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("Attention", projection(), {"do_rotary": 1}, "do_rotary is 1; only 0 is implemented"),
        ("Attention", projection(), {"past_present_share_buffer": 1}, "past_present_share_buffer is 1; only 0"),
        ("Attention", projection(), {"num_heads": 0}, "num_heads is 0"),
        ("Attention", projection(), {"num_heads": 3}, "hidden size is 16; wanted a positive multiple of 3"),
        ("Attention", projection(), {"qkv_hidden_sizes": [8, 16, 24]}, "the first two are equal"),
        ("Attention", projection(), {"qkv_hidden_sizes": [8, 8, 8]}, r"weights has shape \[12,48\]; wanted \[\?,24\]"),
        ("Attention", [*projection(), np.int32([1, 2, 3])], {}, "wanted a mask with the length of the batch"),
        ("Attention", [*projection(), np.int32([1, 2, 3])], {"is_open": True}, "wanted a mask with the length"),
        ("Attention", [*projection(), np.ones((2, 4), np.int32)], {}, r"mask has shape \[2,4\]; wanted \[2,3\]"),
        ("MultiHeadAttention", [*projections(), *[None] * 5, np.int32([0])], {}, "past_sequence_length is not impl"),
        ("MultiHeadAttention", [*projections(), *[None] * 3, normal(2, 2, 1, 8)], {}, "wanted both or neither"),
        ("MultiHeadAttention", [*projections(), normal(HIDDEN)], {}, r"bias has shape \[16\]; wanted \[48\]"),
        ("MultiHeadAttention", projections()[:2], {}, "a key that is packed with the value has shape"),
        ("RotaryEmbedding", ROTARY, {"scale": 2.0}, "scale is 2.*; only 1 is implemented"),
        ("RotaryEmbedding", ROTARY, {"is_packed_batching": 1}, "is_packed_batching is 1; only 0"),
        ("RotaryEmbedding", [ROTARY[0], np.int64([7]), *ROTARY[2:]], {}, "9"),
    ],
)
def test_errors(op_type, inputs, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        run_node(op_type, inputs, **{"num_heads": HEADS} | attributes)
