import itertools

import numpy as np
import pytest
from harness import explain, parse_model

COORDINATES = ["asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"]


def scaled(cases, x, scales, **attributes):
    cases.output("Resize", x, "", cases.constant(np.array(scales, np.float32)), **attributes)


def sized(cases, x, sizes, **attributes):
    cases.output("Resize", x, "", "", cases.constant(np.array(sizes)), **attributes)


def test_every_mode_in_both_formats(cases):
    for mode, coordinates in itertools.product(["nearest", "linear", "cubic"], COORDINATES):
        attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
        for x in (cases.input([2, 20, 7, 19]), cases.nhwc([2, 20, 7, 19])):
            scaled(cases, x, [1, 1, 2, 2], **attributes)
            scaled(cases, x, [1, 1, 0.6, 2.7], exclude_outside=1, **attributes)
            sized(cases, x, [2, 20, 1, 5], **attributes)
    cases.check_against_other_stores()


def test_every_rounding(cases):
    x = cases.input([1, 2, 9, 60])
    for rounding, scale in itertools.product(
        ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"], [1 / 3, 0.5, 3]
    ):
        for coordinates in ("asymmetric", "half_pixel"):
            scaled(cases, x, [1, 1, scale, scale], nearest_mode=rounding, coordinate_transformation_mode=coordinates)
    cases.check_against_other_stores()


def test_any_axes(cases):
    for mode, make in itertools.product(["nearest", "linear", "cubic"], [cases.input, cases.nhwc]):
        scaled(cases, make([2, 4, 37]), [1, 1, 3], mode=mode)
        scaled(cases, make([1, 4, 3, 4, 5]), [1, 1, 2, 1.5, 2], mode=mode)
        scaled(cases, make([2, 4, 5, 6]), [2, 1, 1.5, 1], mode=mode)
        scaled(cases, make([2, 4, 5, 6]), [2, 0.5], axes=[-1, 1], mode=mode)
        scaled(cases, make([2, 4, 5, 6]), [1, 1, 1, 1], mode=mode)
        scaled(cases, make([2, 4, 5, 6]), [1, 1, 1.1, 1], mode=mode)
        scaled(cases, make([1, 4, 1, 1]), [1, 1, 5, 40], mode=mode)
    cases.check_against_other_stores()


def test_images_that_threads_share(cases):
    for mode, channels in itertools.product(["nearest", "linear"], [3, 8]):
        scaled(cases, cases.nhwc([1, channels, 33, 35]), [1, 1, 6, 6], mode=mode)
    cases.check_against_other_stores()


def test_an_infinity_reaches_only_the_pixels_that_weigh_it(cases):
    x = cases.array([1, 1, 8, 24])
    x[0, 0, 3, 5], x[0, 0, 6, 20] = np.inf, np.nan
    for mode in ("linear", "cubic"):
        scaled(cases, cases.input(x), [1, 1, 2, 2], mode=mode, coordinate_transformation_mode="asymmetric")
    cases.check_against_other_stores()


def test_bytes(cases):
    for dtype in (np.uint8, np.int8):
        x = cases.input(cases.rng.integers(0, 256, [1, 5, 6, 7]).astype(dtype))
        scaled(cases, x, [1, 1, 2, 3])
        scaled(cases, x, [1, 1, 2, 1])
    cases.check_against_other_stores()


def test_upsample(cases):
    for mode, scale in itertools.product(["nearest", "linear"], [2, 2.5]):
        cases.output("Upsample", cases.input([1, 2, 4, 5]), cases.constant(np.float32([1, 1, scale, 3])), mode=mode)
    cases.check_against_other_stores(opset=9)


def test_sizes_that_are_computed_from_shapes(cases):
    sizes = cases.op("Shape", cases.input([1, 4, 9, 13], dynamic=True))
    cases.output("Resize", cases.input([1, 4, 3, 5], dynamic=True), "", "", sizes, mode="linear")
    assert [node["store"] for node in explain(cases.model()) if node["op"] == "Resize"] == ["aicore"]
    np.testing.assert_allclose(cases.run().outputs[0], cases.run("--exclude", "aicore").outputs[0], atol=1e-5)


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("(float[4] x, float[1] s) => (y) { y = Resize(x, , s) }", "computed at run time"),
        ('(float[4] x, int64[1] s) => (y) { y = Resize<mode="linear", antialias=1>(x, , , s) }', "antialias"),
        ('(uint8[4] x, int64[1] s) => (y) { y = Resize<mode="linear">(x, , , s) }', "only mode 'nearest'"),
        ('(float[4] x, int64[1] s) => (y) { y = Resize<keep_aspect_ratio_policy="not_larger">(x, , , s) }', "stretch"),
    ],
)
def test_a_refusal_says_why(graph, reason):
    (node,) = explain(parse_model(f"refused {graph}"))
    assert any(refusal["store"] == "aicore" and reason in refusal["reason"] for refusal in node["refusals"])
