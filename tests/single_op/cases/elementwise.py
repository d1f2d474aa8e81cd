"""Arithmetic, elementary functions, comparisons and choices."""

import math

import numpy as np
from single_op import HALF, INTS, POSITIVE, ROW, X, case, wide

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

for op, function in {
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Asinh": np.arcsinh,
    "Atanh": np.arctanh,
    "Erf": np.vectorize(math.erf),
    "Sign": np.sign,
    "ZerosLike": np.zeros_like,
    "OnesLike": np.ones_like,
}.items():
    case(op, [X], [wide(function, X)])
case("Sin", [INTS], [np.float32(np.sin(np.float64(INTS)))])
case("Acosh", [POSITIVE + 1], [wide(np.arccosh, POSITIVE + 1)])
case("Reciprocal", [POSITIVE], [1 / POSITIVE])
case("Inv", [HALF], [wide(np.reciprocal, HALF)])
EXTREMES = np.float32([-0.99, -0.4, -1e-9, 0, 1e-9, 0.3, 5, 60, np.inf])
case("Expm1", [np.append(EXTREMES, -EXTREMES)], [wide(np.expm1, np.append(EXTREMES, -EXTREMES))])
case("Log1p", [EXTREMES], [wide(np.log1p, EXTREMES)])
SIGNED = np.float32([-np.inf, -2, -0.0, 0, 0.5, 2, np.inf, np.nan])
case("Atan2", [SIGNED[:, None], SIGNED], [wide(np.arctan2, SIGNED[:, None], SIGNED)])
case("Power", [POSITIVE], [wide(lambda x: (2 * x + 1) ** 1.5, POSITIVE)], power=1.5, scale=2.0, shift=1.0)
case("AddV2", [X, ROW], [X + ROW])
case("SquaredDifference", [INTS, INTS[1]], [(INTS - INTS[1]) ** 2])
case("Eltwise", [X, POSITIVE], [X * POSITIVE], mode=0)
case("Eltwise", [X, POSITIVE], [X / 2 - POSITIVE], coeff=[0.5, -1.0])
case("Eltwise", [X, -X, POSITIVE], [np.maximum(abs(X), POSITIVE)], mode=2, N=3)
case("Scale", [X, ROW[:3], ROW[1:]], [X * ROW[:3, None] + ROW[1:, None]])
case("Scale", [X, X[0]], [X * X[0]], axis=-2, num_axes=-1)
case("Scale", [X, X[..., 0]], [X * X[..., :1]], axis=0, scale_from_blob=False)
case("Scale", [X, ROW[:1]], [X * ROW[0]], num_axes=0)

# Halves show the way of rounding, and mixed signs that of division.
HALVES, DIVISORS = np.arange(-8, 8, dtype=np.float16).reshape(4, 4) / 2, np.int32([3, -3, 2, -1])
for op, function in {"Ceil": np.ceil, "Floor": np.floor, "Round": np.rint, "Rint": np.rint, "Trunc": np.trunc}.items():
    case(op, [HALVES], [function(HALVES)])
case("Round", [np.int64([2**60 + 1])], [np.int64([2**60 + 1])])
for op, function in {
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "Mod": np.fmod,
    "TruncateMod": np.fmod,
    "TruncateDiv": lambda a, b: np.trunc(a / b),
}.items():
    for x in (INTS, HALVES):
        case(op, [x, DIVISORS.astype(x.dtype)], [function(x, DIVISORS).astype(x.dtype)])
case("DivNoNan", [X, np.float32([2, 0, -4, 0])], [X * np.float32([0.5, 0, -0.25, 0])])
case("DivNoNan", [INTS, np.int32([1, 0, -1, 0])], [INTS * np.int32([1, 0, -1, 0])])

for op, function in {
    "GreaterEqual": np.greater_equal,
    "LessEqual": np.less_equal,
    "NotEqual": np.not_equal,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
}.items():
    case(op, [INTS, INTS[1]], [function(INTS, INTS[1])])
for op, function in {"IsNan": np.isnan, "IsInf": np.isinf, "IsFinite": np.isfinite}.items():
    case(op, [np.float16(SIGNED)], [function(SIGNED)])
MASK = X > 0
case("Invert", [INTS], [~INTS])
case("LogicalNot", [MASK], [~MASK])
case("LogicalAnd", [MASK, MASK[0]], [MASK & MASK[0]])
case("LogicalOr", [MASK, MASK[0]], [MASK | MASK[0]])
case("SelectV2", [MASK[0, 0], X, ROW], [np.where(MASK[0, 0], X, ROW)])
case("MaskedFill", [HALF, MASK[0], np.float16([-np.inf])], [np.where(MASK[0], -np.inf, HALF)])
case("ClipByValue", [HALF, np.float16([-0.5]), np.float16(0.25)], [HALF.clip(-0.5, 0.25)])
case("ClipByValue", [INTS, DIVISORS, INTS[0]], [np.maximum(np.minimum(INTS, INTS[0]), DIVISORS)])
