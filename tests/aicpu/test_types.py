"""Data types that ONNX's cases try on few operators or none."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
MINIFLOATS = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
    ml_dtypes.float4_e2m1fn,
]


def type_number(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def assert_same(got, want):
    assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_and_wrap(node, dtype):
    info = np.iinfo(dtype)
    a = np.array([info.max, info.min, info.max - 1, 7], dtype)
    b = np.array([3, 2, info.max, 2], dtype)
    assert_same(node("Mul", a, b), a * b)
    assert_same(node("Less", a, b), a < b)
    assert_same(node("Div", a, b), a // b)
    assert_same(node("BitwiseXor", a, b), a ^ b)


def test_integer_powers_and_products_pass_53_bits(node):
    assert_same(node("Pow", np.int64([3, -1, 2]), np.int32([39, -3, -1])), np.int64([3**39, -1, 0]))
    a = np.int64([[2**31 + 1, 1]])
    assert_same(node("MatMul", a, a.T), a @ a.T)
    assert_same(node("Gemm", a, a, transB=1), a @ a.T)


def test_the_lowest_integer_has_a_remainder(node):
    assert_same(node("Mod", np.int64([-(2**63)]), np.int64([-1])), np.int64([0]))


def test_a_shift_past_the_width_gives_zero(node):
    assert_same(node("BitShift", np.uint64([1, 1]), np.uint64([63, 64]), direction="LEFT"), np.uint64([2**63, 0]))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats_accumulate_in_float32(node, dtype):
    ones = np.ones((1, 4096), dtype)  # Either type stops counting by 2048.
    assert node("ReduceSum", ones).item() == 4096
    assert node("MatMul", ones, ones.T).item() == 4096
    assert node("Conv", ones[None], ones[None]).item() == 4096
    assert node("CumSum", ones, np.int64(1))[0, -1] == 4096
    assert node("Sum", *np.array([2048, 1, -2048], dtype)).item() == 1


@pytest.mark.parametrize("dtype", MINIFLOATS)
def test_minifloats_round_like_ml_dtypes(node, dtype):
    codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    values = codes.astype(np.float32)
    assert_same(node("Cast", codes, to=TensorProto.FLOAT), values)

    finite = np.unique(values[np.isfinite(values)])
    ties = (finite[1:] + finite[:-1]) / 2
    x = np.concatenate([finite, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), finite * 2])
    got = node("Cast", x, to=type_number(dtype), saturate=0)
    assert_same(got.astype(np.float32), x.astype(dtype).astype(np.float32))


def test_double_is_rounded_to_float16_once(node):
    x = np.float64([1 + 2**-11 + 2**-40, 1e300, 1e-300])
    assert_same(node("Cast", x, to=TensorProto.FLOAT16), np.float16([1 + 2**-10, np.inf, 0]))


def test_strings_cast_both_ways(node):
    x = np.float32([0.1, -2, np.inf, np.nan])
    assert node("Cast", x, to=TensorProto.STRING).tolist() == ["0.1", "-2", "INF", "NaN"]
    assert_same(node("Cast", np.array(["1e-1", "-2", "+inf", "NaN"], object), to=TensorProto.FLOAT), x)
    texts = np.array([str(2**63 - 1), "100.5"], object)
    assert_same(node("Cast", texts, to=TensorProto.INT64), np.int64([2**63 - 1, 100]))


@pytest.mark.parametrize("dtype", [np.bool_, np.float16, np.float64, np.complex128, str])
def test_elements_of_any_width_move(node, dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    x = x.astype(object) if dtype is str else x
    assert_same(node("Transpose", x), x.T)
    assert_same(node("Concat", x, x[:, :1], axis=1), np.hstack([x, x[:, :1]]))
    assert_same(node("Gather", x, np.int32([-1, 0]), axis=1), x[:, [-1, 0]])
    assert_same(node("Where", np.array([True, False, True]), x, x[:1]), np.where([True, False, True], x, x[:1]))
    assert_same(node("Unique", x), np.unique(x))


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint2])
def test_packed_elements_move(node, dtype):
    x = (np.arange(9).reshape(3, 3) % 4).astype(dtype)
    assert_same(node("Transpose", x, opset=25), x.T)
    assert_same(node("Pad", x, np.int64([0, 1, 0, 1]), opset=25), np.pad(x.astype(int), [(0, 0), (1, 1)]).astype(dtype))


def test_casts_beyond_the_range_of_int4(node):
    """Integers wrap, as the standard says. For floats it says nothing, and its evaluator gives 0."""
    floats = np.float32([-9, -8.5, 7.5, 8, np.inf, np.nan])
    assert node("Cast", floats, to=TensorProto.INT4).astype(int).tolist() == [0, -8, 7, 0, 0, 0]
    assert node("Cast", np.int32([-9, 8]), to=TensorProto.INT4).astype(int).tolist() == [7, -8]


def test_nan_is_not_lost(node):
    x = np.float32([1, np.nan, 3])
    assert_same(node("Relu", x), x)
    assert_same(node("Clip", x, np.float32(0), np.float32(5)), x)
    assert_same(node("Max", np.float32([0]), x), x)
    assert np.isnan(node("ReduceMin", x))
    assert node("TopK", x, np.int64([3]), outputs=2)[1].tolist() == [1, 2, 0]
