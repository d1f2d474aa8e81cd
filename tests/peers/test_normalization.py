"""ONNX Runtime's normalisations, with the sums before them."""

import mortise
import numpy as np
import pytest
from judged import assert_node_matches, normal, run_node

WITH_SUM = [True, False, False, True]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("skip_shape", [(2, 3, 24), (1, 3, 24), (3, 24)])
@pytest.mark.parametrize(
    ("op_type", "given"),
    [("SkipLayerNormalization", given) for given in ([], [True], [False, True], [True, True])]
    + [("SkipSimplifiedLayerNormalization", given) for given in ([], [True])],
)
def test_skip(op_type, given, skip_shape, dtype):
    inputs = [normal(2, 3, 24, dtype=dtype), normal(*skip_shape, seed=1, dtype=dtype), normal(24, dtype=dtype)]
    inputs += [normal(24, seed=2 + i, dtype=dtype) if is_given else None for i, is_given in enumerate(given)]
    assert_node_matches(op_type, inputs, outputs=WITH_SUM, constants=[2, 3, 4], epsilon=0.01)


@pytest.mark.parametrize("op_type", ["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
def test_skip_statistics(op_type):
    assert_node_matches(op_type, [normal(2, 3, 8), normal(2, 3, 8, seed=1), normal(8)], outputs=4)
    assert_node_matches(op_type, [normal(3, 8), normal(3, 8, seed=1), normal(8)])


def test_squares_that_float16_cannot_hold():
    x = 1000 * normal(1, 2, 8, dtype=np.float16)
    assert_node_matches("SkipSimplifiedLayerNormalization", [x, x, normal(8, dtype=np.float16)])


def embedding_inputs(has_segments=True, has_mask=True, position_rows=0, dtype=np.float32):
    rng = np.random.default_rng(0)
    return [
        rng.integers(11, size=(2, 5), dtype=np.int32),
        rng.integers(2, size=(2, 5), dtype=np.int32) if has_segments else None,
        normal(11, 16, dtype=dtype),
        normal(7, 16, dtype=dtype),
        normal(2, 16, dtype=dtype) if has_segments else None,
        normal(16, dtype=dtype),
        normal(16, seed=1, dtype=dtype),
        np.int32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]]) if has_mask else None,
        rng.integers(7, size=(position_rows, 5), dtype=np.int32) if position_rows else None,
    ]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"has_segments": False},
        {"has_mask": False},
        {"position_rows": 1},
        {"position_rows": 2},
        {"dtype": np.float16},
    ],
)
def test_embedding(form):
    assert_node_matches("EmbedLayerNormalization", embedding_inputs(**form), outputs=3, constants=range(2, 7))


@pytest.mark.parametrize(("word", "message"), [(-1, "no negative input_ids"), (11, "11")])
def test_a_word_outside_the_table(word, message):
    inputs = embedding_inputs()
    inputs[0][1, 2] = word
    with pytest.raises(mortise.Error, match=message):
        run_node("EmbedLayerNormalization", inputs, outputs=2)


@pytest.mark.parametrize("activation", [0, 1])
@pytest.mark.parametrize("channels_last", [0, 1])
@pytest.mark.parametrize("skip_shape", [None, (2, 6, 3, 4), (2, 6, 1, 1), (2, 6)])
def test_group_norm(skip_shape, channels_last, activation):
    x, gamma, beta, bias = normal(2, 6, 3, 4), normal(6), normal(6, seed=1), normal(6, seed=2)
    skip = normal(*skip_shape, seed=3) if skip_shape else None
    total = x + skip.reshape((*skip_shape, 1, 1)[:4]) + bias[:, None, None] if skip_shape else x
    groups = total.reshape(2, 3, -1)
    y = ((groups - groups.mean(-1, keepdims=True)) / np.sqrt(groups.var(-1, keepdims=True) + 1e-5)).reshape(x.shape)
    y = y * gamma[:, None, None] + beta[:, None, None]
    y = y / (1 + np.exp(-y)) if activation else y

    def stored(image):
        return np.moveaxis(image, 1, -1).copy() if channels_last else image

    node = {"groups": 3, "activation": activation, "channels_last": channels_last}
    if skip is None:
        assert_node_matches("GroupNorm", [stored(x), gamma, beta], expected=[stored(y)], **node)
    else:
        inputs, expected = [stored(x), gamma, beta, stored(skip), bias], [stored(y), stored(total)]
        assert_node_matches("SkipGroupNorm", inputs, outputs=2, expected=expected, any_rank=skip.ndim == 4, **node)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("SkipLayerNormalization", [normal(2, 8), normal(2, 8), normal(1)], {}, r"gamma has shape \[1\]; wanted \[8\]"),
        ("SkipLayerNormalization", [normal(1, 8), normal(2, 8), normal(8)], {}, "skip must broadcast"),
        ("GroupNorm", [normal(1, 2, 2, 6), normal(6), normal(6)], {"groups": 4, "activation": 0}, "multiple of 4"),
        ("GroupNorm", [normal(1, 2, 2, 6), normal(6), normal(6)], {"groups": 2, "activation": 2}, "activation is 2"),
        ("EmbedLayerNormalization", embedding_inputs(), {"mask_index_type": 2}, "only 0 and 1 are implemented"),
    ],
)
def test_errors(op_type, inputs, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        run_node(op_type, inputs, **attributes)
