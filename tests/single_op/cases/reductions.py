"""Reductions, running totals and softmax."""

import numpy as np
from single_op import HALF, INTS, X, both_ways, case, const


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


for op, finish in {"SoftmaxV2": np.copy, "LogSoftmaxV2": np.log}.items():
    case(op, [HALF], [finish(softmax(np.float64(HALF), -1)).astype(np.float16)])
    case(op, [X], [finish(softmax(np.float64(X), (0, 2))).astype(np.float32)], axes=[0, -1])
for op, reduce in {
    "ReduceSum": np.sum,
    "ReduceMean": np.mean,
    "ReduceMax": np.max,
    "ReduceMin": np.min,
    "ReduceProd": np.prod,
}.items():
    both_ways(op, [X, [0, -1]], [reduce(X, (0, 2))])
    case(op, [X, const([])], [X])
    case(op + "D", [X], [reduce(X, 1, keepdims=True)], axes=[1], keep_dims=True)
    case(op + "D", [X], [reduce(X).reshape(1)], axes=[])
both_ways("ArgMaxV2", [INTS, -2], [INTS.argmax(1)])
both_ways("ArgMaxV2", [HALF[0, 0], [0]], [np.int32([HALF[0, 0].argmax()])])
case("ArgMaxD", [X], [np.int32(X.argmax(2))], dimension=2)
case("ArgMaxWithValue", [X], [np.int32(X.argmax(1)), X.max(1)], dimension=1)
both_ways("ArgMin", [INTS, -2], [INTS.argmin(1)])
case("ArgMinD", [X], [np.int32(X.argmin(2))], dimension=2)
case(
    "ArgMinWithValue", [X], [np.int32(X.argmin(1, keepdims=True)), X.min(1, keepdims=True)], dimension=1, keep_dims=True
)
case("ReduceMin", [np.int8(INTS), const(1)], [np.int8(INTS.min(1, keepdims=True))], keep_dims=True)
for op, reduce in {"ReduceAll": np.all, "ReduceAny": np.any}.items():
    both_ways(op, [X > 0, [0]], [reduce(X > 0, 0)])
    case(op + "D", [X > 0], [reduce(X > 0, 1, keepdims=True)], axes=[1], keep_dims=True)
    case(op + "D", [X[:0] > 0], [reduce(X[:0] > 0, 0)], axes=[0])
both_ways("EuclideanNorm", [X, [1]], [np.linalg.norm(X, axis=1)])
for op, function, neutral in [("Cumsum", np.cumsum, 0), ("Cumprod", np.cumprod, 1)]:
    both_ways(op, [INTS, -1], [np.int32(function(INTS, -1))])
    Y = function(np.insert(X[:, :0:-1], 0, neutral, 1), 1)[:, ::-1]
    case(op + "D", [X], [Y], axis=1, exclusive=True, reverse=True)
