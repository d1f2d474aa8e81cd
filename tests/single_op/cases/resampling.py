"""Operators that change the height and width of an image, as TensorFlow defines them."""

import numpy as np
from blocked_formats import reordered
from single_op import case, const, image, reals, stored, whole


def sources(length, count, align_corners=False, half_pixel_centers=False):
    positions = np.arange(count)
    if align_corners:
        return positions * (length - 1) / max(count - 1, 1)
    return (positions + 0.5) * length / count - 0.5 if half_pixel_centers else positions * length / count


def bilinear(x, size, **flags):
    for axis, count in zip((2, 3), size, strict=True):
        at = sources(x.shape[axis], count, **flags)
        x = np.apply_along_axis(lambda line, at=at: np.interp(at, np.arange(len(line)), line), axis, x)
    return np.float32(x)


def nearest(x, size, **flags):
    for axis, count in zip((2, 3), size, strict=True):
        x = x.take(np.floor(sources(x.shape[axis], count, **flags) + (0.5 if flags else 0)).astype(int), axis)
    return x


PHOTO = reals(1, 3, 6, 5, dtype=np.float16)
for flags in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
    for op, resize in {"ResizeBilinearV2": bilinear, "ResizeNearestNeighborV2": nearest}.items():
        case(op, [image(PHOTO), const([3, 9])], [image(resize(PHOTO, [3, 9], **flags))], **flags)
        # An image in ND has its channels last.
        case(
            op,
            [reordered(PHOTO, "NHWC"), np.int32([11, 1])],
            [reordered(resize(PHOTO, [11, 1], **flags), "NHWC")],
            **flags,
        )
case("ResizeBilinearV2", [stored(PHOTO, "NC1HWC0"), const([4, 8])], [stored(bilinear(PHOTO, [4, 8]), "NC1HWC0")])

DEEP = whole(2, 12, 3, 2)
FLAT = DEEP.reshape(2, 2, 2, 3, 3, 2).transpose(0, 3, 4, 1, 5, 2).reshape(2, 3, 6, 4)
for letters in ("NCHW", "NHWC"):
    case("DepthToSpace", [image(DEEP, letters)], [image(FLAT, letters)], block_size=2)
    case("SpaceToDepth", [reordered(FLAT, letters)], [reordered(DEEP, letters)], block_size=2, data_format=letters)
Y = DEEP.reshape(2, 3, 2, 2, 3, 2).transpose(0, 1, 4, 2, 5, 3).reshape(2, 3, 6, 4)
case("DepthToSpace", [image(DEEP)], [image(Y)], block_size=2, mode="CRD")
