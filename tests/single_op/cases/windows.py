"""Convolutions and pools."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from single_op import IMAGE, case, described, image, whole


# Pads are top, bottom, left, right.
def windows(x, size, strides, pads=(0, 0, 0, 0), fill=0, dilations=(1, 1)):
    padded = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=fill)
    extent = [(k - 1) * d + 1 for k, d in zip(size, dilations, strict=True)]
    return sliding_window_view(padded, extent, (2, 3))[
        :, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]
    ]


def conv(x, w, groups=1, **geometry):
    parts = zip(np.split(windows(x, w.shape[2:], **geometry), groups, 1), np.split(w, groups), strict=True)
    return np.concatenate([np.einsum("nchwij,ocij->nohw", part, filters) for part, filters in parts], 1)


FILTER, BIAS = whole(6, 4, 3, 2), whole(6)
Y = conv(IMAGE, FILTER, strides=(2, 1), pads=(1, 0, 2, 1), dilations=(1, 2)) + BIAS[:, None, None]
for letters, filter_letters in [("NCHW", "NCHW"), ("NHWC", "HWCN"), ("NHWC", "NCHW")]:
    case(
        "Conv2D",
        [image(IMAGE, letters), image(FILTER, filter_letters), BIAS],
        [image(Y, letters)],
        strides=[2 if axis == "H" else 1 for axis in letters],
        dilations=[2 if axis == "W" else 1 for axis in letters],
        pads=[1, 0, 2, 1],
    )
PLAIN = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
Y = np.int32(conv(IMAGE * 30, FILTER[:, :2], 2, strides=(1, 1)))
case("Conv2D", [image(np.int8(IMAGE * 30)), image(np.int8(FILTER[:, :2])), None, None], [image(Y)], groups=2, **PLAIN)
PER_CHANNEL = whole(8, 1, 3, 3)
Y = conv(IMAGE, PER_CHANNEL, 4, strides=(1, 1))
case("DepthwiseConv2D", [image(IMAGE), image(PER_CHANNEL)], [image(Y)], **PLAIN)
FILTER = image(PER_CHANNEL.reshape(4, 2, 3, 3).swapaxes(0, 1), "HWCN")
case("DepthwiseConv2D", [image(IMAGE, "NHWC"), FILTER], [image(Y, "NHWC")], **PLAIN)

NHWC_WINDOW = {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1]}
NCHW_WINDOW = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2]}


def pooled(reduce, pads, fill=np.nan):
    return reduce(windows(IMAGE, (3, 3), (2, 2), pads, fill), (4, 5))


for op, reduce in {"MaxPool": np.nanmax, "AvgPool": np.nanmean}.items():
    case(op, [image(IMAGE, "NHWC")], [image(pooled(reduce, (0, 1, 1, 1)), "NHWC")], padding="SAME", **NHWC_WINDOW)
    case(op, [IMAGE], [pooled(reduce, (0, 0, 0, 0))], padding="VALID", data_format="NCHW", **NCHW_WINDOW)
case("MaxPoolV3", [IMAGE], [pooled(np.nanmax, (1, 0, 2, 0))], pads=[1, 0, 2, 0], **NCHW_WINDOW)
case("MaxPoolV3", [IMAGE], [pooled(np.nanmax, (0, 1, 0, 0))], ceil_mode=True, **NCHW_WINDOW)
case("MaxPoolV3", [IMAGE], [IMAGE.max((2, 3), keepdims=True)], global_pooling=True, **NCHW_WINDOW)
CAFFE_WINDOW = {"window": [3, 3], "stride": [2, 2]}
case("Pooling", [IMAGE, None, None], [pooled(np.nanmax, (0, 1, 0, 0))], **CAFFE_WINDOW)
case("Pooling", [IMAGE], [pooled(np.nanmean, (0, 1, 0, 0))], mode=1, **CAFFE_WINDOW)
case("Pooling", [IMAGE], [pooled(np.mean, (1, 1, 1, 1), 0)], mode=1, pad=[1, 1, 1, 1], ceil_mode=1, **CAFFE_WINDOW)
case("Pooling", [IMAGE], [IMAGE.mean((2, 3), keepdims=True)], mode=1, global_pooling=True)
case("AvgPoolV2", [IMAGE], [pooled(np.nanmean, (1, 0, 2, 0))], pads=[1, 0, 2, 0], **NCHW_WINDOW)
case("AvgPoolV2", [IMAGE], [pooled(np.mean, (1, 0, 2, 0), 0)], pads=[1, 0, 2, 0], exclusive=False, **NCHW_WINDOW)
case("AvgPoolV2", [IMAGE], [pooled(np.nanmean, (0, 1, 0, 0))], ceil_mode=True, **NCHW_WINDOW)
case("AvgPoolV2", [IMAGE], [pooled(np.nanmean, (0, 1, 1, 1))], padding_mode="SAME", **NCHW_WINDOW)
MEANS = IMAGE.mean((2, 3), keepdims=True)
case("AvgPoolV2", [IMAGE], [MEANS], global_pooling=True, ksize=[], strides=[])
case("GlobalAveragePool", [IMAGE[:, :, 0]], [IMAGE[:, :, 0].mean(2, keepdims=True)])
case("GlobalAveragePool", [image(IMAGE, "NHWC")], [image(MEANS, "NHWC")])


def adaptive(x, *size):
    for axis, count in zip((-2, -1), size, strict=True):
        spans = [range(i * x.shape[axis] // count, -(-(i + 1) * x.shape[axis] // count)) for i in range(count)]
        x = np.stack([x.take(span, axis).mean(axis) for span in spans], axis)
    return x


case("AdaptiveAvgPool2d", [IMAGE], [adaptive(IMAGE, 3, 5)], output_size=[3, 5])
case("AdaptiveAvgPool2d", [IMAGE[0]], [adaptive(IMAGE[0], 1, 9)], output_size=[1, 9])
case("AdaptiveAvgPool2d", [image(IMAGE, "NHWC")], [image(adaptive(IMAGE, 4, 2), "NHWC")], output_size=[4, 2])


def channels_last(x):
    return described(np.moveaxis(x, 1, -1), format="NDHWC")


def cubes(x, size, strides, pads=((0, 0),) * 3, fill=0):
    padded = np.pad(x, [(0, 0), (0, 0), *pads], constant_values=fill)
    return sliding_window_view(padded, size, (2, 3, 4))[:, :, :: strides[0], :: strides[1], :: strides[2]]


VOLUME, KERNEL, PAIRS = whole(2, 4, 4, 5, 6), whole(6, 4, 2, 3, 2), ((1, 0), (0, 1), (1, 1))
PADS = [1, 0, 0, 1, 1, 1]
Y = np.einsum("ncdhwijk,ocijk->nodhw", cubes(VOLUME, (2, 3, 2), (2, 1, 3), PAIRS), KERNEL)
case("Conv3D", [VOLUME, KERNEL], [Y], strides=[1, 1, 2, 1, 3], pads=PADS, data_format="NCDHW")
INPUTS = [channels_last(VOLUME), described(KERNEL.transpose(2, 3, 4, 1, 0), format="DHWCN"), BIAS]
case("Conv3D", INPUTS, [channels_last(Y + BIAS[:, None, None, None])], strides=[1, 2, 1, 3, 1], pads=PADS)
Y = cubes(VOLUME, (2, 3, 2), (2, 1, 3)).max((5, 6, 7))
LISTS = {"ksize": [1, 2, 3, 2, 1], "strides": [1, 2, 1, 3, 1]}
case("MaxPool3D", [channels_last(VOLUME)], [channels_last(Y)], padding="VALID", **LISTS)
Y = cubes(VOLUME, (2, 3, 2), (2, 1, 3), PAIRS).mean((5, 6, 7))
case("AvgPool3D", [channels_last(VOLUME)], [channels_last(Y)], pads=PADS, **LISTS)
Y = np.nanmean(cubes(VOLUME, (2, 2, 2), (2, 1, 3), PAIRS, np.nan), (5, 6, 7))
case("AvgPool3D", [VOLUME], [Y], ksize=[2], strides=[2, 1, 3], pads=PADS, count_include_pad=False, data_format="NCDHW")
