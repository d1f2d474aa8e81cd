"""Corners of the standard where every store, with rewrites or without, must give the one right answer."""

import numpy as np
import pytest
from harness import parse_model
from library import MortiseError, Session

f32 = np.float32


@pytest.fixture(params=[([], True), ([], False), (["aicore"], True)], ids=["default", "plain", "without aicore"])
def session(request):
    return lambda *arguments, **options: Session(parse_model(*arguments, **options), *request.param)


@pytest.mark.parametrize("pads", ["[0, 0]", "[1, 0]"])
@pytest.mark.parametrize(
    ("auto_pad", "wanted"), [("SAME_UPPER", [2, 3, 3]), ("SAME_LOWER", [1, 2, 3]), ("VALID", [2, 3])]
)
def test_auto_pad_wins_over_pads(session, auto_pad, pads, wanted):
    window = f'kernel_shape = [2], auto_pad = "{auto_pad}", pads = {pads}'
    graph = f"g (float[1,1,3] x) => (a, b) {{ a = MaxPool<{window}>(x) b = Conv<{window}>(x, w) }}"
    pooled, convolved = session(graph, weights={"w": f32([[[0, 1]]])}).run(f32([[[1, 2, 3]]]))
    assert pooled.ravel().tolist() == wanted
    assert convolved.ravel().tolist() == ([2, 3, 0] if auto_pad == "SAME_UPPER" else wanted)


@pytest.mark.parametrize(
    "attributes", ["strides = [2]", "strides = [1]", "strides = [9], dilations = [2], pads = [1, 1]"]
)
def test_a_kernel_larger_than_its_image_is_refused(session, attributes):
    opened = session(f"g (float[1,1,N] x) => (y) {{ y = Conv<{attributes}>(x, w) }}", weights={"w": f32([[[1, 1, 1]]])})
    assert opened.run(np.ones((1, 1, 3), f32))[0].size == 1
    with pytest.raises(MortiseError, match="does not fit"):
        opened.run(np.ones((1, 1, 2), f32))


def test_a_window_counts_no_pixel_beyond_the_padding(session):
    """As in PyTorch and ONNX Runtime. The evaluator of ONNX 1.24 counts them, which its earlier releases did not."""
    window = "kernel_shape = [2], strides = [2], ceil_mode = 1, count_include_pad = 1"
    (y,) = session(f"g (float[1,1,5] x) => (y) {{ y = AveragePool<{window}>(x) }}").run(f32([[[1, 2, 3, 4, 5]]]))
    assert y.ravel().tolist() == [1.5, 3.5, 5]


@pytest.mark.parametrize("zero", [np.int8(-7), np.uint8(200), np.int16(5)])
def test_nan_is_quantized_to_the_zero_point(session, zero):
    opened = session("g (float[N] x) => (y) { y = QuantizeLinear(x, s, z) }", weights={"s": f32(1), "z": zero})
    assert opened.run(f32([np.nan, 1]))[0].tolist() == [zero, zero + 1]


def test_zeros_are_quantized_with_a_scale_of_one(session):
    outputs = session("g (float[N] x) => (y, s, z) { y, s, z = DynamicQuantizeLinear(x) }").run(np.zeros(2, f32))
    assert [output.tolist() for output in outputs] == [[0, 0], 1, 0]


@pytest.mark.parametrize("opset", [11, 13, 19])
@pytest.mark.parametrize("mode", ["align_corners", "tf_crop_and_resize"])
def test_resize_puts_the_last_pixel_on_the_corner(session, opset, mode):
    graph = (
        f'g (float[4] x) => (y) {{ y = Resize<mode = "linear", coordinate_transformation_mode = "{mode}">(x, roi, s) }}'
    )
    (y,) = session(graph, opset, {"roi": f32([0, 1]), "s": f32([0.6])}).run(f32([1, 2, 3, 4]))
    assert y.tolist() == [1, 4]


def test_max_unpool_undoes_max_pool_of_an_odd_size(session):
    window = "kernel_shape = [2, 2], strides = [2, 2]"
    graph = (
        f"g (float[2,3,5,7] x) => (y) {{ p, i = MaxPool<{window}>(x) s = Shape(x) y = MaxUnpool<{window}>(p, i, s) }}"
    )
    x = np.random.default_rng(0).uniform(1, 2, (2, 3, 5, 7)).astype(f32)
    (y,) = session(graph).run(x)
    assert np.count_nonzero(y) == 2 * 3 * 2 * 3
    np.testing.assert_array_equal(y[y != 0], x[y != 0])


@pytest.mark.parametrize(("pads", "wanted"), [([-4, 2], [9]), ([2, -4], [9]), ([3, -3], [9, 9, 9]), ([-2, 1], [3, 9])])
def test_a_crop_may_reach_into_the_padding(session, pads, wanted):
    opened = session(
        "g (float[3] x) => (y) { y = Pad(x, pads, nine) }", weights={"pads": np.int64(pads), "nine": f32(9)}
    )
    assert opened.run(f32([1, 2, 3]))[0].tolist() == wanted


def test_layer_norm_in_parts_still_broadcasts_an_axis_of_one(session):
    graph = """g (float[N,C] x) => (y) {
        mean = ReduceMean<axes = [-1]>(x) d = Sub(x, mean) square = Mul(d, d) v = ReduceMean<axes = [-1]>(square)
        e = Add(v, epsilon) r = Sqrt(e) n = Div(d, r) scaled = Mul(n, gain) y = Add(scaled, bias) }"""
    opened = session(graph, 17, {"epsilon": f32(1e-5), "gain": f32([1, 2]), "bias": f32([3, 4])})
    assert opened.run(f32([[9]]))[0].tolist() == [[3, 4]]


@pytest.mark.parametrize("declared", ["float", "float[]"], ids=["scalar", "unknown rank"])
@pytest.mark.parametrize("vector", ["root", "one", "half"])
def test_gelu_in_parts_still_makes_a_vector_of_a_scalar(session, declared, vector):
    graph = f"g ({declared} x) => (y) {{ a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half) }}"
    weights = {"root": f32(2**0.5), "one": f32(1), "half": f32(0.5)}
    (y,) = session(graph, weights=weights | {vector: weights[vector][None]}).run(np.array(1, f32))
    assert y.tolist() == pytest.approx([0.8413447])


@pytest.mark.parametrize("invalid", ["Range(zero, one, zero)", "Reshape(pair, three)", "Tile(pair, minus)"])
def test_constants_that_suit_no_run_matter_only_if_their_branch_is_taken(session, invalid):
    graph = f"""g (bool c) => (y) {{
        y = If(c)<then_branch = a () => (t) {{ t = {invalid} }},
                  else_branch = b () => (e) {{ e = Identity(pair) }}> }}"""
    numbers = {"zero": 0, "one": 1, "pair": [1, 2], "three": [3], "minus": [-1]}
    opened = session(graph, weights={name: np.int64(number) for name, number in numbers.items()})
    assert opened.run(np.array(False))[0].tolist() == [1, 2]
    with pytest.raises(MortiseError, match=invalid[:4]):
        opened.run(np.array(True))


def test_a_function_may_repeat_an_output_or_pass_an_input_on(session):
    graph = """g (float[1] x) => (a, b, c) { a, b, c = local.f(x) }
        <domain: "local", opset_import: ["": 21]> f (p) => (q, q, p) { q = Neg(p) }"""
    assert [y.tolist() for y in session(graph, domains=["local"]).run(f32([1]))] == [[-1], [-1], [1]]


@pytest.mark.parametrize(
    "draw",
    [
        "RandomUniformLike<seed = 1.0>(x)",
        "RandomNormalLike<seed = 1.0>(x)",
        "Bernoulli<seed = 1.0>(x)",
        "Dropout<seed = 1>(x, half, yes)",
        "Multinomial<seed = 1.0, sample_size = 40>(x)",
    ],
)
def test_a_seed_starts_a_sequence_that_loops_runs_and_shapes_continue(session, draw):
    graph = f"""g (float[1,N] x) => (y) {{
        y = Loop(two, "")<body = b (int64 i, bool c) => (bool c2, r) {{ c2 = Identity(c) r = {draw} }}> }}"""

    def draws():
        opened = session(graph, weights={"two": np.int64(2), "half": f32(0.5), "yes": np.array(True)})
        runs = [opened.run(np.full((1, size), 0.5, f32))[0] for size in (40, 40, 41)]
        return [tuple(iteration[0, :40]) for run in runs for iteration in run]

    first = draws()
    assert len(set(first)) == 6
    assert draws() == first


@pytest.mark.parametrize("opset", [10, 11, 24])
def test_the_top_zero_of_no_detections_is_empty(session, opset):
    nodes = "high = Greater(x, t) found = Compress(x, high) k = Shape(found) y, i = TopK(x, k)"
    opened = session(f"g (float[N] x) => (y, i) {{ {nodes} }}", opset, {"t": f32(0.5)})
    assert [output.shape for output in opened.run(f32([0.1, 0.2]))] == [(0,), (0,)]


@pytest.mark.parametrize("opset", [23, 24, 27])
@pytest.mark.parametrize("heads", [0, 2])
def test_attention_takes_its_heads_from_four_dimensions(session, opset, heads):
    counted = f"Attention<q_num_heads = {heads}, kv_num_heads = {heads}>"
    opened = session(f"g (float[1,2,3,4] x) => (y, z) {{ y = {counted}(x, x, x) z = Attention(x, x, x) }}", opset)
    y, z = opened.run(np.random.default_rng(0).standard_normal((1, 2, 3, 4), f32))
    assert y.shape == (1, 2, 3, 4)
    np.testing.assert_array_equal(y, z)


@pytest.mark.parametrize("delta", [0.0, -0.0, np.nan])
def test_a_range_with_no_length_is_an_error(session, delta):
    opened = session("g (float d) => (y) { y = Range(a, b, d) }", weights={"a": f32(0), "b": f32(1)})
    with pytest.raises(MortiseError, match="delta is 0"):
        opened.run(np.array(delta, f32))


def test_a_one_sided_stft_of_a_complex_signal_is_half_of_the_whole(session):
    nodes = "half = STFT(x, step, w) whole = STFT<onesided = 0>(x, step, w)"
    opened = session(
        f"g (float[1,16,2] x) => (half, whole) {{ {nodes} }}", 17, {"step": np.int64(4), "w": np.ones(8, f32)}
    )
    half, whole = opened.run(np.random.default_rng(0).standard_normal((1, 16, 2), f32))
    np.testing.assert_array_equal(half, whole[:, :, :5])


@pytest.mark.parametrize("opset", [23, 24, 27])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float16])
def test_attention_is_causal_beside_a_mask_of_another_type(session, opset, dtype):
    graph = "g (float[1,1,2,1] x) => (y) { y = Attention<is_causal = 1>(x, x, x, mask) }"
    (y,) = session(graph, opset, {"mask": np.zeros((2, 2), dtype)}).run(f32([[[[20], [50]]]]))
    assert y.ravel().tolist() == [20, 50]
