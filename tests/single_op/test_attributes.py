"""Attributes that say again what the tensors say: an order of axes, or a type."""

import numpy as np
import pytest
from blocked_formats import nc1hwc0, reordered
from numpy.lib.stride_tricks import sliding_window_view
from single_op import PROBE, check, const, described, entry, fed, try_run, whole

X = whole(1, 2, 7, 7)
ORDERS = ["NCHW", "NHWC"]


def image(nchw, form):
    if form != "NC1HWC0":
        return described(reordered(nchw, form), format=form)
    return described(nc1hwc0(nchw), format=form, origin_format="NCHW", origin_shape=nchw.shape)


def per_axis(order, height, width):
    return [{"H": height, "W": width}.get(letter, 1) for letter in order]


def pooled(reduce, size, strides):
    return reduce(sliding_window_view(X, size, (2, 3))[:, :, :: strides[0], :: strides[1]], (4, 5))


def refusal(op, inputs, outputs, **attrs):
    result = try_run([entry(op, inputs, outputs, **attrs)], fed(inputs))
    assert result.status == 2, result.stderr
    return result.stderr


# [1,1,3,1] is a valid list in both orders, so only data_format tells a row from a column.
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("form", [*ORDERS, "NC1HWC0"])
@pytest.mark.parametrize(
    ("op", "reduce", "padding"),
    [("AvgPool", np.mean, "padding"), ("MaxPool", np.max, "padding"), ("MaxPoolV3", np.max, "padding_mode")],
)
def test_a_pool_reads_its_lists_in_data_format(op, reduce, padding, form, order):
    size, strides = ((3, 1), (2, 1)) if order == "NCHW" else ((1, 3), (1, 2))
    attrs = {"ksize": [1, 1, 3, 1], "strides": [1, 1, 2, 1], "data_format": order, padding: "VALID"}
    check(op, [image(X, form)], [image(pooled(reduce, size, strides), form)], **attrs)


def test_without_data_format_its_default_goes_before_the_image():
    x, attrs = image(X, "NCHW"), {"strides": [1, 1, 1, 1], "padding": "VALID"}
    check("MaxPool", [x], [image(pooled(np.max, (1, 3), (1, 1)), "NCHW")], ksize=[1, 1, 3, 1], **attrs)
    check("MaxPool", [x], [image(pooled(np.max, (2, 3), (1, 1)), "NCHW")], ksize=[1, 1, 2, 3], **attrs)


def test_both_lists_are_read_in_one_order():
    y = image(pooled(np.max, (3, 1), (2, 2)), "NCHW")
    check("MaxPool", [image(X, "NCHW")], [y], ksize=[1, 1, 3, 1], strides=[1, 1, 2, 2], padding="VALID")


def test_lists_that_contradict_data_format_are_refused():
    x, lists = image(X, "NCHW"), {"ksize": [1, 1, 3, 3], "strides": [1, 1, 1, 1]}
    assert "1 for N and C of NHWC" in refusal("AvgPool", [x], [x], padding="SAME", data_format="NHWC", **lists)


@pytest.mark.parametrize(("op", "strides"), [("DepthwiseConv2D", (1, 2)), ("Conv2D", (2, 1))])
def test_only_conv2d_goes_by_its_image_despite_data_format(op, strides):
    x = X[:, :1]
    inputs = [image(x, "NCHW"), image(np.ones((1, 1, 1, 1), np.float32), "NCHW")]
    y = image(x[:, :, :: strides[0], :: strides[1]], "NCHW")
    check(op, inputs, [y], strides=[1, 1, 2, 1], pads=[0, 0, 0, 0], data_format="NHWC")


def test_poolings_data_format_is_that_of_its_image():
    x = image(X, "NHWC")
    check("Pooling", [x], [x])
    assert "'data_format' is NCHW" in refusal("Pooling", [x], [x], data_format="NCHW")


def test_a_store_gets_the_lists_in_the_order_of_the_image():
    lists = {"ksize": per_axis("NHWC", 2, 3), "strides": per_axis("NHWC", 1, 2)}
    y = image(pooled(np.max, (2, 3), (1, 2)), "NCHW")
    document = entry("MaxPoolV3", [image(X, "NCHW")], [y], data_format="NHWC", **lists)
    seen = try_run([document], [X], *PROBE, "--require", "ascend_probe").stderr
    assert all(words in seen for words in ("data_format[]=NCHW", "ksize[4]=1,1,2,3", "strides[4]=1,1,1,2"))


ROW = np.float32([3, 1, 3])
INT32, INT64 = 3, 9


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "name"),
    [
        ("Cast", [ROW], [np.int32(ROW)], "dst_type"),
        ("ArgMaxV2", [ROW, const(0)], [np.int32(0)], "dtype"),
        ("Shape", [ROW], [np.int32([3])], "dtype"),
        ("Size", [ROW], [np.int32(3)], "dtype"),
        ("Unique", [ROW], [ROW[:2], np.int32([0, 1, 0])], "out_idx"),
    ],
)
def test_a_type_that_is_given_must_be_the_declared_one(op, inputs, outputs, name):
    check(op, inputs, outputs, **{name: INT32})
    message = refusal(op, inputs, outputs, **{name: INT64})
    assert all(words in message for words in (f"'{name}' is 9", "int64", "declared as int32"))


def test_a_type_that_is_left_out_follows_the_declaration():
    check("Shape", [ROW], [np.int64([3])])
    check("ArgMaxV2", [ROW, const(0)], [np.int32(0)])
    check("ArgMaxD", [ROW], [np.int32(0)], dimension=0, dtype=INT64)
