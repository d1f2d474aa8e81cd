"""Transposed convolutions, by adding each element's share to the result."""

import numpy as np
from single_op import both_ways, case, const, image, stored, whole


def spread(x, w, size, strides, before, dilations=None, groups=1):
    """`size` is that of the result, and `before` the padding at the start of each spatial axis."""
    y = np.zeros(size, x.dtype)
    for at in np.ndindex(x.shape[2:]):
        for tap in np.ndindex(w.shape[2:]):
            target = np.multiply(at, strides) + np.multiply(tap, dilations or 1) - before
            if all(target >= 0) and all(target < size[2:]):
                parts = zip(np.split(x[:, :, *at], groups, 1), np.split(w[:, :, *tap], groups), strict=True)
                y[:, :, *target] += np.concatenate([part @ filters for part, filters in parts], 1)
    return y


SMALL, FILTER, BIAS = whole(2, 4, 3, 4), whole(4, 3, 3, 2), whole(3)
NCHW = {"strides": [1, 1, 2, 3], "pads": [1, 0, 0, 1]}
# The smallest image that has this convolution is 6 by 10, and the largest 7 by 12.
for size in ([2, 3, 6, 10], [2, 3, 7, 11]):
    Y = spread(SMALL, FILTER, size, (2, 3), (1, 0))
    both_ways("Conv2DTranspose", [size, image(SMALL), image(FILTER), BIAS], [image(Y + BIAS[:, None, None])], **NCHW)
case("Conv2DTransposeD", [SMALL, FILTER], [Y], input_size=size, output_padding=[0, 0, 1, 1], data_format="NCHW", **NCHW)
BLOCKED = [const(size), stored(np.float16(SMALL), "NC1HWC0"), stored(np.float16(FILTER), "FRACTAL_Z"), None, None]
case("Conv2DTranspose", BLOCKED, [stored(np.float16(Y), "NC1HWC0")], **NCHW)

NHWC = {"strides": [1, 2, 3, 1], "pads": [1, 0, 0, 1]}
x, w, y = image(SMALL, "NHWC"), image(FILTER, "HWCN"), image(Y, "NHWC")
both_ways("Conv2DTranspose", [[2, 7, 11, 3], x, w], [y], output_padding=[0, 1, 1, 0], **NHWC)
both_ways("Conv2DBackpropInput", [[2, 7, 11, 3], w, x], [y], **NHWC)
case("Conv2DBackpropInputD", [w, x], [y], input_size=[2, 7, 11, 3], **NHWC)

Y = spread(SMALL, FILTER, [2, 6, 8, 10], (2, 3), (1, 0), (2, 1), groups=2)
GROUPED = {"pads": [1, 0, 0, 1], "dilations": [1, 1, 2, 1], "groups": 2}
case("Conv2DTranspose", [const(Y.shape), image(SMALL), image(FILTER)], [image(Y)], strides=[1, 1, 2, 3], **GROUPED)
case("Deconvolution", [np.int8(SMALL * 30), np.int8(FILTER)], [np.int32(Y * 30)], strides=[2, 3], **GROUPED)
case("Deconvolution", [SMALL, FILTER, BIAS], [spread(SMALL, FILTER, [2, 3, 5, 5], 1, 0) + BIAS[:, None, None]])

VOLUME, KERNEL = whole(1, 2, 2, 3, 2), whole(2, 3, 2, 1, 3)
Y = spread(VOLUME, KERNEL, [1, 3, 4, 3, 5], (2, 1, 2), (1, 0, 0))
GEOMETRY = {"strides": [1, 1, 2, 1, 2], "pads": [1, 0, 0, 0, 0, 0], "data_format": "NCDHW"}
both_ways("Conv3DTranspose", [list(Y.shape), VOLUME, KERNEL], [Y], **GEOMETRY)
