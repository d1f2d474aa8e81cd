"""PyTorch's atan2, which is exported around Atan(y / x)."""

import numpy as np
import onnx
import pytest
from harness import parse_model, run

Y = np.array([0, 0, 1, -1, 1, -1, 2, np.nan, 0, 0, -0.0, np.inf, -np.inf, -1, 1])
X = np.array([0, 3, 0, 0, -1, -1, 5, 0, np.nan, -2, -2, 1, -1, -0.0, -0.0])
NODES = """
    zero = CastLike(whole_zero, x)
    pi = CastLike(double_pi, x)
    slope = Div(y, x)
    atan = Atan(slope)
    is_above = Greater(y, zero)
    ahead = Add(atan, pi)
    behind = Sub(atan, pi)
    turned = Where(is_above, ahead, behind)
    is_left = Less(x, zero)
    angle = Where(is_left, turned, atan)"""


def angle_and_slope(nodes, dtype, *flags, half_turn=np.pi, are_constant=False):
    name = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))).lower()
    operands = {"y": Y.astype(dtype), "x": X.astype(dtype)}
    weights = {"whole_zero": np.int64(0), "double_pi": np.float64(half_turn)} | (operands if are_constant else {})
    inputs = "" if are_constant else f"{name}[n] y, {name}[n] x"
    model = parse_model(f"g ({inputs}) => ({name}[n] angle, {name}[n] slope) {{ {nodes} }}", weights=weights)
    return run(model, {} if are_constant else operands, *flags)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("flags", [(), ("--no-optimize",), ("--exclude", "aicore")])
def test_it_gives_atan2_and_div_stays_exact(dtype, flags):
    angle, slope = angle_and_slope(NODES, dtype, *flags)
    np.testing.assert_allclose(angle, np.arctan2(Y, X), rtol=2 * np.finfo(dtype).eps)
    assert np.isnan(slope[0])


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("Greater(", "GreaterOrEqual("),
        ("atan = Atan(slope)", "wide = Cast<to = 1>(slope)  turn = Atan(wide)  atan = Cast<to = 10>(turn)"),
        (
            "slope = Div(y, x)",
            "a = Cast<to = 1>(y)  b = Cast<to = 1>(x)  wide = Div(a, b)  slope = Cast<to = 10>(wide)",
        ),
    ],
)
def test_other_spellings(plain, other):
    angle, _ = angle_and_slope(NODES.replace(plain, other), np.float16)
    np.testing.assert_allclose(angle, np.arctan2(Y, X), rtol=2 * np.finfo(np.float16).eps)


def test_folding_gives_the_same():
    assert angle_and_slope(NODES, np.float32, are_constant=True)[0][0] == 0


def test_it_is_found_in_a_subgraph():
    branch = f"b () => (float[n] angle) {{ {NODES} }}"
    nodes = f"""yes = Constant<value = bool {{1}}>()
        result = If(yes)<then_branch = {branch}, else_branch = e () => (float[n] other) {{ other = Neg(x) }}>"""
    weights = {"whole_zero": np.int64(0), "double_pi": np.float64(np.pi)}
    model = parse_model(f"g (float[n] y, float[n] x) => (float[n] result) {{ {nodes} }}", weights=weights)
    assert run(model, {"y": np.float32(Y), "x": np.float32(X)})[0][0] == 0


def test_what_only_resembles_it_is_left_alone():
    assert np.isnan(angle_and_slope(NODES, np.float32, half_turn=3)[0][0])
    assert np.isnan(angle_and_slope(NODES.replace("Less(x", "Less(y"), np.float32)[0][0])
