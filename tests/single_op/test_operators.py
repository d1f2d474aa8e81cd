"""Every operator of the table, against NumPy."""

import math
import re

import numpy as np
import pytest
from blocked_formats import nc1hwc0, reordered
from harness import ROOT
from numpy.lib.stride_tricks import sliding_window_view
from single_op import check, const, described, entry, reals, try_run, whole

CASES = []


def case(op, inputs, outputs, **attrs):
    CASES.append(pytest.param(op, inputs, outputs, attrs, id=f"{op}-{len(CASES)}"))


def both_ways(op, inputs, outputs, **attrs):
    """With the lists and numbers among the inputs as constants, and again as data."""
    for make in (const, np.int32):
        case(op, [make(x) if isinstance(x, int | list) else x for x in inputs], outputs, **attrs)


def wide(function, *arrays):
    return function(*(array.astype(np.float64) for array in arrays)).astype(arrays[0].dtype)


X, ROW, POSITIVE = reals(2, 3, 4), reals(4, low=0.5, high=2), reals(2, 3, 4, low=0.25, high=2)
HALF, INTS = X.astype(np.float16), whole(2, 3, 4, dtype=np.int32, high=9)

# Elementwise.
for op, function in {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "RealDiv": np.divide,
    "Div": np.divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Pow": np.power,
}.items():
    case(op, [POSITIVE, ROW], [wide(function, POSITIVE, ROW)])
for op, function in {"Equal": np.equal, "Greater": np.greater, "Less": np.less}.items():
    case(op, [INTS, INTS[1]], [function(INTS, INTS[1])])
for op, function in {
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Tanh": np.tanh,
    "Abs": np.abs,
    "Neg": np.negative,
    "Square": np.square,
    "Identity": np.copy,
    "Data": np.copy,
    "Exp": np.exp,
    "Gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
}.items():
    case(op, [HALF], [wide(function, HALF)])
for op, function in {"Sqrt": np.sqrt, "Rsqrt": lambda x: x**-0.5, "Log": np.log}.items():
    case(op, [POSITIVE], [wide(function, POSITIVE)])
case("Div", [INTS, np.int32(2)], [np.trunc(INTS / 2).astype(np.int32)])
case("Add", [np.float16([2048]), np.float16([1])], [np.float32([2049])])
case("Relu6", [INTS], [INTS.clip(0, 6)])
case("LeakyRelu", [X], [np.where(X < 0, X / 4, X)], negative_slope=0.25)
case("Exp", [X], [wide(lambda x: 2 ** (x / 2 + 1), X)], base=2.0, scale=0.5, shift=1.0)
case("Log", [X], [wide(lambda x: np.log10(x / 2 + 1), X)], base=10.0, scale=0.5, shift=1.0)
case("Adds", [INTS], [INTS + 3], value=3)
case("Muls", [HALF], [wide(lambda x: x * 1.5, HALF)], value=1.5)
case("AddN", [INTS, INTS * 2, INTS * 4], [INTS * 7], N=3)
case("BiasAdd", [X, ROW], [X + ROW])
case("BiasAdd", [X, ROW[:3]], [X + ROW[:3, None]], data_format="NCHW")
case("Select", [X > 0, X, POSITIVE], [np.where(X > 0, X, POSITIVE)])
case("Select", [np.array([True, False]), X, POSITIVE], [np.stack([X[0], POSITIVE[1]])])
case("Cast", [X], [HALF], dst_type=1, truncate=False)

# Products.
A, B, C = whole(5, 7), whole(7, 3), whole(5, 3)
case("MatMul", [A, B], [A @ B])
case("MatMul", [A.T, B.T, C[0]], [A @ B + C[0]], transpose_x1=True, transpose_x2=True)
case("MatMul", [np.float16([[2048, 1]]), np.float16([[1], [1]])], [np.float32([[2049]])])
case("MatMulV2", [np.int8(A * 30), np.int8(B), np.int32(C[0]), None], [np.int32(A @ B * 30 + C[0])])
case("BatchMatMul", [whole(2, 7, 5), B], [whole(2, 7, 5).mT @ B], adj_x1=True)
case("BatchMatMulV2", [A, whole(2, 3, 7), C[0]], [A @ whole(2, 3, 7).mT + C[0]], adj_x2=True)
case("GEMM", [A, B.T, C, np.float32(2), np.float32([3])], [2 * A @ B + 3 * C], transpose_b=True)


# Windows. Pads are top, bottom, left, right.
def windows(x, size, strides, pads=(0, 0, 0, 0), fill=0, dilations=(1, 1)):
    padded = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=fill)
    extent = [(k - 1) * d + 1 for k, d in zip(size, dilations, strict=True)]
    return sliding_window_view(padded, extent, (2, 3))[
        :, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]
    ]


def conv(x, w, groups=1, **geometry):
    parts = zip(np.split(windows(x, w.shape[2:], **geometry), groups, 1), np.split(w, groups), strict=True)
    return np.concatenate([np.einsum("nchwij,ocij->nohw", part, filters) for part, filters in parts], 1)


def image(nchw, letters="NCHW"):
    return described(reordered(nchw, letters), format=letters)


IMAGE, FILTER, BIAS = whole(2, 4, 8, 7), whole(6, 4, 3, 2), whole(6)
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


# Reductions.
def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


for op, finish in {"SoftmaxV2": np.copy, "LogSoftmaxV2": np.log}.items():
    case(op, [HALF], [finish(softmax(np.float64(HALF), -1)).astype(np.float16)])
    case(op, [X], [finish(softmax(np.float64(X), (0, 2))).astype(np.float32)], axes=[0, -1])
MEAN, VARIANCE = X.mean((1, 2), keepdims=True), X.var((1, 2), keepdims=True)
Y = (X - MEAN) / np.sqrt(VARIANCE + 0.5) * ROW - ROW
case("LayerNorm", [X, ROW, -ROW], [Y, MEAN, VARIANCE], begin_norm_axis=1, begin_params_axis=-1, epsilon=0.5)
for op, reduce in {"ReduceSum": np.sum, "ReduceMean": np.mean, "ReduceMax": np.max}.items():
    both_ways(op, [X, [0, -1]], [reduce(X, (0, 2))])
    case(op, [X, const([])], [X])
    case(op + "D", [X], [reduce(X, 1, keepdims=True)], axes=[1], keep_dims=True)
    case(op + "D", [X], [reduce(X).reshape(1)], axes=[])
both_ways("ArgMaxV2", [INTS, -2], [INTS.argmax(1)])
both_ways("ArgMaxV2", [HALF[0, 0], [0]], [np.int32([HALF[0, 0].argmax()])])
case("ArgMaxD", [X], [np.int32(X.argmax(2))], dimension=2)
case("ArgMaxWithValue", [X], [np.int32(X.argmax(1)), X.max(1)], dimension=1)

# Indexing.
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

# Movement.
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

# Shapes.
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


@pytest.mark.parametrize(("op", "inputs", "outputs", "attrs"), CASES)
def test_operator(op, inputs, outputs, attrs):
    check(op, inputs, outputs, **attrs)


def test_every_operator_has_a_case_and_is_documented():
    table = (ROOT / "host/ops/ascend/prototypes.cpp").read_text()
    operators = set(re.findall(r'^ +\{"(\w+)",', table, re.MULTILINE))
    assert operators == {param.values[0] for param in CASES}
    assert operators <= set(re.findall(r"\w+", (ROOT / "docs/single-op.md").read_text()))


def open_dims(array, **keys):
    return described(array, shape=[-1] * array.ndim, shape_range=[[1, -1]] * array.ndim, **keys)


def open_rank(array):
    return described(array, shape=[-2])


@pytest.mark.parametrize("opened", [open_dims, open_rank])
def test_shapes_that_only_the_run_tells(opened):
    check("MatMul", [opened(A.T), opened(B)], [opened(A @ B)], transpose_x1=True)
    check("ArgMaxV2", [opened(X), const(-1)], [opened(X.argmax(-1))])
    check("SplitD", [opened(X)], [opened(part) for part in np.split(X, 2, 2)], split_dim=2, num_split=2)
    check("Transpose", [opened(X), np.int64([1, 2, 0])], [opened(X.transpose(1, 2, 0))])
    check("MaxPoolV3", [opened(IMAGE)], [opened(pooled(np.max, (0, 0, 0, 0)))], **NCHW_WINDOW)


def test_decompositions_need_no_folding():
    check("GatherV2", [X, PICKS, np.int32(1)], [X[:, PICKS]], "--no-optimize")


@pytest.mark.parametrize(("offset", "size"), [(3, 2), (5, -1), (-3, 2), (0, -2)])
def test_a_slice_outside_its_input_fails_the_run(offset, size):
    inputs = [ROW, np.int32([offset]), np.int32([size])]
    result = try_run([entry("Slice", inputs, [ROW[:2]])], inputs)
    assert result.status == 1
    assert "the slice must fit" in result.stderr
