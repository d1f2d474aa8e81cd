"""Inputs on which a fast algorithm is tempted to lose what the plain one keeps."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from harness import parse_model, run
from numpy.lib.stride_tricks import sliding_window_view

f32 = np.float32


def results(cases, opset=21):
    """aicore's outputs beside the reference's, on one thread and on three."""
    for threads in (1, 3):
        result = cases.run("--require", "aicore", "--threads", threads, opset=opset)
        assert result.status == 0, result.stderr
        yield from zip(result.outputs, cases.reference(opset), strict=True)


@pytest.mark.parametrize("length", [3, 768, 5001])
def test_layer_normalization_of_rows_that_are_nearly_constant_huge_or_tiny(cases, length):
    noise = cases.array([length])
    one_step_up = np.where(np.arange(length) == 1, np.nextafter(f32(1234.567), f32(2000)), f32(1234.567))
    rows = [np.full(length, level) for level in (1234.567, -0.1, 7e20, 3e38)]
    rows += [one_step_up, 1e4 + noise / 100, noise * 1e25, noise * 1e-25]
    x, scale = cases.input(np.array(rows, f32)), cases.constant(np.ones(length, f32))
    for epsilon in (1e-12, 1e-44):
        cases.output("LayerNormalization", x, scale, epsilon=epsilon)
    for threads in (1, 3):
        wide = cases.inputs[x].astype(np.float64)
        centred = wide - wide.mean(-1, keepdims=True)
        for got, epsilon in zip(
            cases.run("--require", "aicore", "--threads", threads).outputs, (1e-12, 1e-44), strict=True
        ):
            wanted = centred / np.sqrt((centred**2).mean(-1, keepdims=True) + float(f32(epsilon)))
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "opset", "axes"),
    [
        ("MeanVarianceNormalization<axes = [1, 2]>(x)", 13, (1, 2)),
        ("GroupNormalization<num_groups = 1, epsilon = 0.0>(x, ones, zeros)", 21, (1, 2)),
        ("LayerNormalization<axis = 0, epsilon = 0.0>(x, ones)", 17, (0, 1, 2)),
    ],
)
def test_norms_that_aicore_lacks_are_not_split_into_a_difference_of_sums(cases, call, opset, axes):
    x = (1000 + cases.array([2, 7, 7])).astype(f32)
    weights = {"ones": np.ones(7, f32), "zeros": np.zeros(7, f32)}
    (y,) = run(parse_model(f"g (float[2,7,7] x) => (y) {{ y = {call} }}", opset, weights), {"x": x})
    wide = x.astype(np.float64)
    np.testing.assert_allclose(y, (wide - wide.mean(axes, keepdims=True)) / wide.std(axes, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("length", [3, 96, 771])
def test_the_mean_of_equal_numbers_is_that_number(cases, length):
    levels = cases.array([300]) * f32(1000)
    rows = np.repeat(levels[:, None], length, 1)
    cases.output("ReduceMean", cases.input(rows), axes=[1])
    cases.output("ReduceMean", cases.input(rows.T.copy()), axes=[0])
    for got, _ in results(cases, 17):
        np.testing.assert_array_equal(got.ravel(), levels)


def test_means_whose_sums_overflow(cases):
    x = cases.input(np.full((2, 40, 40), 3e38, f32))
    for axes in ([1], [2]):
        cases.output("ReduceMean", x, axes=axes)
    for got, wanted in results(cases, 17):
        np.testing.assert_allclose(got, wanted, rtol=1e-6)


def test_batch_normalization_with_a_mean_far_from_zero(cases):
    mean = f32([1234.567, 0.5])
    x = cases.input((mean[:, None] + cases.array([3, 2, 50]) / 1000).astype(f32))
    parameters = (cases.constant(f32(each)) for each in ([1, 2], [0, 1], mean, [1e-6, 1]))
    cases.output("Relu", cases.op("BatchNormalization", x, *parameters, epsilon=1e-9))
    for got, wanted in results(cases):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


def test_local_response_normalization_of_numbers_whose_squares_leave_float32(cases):
    x = cases.array([6, 21, 10]) * f32([1, 1e-25, 1e-12, 1e12, 1e25, 1])[:, None, None]
    x[5, 3, 0], x[5, 9, 4], x[5, 20, 9], x[5, :5, 7] = np.nan, np.inf, -np.inf, 0
    for source, beta, bias in itertools.product((cases.input, cases.nhwc), (0.75, 0.5, 2.0), (0.0, 1.0)):
        cases.output("LRN", source(x), size=3, alpha=1.0, beta=beta, bias=bias)
    runs = (cases.run(flag, "aicore").outputs for flag in ("--require", "--exclude"))
    for got, wanted in zip(*runs, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=2e-6, atol=1e-44)


def test_what_would_cancel_or_overflow_is_not_folded_into_weights(cases):
    mean, identity = f32([1234.567, 0.5]), np.eye(2, dtype=f32)[..., None]
    x = cases.input((mean[:, None] + cases.array([3, 2, 50]) / 1000).astype(f32))
    parameters = (cases.constant(f32(each)) for each in ([1, 2], [0, 1], mean, [1e-6, 1]))
    cases.output("BatchNormalization", cases.op("Conv", x, cases.constant(identity)), *parameters, epsilon=1e-9)
    tiny = cases.op("Conv", cases.input(cases.array([1, 2, 9]) * f32(1e-30)), cases.constant(identity))
    cases.output("Mul", cases.op("Mul", tiny, cases.scalar(1e25)), cases.scalar(1e25))
    cases.check()


def assert_exact_for_its_window(got, wanted, x, weights):
    """Of a 3x3 convolution with one pixel of padding."""
    windows = sliding_window_view(np.pad(x.astype(np.float64), [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    # What rounding each term once could come to. Winograd's tiles may exceed a window's inputs 16 times over.
    rounding = np.einsum("nchwij,ocij->nohw", abs(windows), abs(weights), optimize=True) * 2**-24
    assert (abs(got - wanted) <= 256 * rounding).all()


def uneven_images(rng, shape):
    noise = rng.standard_normal(shape)
    pixels = (shape[0], 1, *shape[2:])
    yield np.where(rng.random(shape) < 3 / noise.size, 1e6, noise)
    yield noise * np.where(rng.random(pixels) < 0.01, 1e9, 1)
    yield noise * (rng.random(pixels) < 0.1)
    yield noise * 10.0 ** rng.integers(-6, 6, pixels)
    yield noise * np.logspace(0, -20, shape[-1])


# Tiles of 4 and of 2, ragged edges, channels that fill no vector, and threads with blocks of their own and shared ones.
@pytest.mark.parametrize("shape", [(1, 32, 24, 24), (1, 19, 8, 8), (2, 70, 30, 41)])
def test_each_output_of_a_convolution_is_as_exact_as_its_own_window_allows(cases, shape):
    weights, bias = cases.array([21, shape[1], 3, 3]), np.zeros(21, f32)
    images = [image.astype(f32) for image in uneven_images(cases.rng, shape)]
    for image in images:
        cases.output("Conv", cases.input(image), cases.constant(weights), cases.constant(bias), pads=[1] * 4)
    for (got, wanted), image in zip(results(cases), images * 2, strict=True):
        assert_exact_for_its_window(got, wanted, image, weights)


def test_a_large_channel_with_small_weights_hides_no_outlier(cases):
    x, weights = cases.array([1, 32, 24, 24]), cases.array([32, 32, 3, 3]) / 17
    x[0, 0], weights[:, 0], x[0, 1, 9, 9] = 1e7, weights[:, 0] * 1e-7, 1e7
    cases.output("Conv", cases.input(x), cases.constant(weights), pads=[1] * 4)
    for got, wanted in results(cases):
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("read", [np.eye(16)[..., None, None], np.array([0, 1, 0])], ids=["one channel", "one column"])
def test_large_inputs_that_a_filter_skips_do_not_spoil_it(cases, read):
    x, weights = cases.array([1, 16, 24, 24]), (cases.array([16, 16, 3, 3]) * read).astype(f32)
    x[0, 0, :, ::2] *= 1e6
    x[0, 1, 9, 9] = 1e6
    cases.output("Conv", cases.input(x), cases.constant(weights), pads=[1] * 4)
    for got, wanted in results(cases):
        assert_exact_for_its_window(got, wanted, x, weights)


def test_tiles_at_risk_keep_their_scale_residual_and_activation(cases):
    x = cases.array([1, 32, 24, 24]) * (cases.rng.random((24, 24)) < 0.1).astype(f32)
    weights = cases.constant(cases.array([20, 32, 3, 3]) / 17)
    conv = cases.op("Conv", cases.input(x), weights, cases.constant([20]), pads=[1] * 4)
    cases.output("Tanh", cases.op("Add", cases.batch_norm(conv, 20), cases.input([1, 20, 24, 24])))
    assert list(cases.groups()) == ["FusedConv"]
    cases.check()


@pytest.mark.parametrize("mixing", [np.ones((16, 16)), np.eye(16)], ids=["all channels", "each channel alone"])
def test_sums_of_squares_are_never_negative(cases, mixing):
    x = cases.array([1, 16, 32, 32]) * (cases.rng.random((1, 16, 32, 32)) < 0.1).astype(f32)
    box = np.einsum("oc,ij->ocij", mixing, np.ones((3, 3))).astype(f32)
    cases.output("Sqrt", cases.op("Conv", cases.input(x * x), cases.constant(box), pads=[1] * 4))
    for got, wanted in results(cases):
        np.testing.assert_allclose(got, wanted, rtol=1e-5)


@pytest.mark.parametrize("queries", [1, 9])
@pytest.mark.parametrize(
    ("size", "of_q", "of_k", "of_scores"),
    [
        (1e19, 0.125, 0.125, 1),
        (1e25, 1e-25, 1e-25, 1),
        (1e-25, 1e25, 1e25, 1),
        (1e-15, 1e15, 1e15, 0.5),
        (1, 1e-30, 1, 1e30),
        (1, 1e-17, 1, 1e17),
    ],
)
def test_attention_overflows_only_where_its_parts_would(cases, queries, size, of_q, of_k, of_scores):
    q, k = (cases.input(cases.array(shape) * f32(size)) for shape in ([2, queries, 8], [2, 8, 5]))
    scores = cases.op("MatMul", cases.op("Mul", q, cases.scalar(of_q)), cases.op("Mul", k, cases.scalar(of_k)))
    weights = cases.op("Softmax", cases.op("Mul", scores, cases.scalar(of_scores)), axis=-1)
    cases.output("MatMul", weights, cases.input([2, 5, 4]))
    cases.check()


def test_gelu_keeps_its_digits_in_the_negative_tail(cases):
    x = np.linspace(-5, 0, 501, dtype=f32)
    cases.output("Gelu", cases.input(x))
    wanted = [float(number) * math.erfc(-number / math.sqrt(2)) / 2 for number in x]
    np.testing.assert_allclose(cases.run("--require", "aicore").outputs[0], wanted, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "number", "dtype"), [("float16", 10, np.float16), ("bfloat16", 16, ml_dtypes.bfloat16)]
)
def test_casts_of_every_narrow_number_and_of_the_ties_between_them(name, number, dtype):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(all="ignore"):
        wide = every.astype(f32)
        ties = (wide[:-1].astype(np.float64) / 2 + wide[1:].astype(np.float64) / 2).astype(f32)
        extremes = f32([65519.99, 65520, 1e10, -1e10, 3.4e38, 1e-45])
        x = np.concatenate([wide, ties, np.nextafter(ties, f32(np.inf)), np.nextafter(ties, f32(-np.inf)), extremes])
        model = parse_model(
            f"g ({name}[N] n, float[M] x) => (a, b) {{ a = Cast<to = 1>(n) b = Cast<to = {number}>(x) }}"
        )
        widened, narrowed = run(model, {"n": every, "x": x}, "--require", "aicore")
        np.testing.assert_array_equal(widened, wide)
        np.testing.assert_array_equal(narrowed.astype(f32), x.astype(dtype).astype(f32))
