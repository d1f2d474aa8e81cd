"""Blocked formats with ragged sizes: in TransData, as inputs and outputs, and for a store that asks for one."""

import numpy as np
import pytest
from blocked_formats import PACK, fractal_nz, fractal_z, nc1hwc0, reordered
from single_op import PROBE, check, described, entry, image, try_run, whole

TYPES = [np.float16, np.int8, np.float32, np.int64]
NUMBERS = {"NHWC": 1, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}
SEEDS = range(6)


def ragged(form, seed):
    """No element is zero, so none can pass for padding."""
    rng = np.random.default_rng([seed, NUMBERS[form]])
    limits = [3, 3, 40, 70][seed % 4 :] if form == "FRACTAL_NZ" else [20, 70, 3, 4]
    return rng.integers(1, 128, [rng.integers(1, limit + 1) for limit in limits]).astype(TYPES[seed % len(TYPES)])


def stored(form, nchw, origin_format="NCHW", **options):
    origin = nchw if origin_format == "ND" else reordered(nchw, origin_format)
    return described(PACK[form](nchw, **options), format=form, origin_format=origin_format, origin_shape=origin.shape)


def round_trip(plain, plain_format, blocked, form, **attrs):
    plain, blocked = described(plain, format=plain_format), described(blocked, format=form)
    check("TransData", [plain], [blocked], src_format=plain_format, dst_format=form, **attrs)
    check("TransData", [blocked], [plain], src_format=form, dst_format=plain_format, **attrs)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", PACK)
def test_trans_data_goes_both_ways(form, seed):
    x = ragged(form, seed)
    letters = "ND" if form == "FRACTAL_NZ" else ["NCHW", "NHWC", "HWCN"][seed % 3]
    round_trip(x if letters == "ND" else reordered(x, letters), letters, PACK[form](x), form)


@pytest.mark.parametrize(("groups", "outputs", "inputs"), [(2, 3, 5), (5, 8, 8), (20, 1, 1), (3, 16, 32), (7, 4, 12)])
def test_grouped_filters(groups, outputs, inputs):
    x = whole(groups * outputs, inputs, 2, 3, dtype=np.float16, low=1, high=99)
    round_trip(x, "NCHW", fractal_z(x, groups=groups), "FRACTAL_Z", groups=groups)


@pytest.mark.parametrize("form", PACK)
def test_the_declared_shape_gives_c0(form):
    x = whole(3, 11, 2, 9, low=1)
    round_trip(x, "NCHW", PACK[form](x, c0=8), form)


def test_a_filter_that_is_stored_in_the_shape_of_its_origin():
    x = whole(16, 16, 3, 1)
    blocked = stored("FRACTAL_Z", x, "HWCN")
    assert blocked.array.shape == blocked.keys["origin_shape"]
    check("Identity", [blocked], [described(reordered(x, "HWCN"), format="HWCN")])


def test_from_one_blocked_format_to_another():
    x = ragged("NC1HWC0", 0)
    check("TransData", [stored("NC1HWC0", x)], [stored("FRACTAL_Z", x)], src_format="NC1HWC0", dst_format="FRACTAL_Z")


@pytest.mark.parametrize("form", PACK)
def test_padding_of_outputs_is_zero(form):
    x = whole(2, 19, 3, 5)
    check("Adds", [stored(form, x)], [stored(form, x + 9)], value=9.0)


def test_axes_are_those_of_the_origin():
    x = whole(2, 19, 3, 5)
    y = x.sum(1, keepdims=True)
    check("ReduceSumD", [stored("NC1HWC0", x, "NHWC")], [stored("NC1HWC0", y, "NHWC")], axes=[3], keep_dims=True)


def test_a_grouped_convolution_on_stored_operands():
    x, w = whole(1, 18, 3, 3), whole(6, 9, 1, 1)
    y = np.einsum("ngchw,goc->ngohw", x.reshape(1, 2, 9, 3, 3), w.reshape(2, 3, 9)).reshape(1, 6, 3, 3)
    inputs = [stored("NC1HWC0", x), stored("FRACTAL_Z", w, "HWCN", groups=2)]
    check("Conv2D", inputs, [stored("NC1HWC0", y)], strides=[1, 1, 1, 1], pads=[0, 0, 0, 0], groups=2)


def test_a_product_with_or_without_origins():
    a, b = whole(20, 37), whole(37, 9)
    operands = [stored("FRACTAL_NZ", x, "ND") for x in (a, b, a @ b)]
    check("MatMul", operands[:2], operands[2:])
    for operand in operands:
        del operand.keys["origin_format"]
    check("MatMul", operands[:2], operands[2:])
    operands = [described(fractal_nz(x), format="FRACTAL_NZ") for x in (a, b, a @ b)]
    check("MatMul", operands[:2], operands[2:])


def test_open_dimensions_beside_blocks():
    x = whole(3, 19, 5, 2)
    keys = {"format": "NC1HWC0", "shape": [-1, 2, -1, 2, 16], "shape_range": [[1, 8], [1, -1]]}
    keys |= {"origin_format": "NCHW", "origin_shape": [-1, 19, -1, 2]}
    check("Adds", [described(nc1hwc0(x), **keys)], [described(nc1hwc0(x + 9), **keys)], value=9.0)


def test_an_origin_that_does_not_fit_shows_both_shapes():
    x = stored("NC1HWC0", whole(1, 20, 3, 3))
    x.keys["origin_shape"] = [1, 40, 3, 3]
    result = try_run([entry("Relu", [x], [x])], [x.array])
    assert result.status == 2
    assert "[1,3,3,3,16]" in result.stderr
    assert "[1,2,3,3,16]" in result.stderr


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", NUMBERS)
def test_a_store_gets_and_gives_the_format_that_it_asks_for(form, seed):
    x = ragged(form, seed)
    raw = (reordered(x, form) if form == "NHWC" else PACK[form](x)).ravel()
    check("ReadStored", [x], [raw], *PROBE, format=NUMBERS[form])
    check("WriteStored", [raw], [x], *PROBE, format=NUMBERS[form])


@pytest.mark.parametrize("shape", [(1, 3, 3, 3), (2, 3, 4, 5)])
def test_an_operator_of_channels_writes_the_order_of_its_output(shape):
    x, scale, zeros = whole(*shape), np.float32([1, 2, 4]), np.zeros(3, np.float32)
    scaled = x * scale[:, None, None]
    check("BNInfer", [image(x), scale, zeros, zeros, zeros + 1], [image(scaled, "NHWC")], epsilon=0.0)
    check("PRelu", [image(x, "NHWC"), scale], [image(np.where(x > 0, x, scaled))])
    check("AscendQuant", [image(x)], [image(x.astype(np.int8), "NHWC")], scale=1.0, offset=0.0)
