"""Blocked inputs that do not say where their data ends: the result is right, or the entry is refused."""

import numpy as np
import pytest
from blocked_formats import fractal_nz, nc1hwc0
from single_op import check, described, entry, fed, try_run, whole

IMAGE, A, B = whole(1, 19, 4, 4), whole(20, 37), whole(37, 9)
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
POOLED = IMAGE.reshape(1, 19, 2, 2, 2, 2).max((3, 5))


def bare_image(x):
    return described(nc1hwc0(x), format="NC1HWC0")


def bare_matrix(x):
    return described(fractal_nz(x), format="FRACTAL_NZ")


def open_image(x):
    return described(nc1hwc0(x), format="NC1HWC0", origin_format="NCHW", origin_shape=[1, -1, *x.shape[2:]])


def open_matrix(x):
    return described(fractal_nz(x), format="FRACTAL_NZ", origin_format="ND", origin_shape=[-1, -1])


def any_shape(rank):
    return described(np.float32(0), shape=[-1] * rank, shape_range=[[0, -1]] * rank)


def assert_refused(op, inputs, outputs, **attrs):
    result = try_run([entry(op, inputs, outputs, **attrs)], fed(inputs))
    assert result.status == 2, result.stderr
    assert "padding would count as data" in result.stderr


@pytest.mark.parametrize(("image", "matrix"), [(bare_image, bare_matrix), (open_image, open_matrix)])
class TestEitherWay:
    def test_what_padding_cannot_spoil_runs(self, image, matrix):
        check("Relu", [image(IMAGE)], [image(IMAGE.clip(0))])
        check("MaxPool", [image(IMAGE)], [image(POOLED)], **WINDOW)
        check("MatMul", [matrix(A), matrix(B)], [matrix(A @ B)])

    @pytest.mark.parametrize(
        ("op", "attrs"),
        [
            ("SoftmaxV2", {"axes": [1]}),
            ("ReduceMeanD", {"axes": [1]}),
            ("ReduceMaxD", {"axes": [-1]}),
            ("Flatten", {}),
            ("Shape", {}),
        ],
    )
    def test_what_would_mix_it_with_data_is_refused(self, op, attrs, image, matrix):
        for x in (image(IMAGE), matrix(A)):
            assert_refused(op, [x], [x], **attrs)

    def test_a_sum_or_a_window_along_the_wrong_format_is_refused(self, image, matrix):
        assert_refused("AvgPool", [matrix(IMAGE)], [matrix(IMAGE)], **WINDOW)
        assert_refused("BatchMatMul", [image(IMAGE)] * 2, [image(IMAGE)])

    def test_it_does_not_leave_as_data_in_a_plain_output(self, image, matrix):
        assert_refused("MaxPool", [image(IMAGE)], [any_shape(4)], **WINDOW)
        assert_refused("MatMul", [matrix(A), matrix(B)], [any_shape(2)])
        assert_refused("TransData", [image(IMAGE)], [any_shape(4)], src_format="NC1HWC0", dst_format="NCHW")

    def test_one_channel_is_not_broadcast_with_its_padding(self, image, matrix):
        assert_refused("Add", [image(IMAGE), image(IMAGE[:, :1])], [image(IMAGE)])


def test_an_open_origin_is_refused_where_the_outputs_padding_would_not_be_zero():
    x = open_image(IMAGE)
    assert_refused("Adds", [x], [x], value=1.0)
    assert_refused("MatMul", [open_matrix(A), open_matrix(B), whole(16)], [open_matrix(A @ B)])
    assert_refused("AStoresOwn", [x], [x])


def test_without_an_origin_every_stored_element_is_computed():
    x, scale = bare_image(IMAGE), bare_image(IMAGE[:, :, :1, :1])
    check("Mul", [x, scale], [bare_image(IMAGE * IMAGE[:, :, :1, :1])])
    check("Add", [x, np.float32([1])], [described(x.array + 1, format="NC1HWC0")])


def test_a_format_that_is_not_converted_pads_too():
    x = described(whole(1, 1, 1, 2, 2, 16), format="NDC1HWC0")
    check("Neg", [x], [described(-x.array, format="NDC1HWC0")])
    assert_refused("SoftmaxV2", [x], [x])


@pytest.mark.parametrize("attrs", [{}, {"data_format": "NHWC"}, {"data_format": "NCHW"}])
def test_a_bias_goes_to_the_channels_of_an_image_with_no_origin(attrs):
    x, bias = whole(1, 16, 2, 16), whole(16)
    check("BiasAdd", [bare_image(x), bias], [bare_image(x + bias[:, None, None])], **attrs)


@pytest.mark.parametrize("channels", [16, 32, 48])
def test_blocks_may_change_their_width(channels):
    x = whole(1, channels, 2, 2, dtype=np.float16)
    narrow, wide = bare_image(x), described(nc1hwc0(x.astype(np.int8), 32), format="NC1HWC0")
    check("AscendQuant", [narrow], [wide], scale=1.0, offset=0.0)
    check("AscendAntiQuant", [wide], [narrow], scale=1.0, offset=0.0)
