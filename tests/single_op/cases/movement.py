"""Operators that move, repeat or make elements."""

import numpy as np
from blocked_formats import nc1hwc0
from single_op import HALF, IMAGE, POSITIVE, X, both_ways, case, const, described

both_ways("Transpose", [X, [2, 0, 1]], [X.transpose(2, 0, 1)])
case("TransposeD", [X], [X.transpose(1, 0, 2)], perm=[1, 0, 2])
PARTS = [described(part, dynamic_input="x") for part in (X, POSITIVE[:, :1])]
Y = np.concatenate([X, POSITIVE[:, :1]], 1)
case("ConcatD", PARTS, [Y], concat_dim=1, N=2)
case("ConcatV2D", PARTS, [Y], concat_dim=-2)
both_ways("ConcatV2", [*PARTS, -2], [Y], N=2)
both_ways("Concat", [1, *PARTS], [Y], N=2)
case("Concat", [X, POSITIVE[:, :1], const(1)], [Y], N=2)
case("Pack", [X, POSITIVE], [np.stack([X, POSITIVE], -1)], axis=-1, N=2)
both_ways("Split", [-1, X], np.split(X, 2, -1), num_split=2)
case("SplitD", [X], np.split(X, 3, 1), split_dim=1, num_split=3)
case("SplitVD", [X], np.split(X, [1, 3], 2), size_splits=[1, -1, 1], split_dim=2, num_split=3)
both_ways("Tile", [X, [2, 1, 3]], [np.tile(X, (2, 1, 3))])
both_ways("Pad", [X, [[0, 1], [2, 0], [1, 3]]], [np.pad(X, [(0, 1), (2, 0), (1, 3)])])
case("TransData", [IMAGE], [nc1hwc0(IMAGE)], src_format="NCHW", dst_format="NC1HWC0")
both_ways("SplitV", [X, [1, -1, 1], -1], np.split(X, [1, 3], 2), num_split=3)
case("Unpack", [X], list(X), num=2)
case("Unpack", [X], list(X.swapaxes(0, 1)), num=3, axis=-2)
case("TileD", [X], [np.tile(X, (1, 2, 1))], multiples=[1, 2, 1])
both_ways("BroadcastTo", [HALF[:, :1], [3, 2, 5, 4]], [np.broadcast_to(HALF[:, :1], (3, 2, 5, 4))])
case("BroadcastToD", [np.int32(7)], [np.full((2, 3), 7, np.int32)], shape=[2, 3])

PAIRS = [[0, 1], [2, 0], [1, 3]]
case("PadD", [X], [np.pad(X, PAIRS)], paddings=PAIRS)
both_ways("PadV2", [X, PAIRS, np.float32([7])], [np.pad(X, PAIRS, constant_values=7)])
both_ways(
    "PadV3", [X, [0, 2, 1, 1, 0, 3], np.float32(7)], [np.pad(X, PAIRS, constant_values=7)], paddings_contiguous=False
)
for mode in ("constant", "reflect", "edge"):
    case("PadV3", [X, const(PAIRS)], [np.pad(X, PAIRS, mode)], mode=mode)
both_ways("MirrorPad", [X, PAIRS], [np.pad(X, PAIRS, "reflect")], mode="REFLECT")
both_ways(
    "MirrorPad", [X, [[0, 0], [3, 1], [2, 4]]], [np.pad(X, [[0, 0], [3, 1], [2, 4]], "symmetric")], mode="SYMMETRIC"
)

both_ways("Reshape", [X, [4, -1]], [X.reshape(4, 6)])
case("Reshape", [X, const([-1])], [X.reshape(2, 12)], axis=1, num_axes=2)
case("Shape", [X], [np.int32(X.shape)])
case("Size", [X], [np.int64([24])], dtype=9)
case("Squeeze", [X[:1, :, :1]], [X[0, :, 0]])
case("Squeeze", [X[:1, :, :1]], [X[:1, :, 0]], axis=[2])
case("Unsqueeze", [X], [X[None, ..., None]], axes=[0, 4])
both_ways("ExpandDims", [X, -1], [X[..., None]])
case("Flatten", [X], [X.reshape(2, 12)])
both_ways("Fill", [[2, 3], np.float16([1.5])], [np.full((2, 3), 1.5, np.float16)])
case("Const", [], [np.int32([[1, 2], [3, 4]])], value=[1, 2, 3, 4])
case("Constant", [], [np.float32([0.5, 0.5])], value=0.5)
case("FillD", [np.int8(3)], [np.full((2, 1), 3, np.int8)], dims=[2, 1])
both_ways("Range", [7, -2, -3], [np.int32([7, 4, 1])])
case("Range", [np.float32([0.5]), np.float32([2]), np.float32([0.5])], [np.float32([0.5, 1, 1.5])])
