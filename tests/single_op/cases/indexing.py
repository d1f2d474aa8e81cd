"""Operators that pick or place elements."""

import numpy as np
from single_op import HALF, IMAGE, INTS, ROW, X, both_ways, case, const, described, whole

both_ways("TopK", [HALF, 2], [-np.sort(-HALF)[..., :2], np.int32(np.argsort(-HALF, stable=True)[..., :2])])
case("TopKV2", [X, const(2)], [np.sort(X, 1)[:, :2], np.int32(np.argsort(X, 1)[:, :2])], largest=False, dim=1)
PICKS = np.int32([[2, 0], [1, 1]])
case("Gather", [X[0], PICKS], [X[0][PICKS]])
case("Gather", [X, PICKS], [np.stack([X[b][PICKS[b]] for b in range(2)])], batch_dims=1)
both_ways("GatherV2", [X, PICKS, 1], [X[:, PICKS]])
both_ways("GatherV2", [X, PICKS, -1], [np.stack([X[b][:, PICKS[b]] for b in range(2)])], batch_dims=1)
case("GatherV2D", [X, PICKS], [X[..., PICKS]], axis=2)
case("Unique", [np.int32([7, 2, 7, 5, 2])], [np.int32([7, 2, 5]), np.int32([0, 1, 0, 2, 1])])
case("Where", [X > 0], [described(np.argwhere(X > 0), shape=[-1, 3], shape_range=[[0, 24]])])
both_ways("Slice", [HALF, [1, 1, 0], [1, -1, 3]], [HALF[1:, 1:, :3]])
case("SliceD", [X], [X[:, 1:2, 2:]], offsets=[0, 1, 2], size=[-1, 1, 2])
case("GatherNd", [X[..., 0].T, PICKS], [X[[0, 1], [2, 1], 0]])
case("GatherNd", [X, PICKS[1:]], [X[1:, 1]])
case("GatherElements", [X[0, :2], PICKS], [np.take_along_axis(X[0, :2], PICKS, 1)], dim=1)
case("Tril", [X], [np.tril(X)])
case("Triu", [INTS], [np.triu(INTS, -1)], diagonal=-1)

ROWS, UPDATES = np.int32([[2], [0], [2]]), whole(3, 4)
Y = np.stack([UPDATES[1], 0 * ROW, UPDATES[0] + UPDATES[2]])
both_ways("ScatterNd", [ROWS, UPDATES, [3, 4]], [Y])
case("ScatterNdD", [ROWS, np.float16(UPDATES)], [np.float16(Y)], shape=[3, 4])
case("TensorScatterAdd", [X[0], ROWS, UPDATES], [X[0] + Y])
case("TensorScatterUpdate", [X[0], ROWS[:2], UPDATES[:2]], [np.stack([UPDATES[1], X[0, 1], UPDATES[0]])])
INPUTS = [np.float32([[1, 2, 3]]), np.int32([[2, 0]]), np.float32([[10, 20]])]
case("ScatterElements", INPUTS, [np.float32([[20, 2, 10]])], axis=1)
case("ScatterElements", INPUTS, [np.float32([[21, 2, 13]])], axis=-1, reduction="add")

CLASSES, VALUES = np.int32([[0, 2, -1], [3, 1, 1]]), [np.float16(5), np.float16([-1])]
Y = np.float16(np.where(CLASSES[..., None] == np.arange(3), 5, -1))
both_ways("OneHot", [CLASSES, 3, *VALUES], [Y])
case("OneHot", [CLASSES, const([3]), *VALUES], [np.moveaxis(Y, 2, 0)], axis=0)
case("OneHotD", [CLASSES, *VALUES], [np.moveaxis(Y, 2, 1)], depth=3, axis=1)


def strided(*subscript):
    """The lists and the masks with which TensorFlow spells a subscript."""
    ranges = [s if isinstance(s, slice) else slice(s if isinstance(s, int) else 0, 0) for s in subscript]
    bits = {
        "begin_mask": [s.start is None for s in ranges],
        "end_mask": [s.stop is None for s in ranges],
        "ellipsis_mask": [s is ... for s in subscript],
        "new_axis_mask": [s is None for s in subscript],
        "shrink_axis_mask": [isinstance(s, int) for s in subscript],
    }
    lists = [[s.start or 0 for s in ranges], [s.stop or 0 for s in ranges], [s.step or 1 for s in ranges]]
    return lists, {name: sum(bit << i for i, bit in enumerate(mask)) for name, mask in bits.items()}


for subscript in [
    np.s_[0:2, 1:3, 1:8:3, -5:99],
    np.s_[::-1, :-1, 6:1:-2],
    np.s_[-1, None, 2, 1:],
    np.s_[None, 1, ..., -2, None, ::-3],
    np.s_[..., 0, -1],
    np.s_[:, -9::-1, 5:2],
]:
    lists, masks = strided(*subscript)
    both_ways("StridedSlice", [IMAGE, *lists], [IMAGE[subscript]], **masks)
case(
    "StridedSliceD",
    [X],
    [X[1, ::-2]],
    begin=[1, 0],
    end=[2, 0],
    strides=[1, -2],
    begin_mask=2,
    end_mask=2,
    shrink_axis_mask=1,
)
both_ways("StridedSliceV2", [X, [3, 1], [0, 2], [-1, 0], [-2, 1]], [X[1:2, :, 3:0:-2]])
case("StridedSliceV2", [X, const([1, 0]), const([2, 0])], [X[1:2]], end_mask=2)
both_ways("ReverseV2", [X, [0, -1]], [X[::-1, :, ::-1]])
case("ReverseV2", [X, const([])], [X])
case("ReverseV2D", [X], [X[:, ::-1]], axis=[1])
