"""Entries that contradict their operator, and forms of one that only a store can run."""

import numpy as np
import pytest
from single_op import IMAGE, INTS, ROW, X, const, described, entry, fed, image, reals, try_run

ANY = described(np.float32(0), shape=[-2])
BYTES = described(np.int8(0), shape=[-2])
LSTM = [X, reals(6, 8), reals(8)]
TRANSPOSED = [image(IMAGE), image(reals(4, 3, 2, 2))]
STRIDED = {"strides": [1, 1, 2, 2], "pads": [0, 0, 0, 0]}


def failure(op, inputs, attrs):
    result = try_run([entry(op, inputs, [BYTES if op == "AscendQuant" else ANY], **attrs)], fed(inputs))
    return result.status, result.stderr


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("AscendQuant", [X], {"scale": 1.0, "offset": 0.0, "round_mode": "Up"}, "'round_mode' is 'Up'; wanted Round"),
        ("AscendQuant", [X], {"scale": 1.0}, "lacks 'offset'"),
        ("AscendAntiQuant", [np.int8(X)], {"scale": 1.0, "offset": 0.0, "dtype": 1}, "declared as float32"),
        ("BNInfer", [X, ROW, ROW, ROW, ROW], {"epsilon": 0.1}, "4 elements; wanted one for each of the 3 channels"),
        ("BNInfer", [image(IMAGE), *[ROW] * 4], {"epsilon": 0.1, "data_format": "NHWC"}, "'data_format' is NHWC"),
        ("BatchNorm", [X, ROW, ROW], {"is_training": False}, "mean or variance is left out"),
        ("BroadcastTo", [X, const([2, 3, 1])], {}, "does not broadcast to the shape [2,3,1]"),
        ("BroadcastTo", [X, const([-1, 3, 4])], {}, "must not be negative; found [-1,3,4]"),
        ("CeluV2", [X], {"alpha": 0.0}, "'alpha' is 0"),
        ("Conv2DTranspose", [const([2, 3, 18, 14]), *TRANSPOSED], STRIDED, "from [2,3,16,14] to [2,3,17,15]"),
        ("Conv2DTranspose", [const([16, 14]), *TRANSPOSED], STRIDED, "input_size has 2 entries; wanted 4"),
        ("Cumsum", [X, const(3)], {}, "has no axis 3"),
        ("Deconvolution", [IMAGE, reals(3, 4, 2, 2)], {}, "channels do not agree"),
        ("DepthToSpace", [image(IMAGE)], {"block_size": 3}, "a multiple of 9"),
        ("DynamicRNN", [X, reals(5, 8), reals(8)], {}, "w has shape [5,8]; wanted [6,8]"),
        ("DynamicRNN", [*LSTM, None, reals(1, 2, 3)], {}, "init_h has shape [1,2,3]; wanted [1,3,2]"),
        ("DynamicRNN", LSTM, {"gate_order": "fijo"}, "wanted ijfo or ifjo"),
        ("Eltwise", [X, X], {"coeff": [1.0]}, "'coeff' is [1]"),
        ("FullyConnection", [X, reals(5, 11)], {"num_output": 5}, "has shape [5,11]; wanted [5,12]"),
        ("GroupNorm", [IMAGE, ROW, ROW], {"num_groups": 3}, "does not divide the 4 channels"),
        ("LRN", [IMAGE], {"depth_radius": -1}, "'depth_radius' is -1"),
        ("MirrorPad", [ROW, const([[4, 0]])], {"mode": "REFLECT"}, "paddings must be from 0"),
        ("PadV3", [X, const([1, 1])], {}, "paddings has 2 entries; wanted 6"),
        ("PRelu", [image(IMAGE, "HWCN"), ROW], {}, "the input's format is HWCN"),
        ("ResizeBilinearV2", [IMAGE, const([0, 0])], {}, "a positive height and width; found [0,0]"),
        ("ResizeBilinearV2", [IMAGE, const([2, 2])], {"align_corners": True, "half_pixel_centers": True}, "both true"),
        ("RmsNorm", [X, ROW[:3]], {}, "gamma has shape [3]; wanted [4]"),
        ("Scale", [X, ROW], {}, "scale has shape [4]; wanted [3]"),
        ("StridedSlice", [X, const([0]), const([1]), const([0])], {}, "strides has a 0"),
        ("StridedSlice", [X, const([0]), const([1, 1]), const([1])], {}, "end has 2 entries; wanted 1"),
        ("StridedSlice", [X, *[const([1, 1])] * 3], {"ellipsis_mask": 3}, "at most one bit"),
        ("StridedSlice", [X, *[const([2])] * 3], {"shrink_axis_mask": 1}, "element 2 of an axis that has 2"),
        ("Unpack", [X], {"num": 1}, "has 2 elements"),
    ],
)
def test_a_mistake_is_named(op, inputs, attrs, words):
    status, message = failure(op, inputs, attrs)
    assert status == 2, message
    assert words in message


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("AscendDequant", [INTS, np.uint64([1 << 32])], {}, "the high 32 bits"),
        ("BroadcastTo", [X, np.int32([2, 3, 1])], {}, "Reshape"),
        ("Conv2DTranspose", [np.int32([2, 3, 15, 14]), *TRANSPOSED], STRIDED, "must be a size that gives x"),
        ("MirrorPad", [ROW, np.int32([[0, 5]])], {"mode": "SYMMETRIC"}, "paddings must be from 0"),
        ("OneHot", [INTS, np.int32(-1), ROW[0], ROW[1]], {}, "depth must not be negative"),
        ("ResizeNearestNeighborV2", [IMAGE, np.int32([0, 3])], {}, "a positive height and width"),
    ],
)
def test_a_mistake_in_the_data_fails_the_run(op, inputs, attrs, words):
    status, message = failure(op, inputs, attrs)
    assert status in (1, 2), message
    assert words in message


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("BatchNorm", [X, *[ROW] * 4], {}, "is_training is true"),
        ("DynamicRNN", LSTM, {"direction": "BIDIRECTIONAL"}, 'direction is "BIDIRECTIONAL"; only "UNIDIRECTIONAL"'),
        ("DynamicRNN", LSTM, {"cell_clip": 3.0}, "cell_clip is 3; only -1"),
        ("DynamicRNN", [*LSTM, np.int32([1, 2, 2])], {}, "seq_length is given"),
        ("DynamicRNN", [X, described(reals(2, 4, 16, 16), format="FRACTAL_ZN_LSTM"), reals(8)], {}, "not converted"),
        ("DynamicGRUV2", [X, reals(4, 6), reals(2, 6)], {"reset_after": False}, "reset_after is false"),
        ("L2Normalize", [X], {}, "axis is []"),
        ("LRN", [IMAGE], {"norm_region": "WITHIN_CHANNEL"}, "norm_region is"),
        ("StridedSliceV2", [X, *[const([1])] * 3], {"end_mask": 1}, "end_mask is 1"),
    ],
)
def test_a_form_that_needs_a_store_says_why(op, inputs, attrs, words):
    status, message = failure(op, inputs, attrs)
    assert status == 3, message
    assert words in message
