"""Meanings that later opsets changed."""

import numpy as np
import pytest
from harness import parse_model, run
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(("opset", "axes"), [(9, (1, 2)), (11, (1, 2)), (13, 1)])
def test_softmax_once_flattened_the_axes_after_its_own(node, floats, opset, axes):
    x = floats(2, 3, 4)
    want = np.exp(x) / np.exp(x).sum(axes, keepdims=True)
    assert_allclose(node("Softmax", x, axis=1, opset=opset), want, rtol=1e-6)
    assert_allclose(node("LogSoftmax", x, axis=1, opset=opset), np.log(want), atol=1e-6)
    assert_array_equal(node("Hardmax", x, axis=1, opset=opset).sum(axes), 1)


@pytest.mark.parametrize(("opset", "alpha"), [(17, 25 / 46), (28, 25 / 46), (29, 0.54)])
def test_the_hamming_window_had_other_coefficients(node, opset, alpha):
    want = alpha - (1 - alpha) * np.cos(2 * np.pi * np.arange(10) / 10)
    assert_allclose(node("HammingWindow", np.array(10), opset=opset), want, atol=1e-6)


def test_attributes_that_became_inputs(node, floats):
    x = floats(3, 4)
    assert_array_equal(node("Clip", x, min=-1.0, opset=10), x.clip(-1))
    assert_array_equal(node("Slice", x, starts=[1], ends=[-1], axes=[1], opset=9), x[:, 1:-1])
    assert_array_equal(
        node("Pad", x, pads=[1, 0, 0, 2], value=7.0, opset=10), np.pad(x, [(1, 0), (0, 2)], constant_values=7)
    )
    assert_array_equal(node("Split", x, split=[1, 3], axis=1, outputs=2, opset=12)[1], x[:, 1:])
    assert_array_equal(node("TopK", x, k=2, outputs=2, opset=9)[0], -np.sort(-x)[:, :2])
    assert_array_equal(node("ReduceSum", x, axes=[-1], keepdims=0, opset=12), x.sum(-1))
    assert_array_equal(node("ReduceMax", x, axes=[0], keepdims=0, opset=17), x.max(0))
    assert_array_equal(node("Unsqueeze", x, axes=[1], opset=12), x[:, None], strict=True)


def test_broadcasting_once_had_an_axis(node, floats):
    x, channels = floats(2, 3, 3), floats(3)
    assert_array_equal(node("Sub", x, channels, broadcast=1, axis=1, opset=6), x - channels[:, None])
    assert_array_equal(node("Sub", x, channels, broadcast=1, opset=6), x - channels)
    assert_array_equal(node("PRelu", x, channels, opset=6), np.where(x < 0, x * channels[:, None], x))
    assert_array_equal(node("PRelu", x, channels, opset=7), np.where(x < 0, x * channels, x))


def test_upsample_and_the_first_resize(node):
    x = np.float32([0, 3, 6, 9])
    assert_array_equal(node("Upsample", x, scales=[3.0], opset=7), x.repeat(3))
    assert_array_equal(node("Upsample", x[:2], np.float32([3]), mode="linear", opset=9), [0, 1, 2, 3, 3, 3])
    assert_array_equal(node("Resize", x, np.float32([0.6]), opset=10), [0, 6])


def test_resize_11_leaves_inputs_out_by_making_them_empty(node):
    x, empty = np.float32([1, 2, 3, 4]), np.float32([])
    options = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor", "opset": 11}
    assert_array_equal(node("Resize", x, empty, empty, np.int64([2]), **options), [2, 4])


@pytest.mark.parametrize(("opset", "mask_type"), [(7, np.float32), (10, np.bool_)])
def test_the_mask_of_dropout_was_once_a_float(node, floats, opset, mask_type):
    x = floats(5)
    y, mask = node("Dropout", x, outputs=2, opset=opset)
    assert_array_equal(y, x)
    assert_array_equal(mask, np.ones(5, mask_type), strict=True)


def test_batch_normalization_once_had_statistics_per_element(node, floats):
    x, scale, shift, mean = floats(2, 3, 4), floats(3, 4), floats(3, 4), floats(3, 4)
    y = node("BatchNormalization", x, scale, shift, mean, np.full_like(mean, 4), epsilon=0.0, spatial=0, opset=7)
    assert_array_equal(y, (x - mean) / 2 * scale + shift)


@pytest.mark.parametrize(("opset", "want"), [(9, [0, 0, 0]), (11, [0, 0, 1])])
def test_one_hot_once_ignored_negative_indices(node, opset, want):
    assert_array_equal(node("OneHot", np.int64([-1]), np.int64(3), np.float32([0, 1]), opset=opset), [want])


@pytest.mark.parametrize(("opset", "want"), [(10, 1.5), (16, 1.0)])
def test_roi_align_moved_by_half_a_pixel(node, opset, want):
    ramp = np.tile(np.float32([0, 1, 2, 3]), (1, 1, 4, 1))
    assert node("RoiAlign", ramp, np.float32([[1, 1, 2, 2]]), np.int64([0]), opset=opset).item() == want


@pytest.mark.parametrize("opset", [9, 11])
def test_squeezing_axes_count_from_the_end_in_every_version(node, floats, opset):
    assert node("Unsqueeze", floats(3), axes=[-1], opset=opset).shape == (3, 1)
    assert node("Squeeze", floats(1, 3, 1), axes=[-1], opset=opset).shape == (1, 3)
    assert "beyond the bounds" in node.error("Unsqueeze", floats(3), axes=[7], opset=opset)


def test_a_scaled_size_is_rounded_to_float32_before_it_is_cut(node, floats):
    x, scales = floats(1, 1, 10, 10), np.float32([1, 1, 1.3, 1.25])
    assert node("Upsample", x, scales=scales.tolist(), opset=7).shape == (1, 1, 13, 12)
    assert node("Resize", x, scales, opset=10).shape == (1, 1, 13, 12)
    assert node("Resize", x, None, np.float32([0.7]), axes=[-1]).shape == (1, 1, 10, 7)


def test_statistics_that_are_left_out_do_not_mean_training():
    graph = 'g (float[2,1] x) => (float[2,1] y) { y, "", "", "", "" = BatchNormalization(x, one, zero, zero, one) }'
    model = parse_model(graph, opset=9, weights={"one": np.float32([1]), "zero": np.float32([0])})
    assert_allclose(run(model, {"x": np.float32([[1], [3]])}, "--exclude", "aicore")[0], [[1], [3]], rtol=1e-4)
