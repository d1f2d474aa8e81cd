import itertools

import numpy as np
import pytest
from harness import explain

SIZES = [([7, 33], 17), ([2, 50, 64], 200), ([20, 4500], 70), ([1, 600], 515), ([5], 3), ([3, 1], 1)]


def integers(cases, dtype, shape):
    return cases.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("largest", [64, 65, 128])
def test_integer_products_are_exact(cases, largest):
    expected = []
    for (shape, columns), a_type, b_type in itertools.product(SIZES, (np.uint8, np.int8), (np.uint8, np.int8)):
        a, b = integers(cases, a_type, shape), integers(cases, b_type, [shape[-1], columns])
        # From 65 up, neighbouring products overflow the 16 bits in which x86 adds them without VNNI.
        middle = np.iinfo(b_type).min + 128
        b = np.clip(b.astype(int), middle - largest, middle + largest).astype(b_type)
        a[..., :2], b[:2] = np.iinfo(a_type).max, middle - largest
        operands = cases.input(a), cases.constant(b)
        cases.output("MatMulInteger", *operands)
        expected.append(a.astype(np.int32) @ b)
        for b_zero in (integers(cases, b_type, []), integers(cases, b_type, [columns])):
            a_zero = integers(cases, a_type, [])
            cases.output("MatMulInteger", *operands, cases.input(a_zero), cases.constant(b_zero))
            expected.append((a.astype(np.int32) - a_zero) @ (b.astype(np.int32) - b_zero))
    for threads in (1, 3):
        result = cases.run("--require", "aicore", "--threads", threads)
        assert result.status == 0, result.stderr
        for got, wanted in zip(result.outputs, expected, strict=True):
            np.testing.assert_array_equal(got, wanted)


def quantize(cases, x):
    names = [f"{part}{len(cases.lines)}" for part in ("y", "scale", "zero")]
    call = f"DynamicQuantizeLinear({x})"
    cases.lines.append(f"{', '.join(names)} = {call}")
    cases.calls |= dict.fromkeys(names, call)
    return names


def test_dynamic_quantization(cases):
    halves = np.arange(-20, 235.5, 0.5, dtype=np.float32)  # The scale is 1, so every other value is a tie.
    for x in (cases.array([300, 401]), abs(cases.array([37])), -abs(cases.array([3])), halves, np.zeros(5, np.float32)):
        cases.outputs += quantize(cases, cases.input(x))
    cases.check_against_other_stores()


def test_static_quantization_in_either_format(cases):
    halves = np.append(np.arange(-300, 300, 0.5), [np.inf, -np.inf, np.nan]).astype(np.float32)
    for zero_point in ([], [np.uint8(200)], [np.int8(-7)]):
        zeros = [cases.constant(np.array(zero)) for zero in zero_point]
        for x, scale in [(cases.input(halves), cases.scalar(1)), (cases.nhwc([2, 19, 50, 51]), cases.scalar(0.02))]:
            cases.output("QuantizeLinear", x, scale, *zeros)
            cases.output("DequantizeLinear", cases.outputs[-1], scale, *zeros)
    others = cases.run("--exclude", "aicore").outputs
    result = cases.run("--require", "aicore")
    assert result.status == 0, result.stderr
    assert all(map(np.array_equal, result.outputs, others))


def test_a_nan_makes_the_scale_nan(cases):
    x = cases.array([100])
    x[70] = np.nan
    cases.outputs += quantize(cases, cases.input(x))
    assert np.isnan(cases.run("--require", "aicore").outputs[1])


def test_scaling_bias_residual_and_activation_are_fused(cases):
    for scales, activation in [([], "Relu"), ([70], "Gelu")]:
        x, scale, zero = quantize(cases, cases.input([2, 90, 130]))
        y = cases.op("MatMulInteger", x, cases.constant(integers(cases, np.int8, [130, 70])), zero)
        scale = cases.op("Mul", scale, cases.constant(cases.array(scales) / np.float32([500])))
        y = cases.op("Add", cases.constant([70]), cases.op("Mul", cases.op("Cast", y, to=1), scale))
        cases.output(activation, cases.op("Add", y, cases.input([2, 90, 70])))
    cases.check_against_other_stores()
    fused = ["MatMulInteger", "Cast", "Mul", "Add", "Add"]
    assert cases.groups() == {"FusedIntegerProduct": [*fused, "Relu", *fused, "Gelu"]}


def test_a_scale_for_each_row_is_not_fused(cases):
    operands = cases.input(integers(cases, np.uint8, [4, 9])), cases.constant(integers(cases, np.int8, [9, 4]))
    cases.output("Mul", cases.op("Cast", cases.op("MatMulInteger", *operands), to=1), cases.input([4, 1]))
    assert cases.groups() == {}


def test_weights_computed_at_run_time_are_refused(cases):
    cases.output("MatMulInteger", *(cases.input(integers(cases, np.uint8, [3, 3])) for _ in "ab"))
    (node,) = explain(cases.model())
    assert any("constant weights" in refusal["reason"] for refusal in node["refusals"])
