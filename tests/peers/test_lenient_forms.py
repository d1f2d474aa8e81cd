"""Forms against the standard that exporters write and ONNX Runtime runs, where the meaning is plain."""

import mortise
import numpy as np
import pytest
from judged import assert_matches, by_mortise, by_onnxruntime, one_node
from onnx import helper

f32, i64 = np.float32, np.int64


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(f32)


def check(op, inputs, opset=17, **attributes):
    """ONNX Runtime takes some forms only if it cannot see them coming. Mortise must take them however they come."""

    def model(**options):
        return one_node(op, inputs, domain="", opsets={"": opset}, **attributes, **options)

    unranked, feed = model()
    for port in unranked.graph.input:
        port.type.tensor_type.ClearField("shape")
    wanted = by_onnxruntime(unranked, feed)
    constants = [model(constants=range(first, len(inputs))) for first in (0, 1)]
    for variant in [(unranked, feed), model(), model(is_open=True), *constants]:
        for excluded in ([], ["aicore"]):
            for found, expected in zip(by_mortise(*variant, exclude=excluded), wanted, strict=True):
                # The transforms sum a few float32 terms, and the windows take a cosine.
                np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("onesided", [0, 1])
@pytest.mark.parametrize(("samples", "length"), [(16, 4), (2, 2)])
def test_stft_of_a_signal_without_its_last_axis(samples, length, onesided):
    check("STFT", [normal(3, samples), i64(2), normal(length), i64(length)], onesided=onesided)


BYTES = np.uint8([[1, 2], [3, 4]])
SCALE, ZERO = f32([0.5]), np.uint8([1])


@pytest.mark.parametrize(
    ("op", "inputs", "opset"),
    [
        ("BlackmanWindow", [i64([5])], 17),
        ("Clip", [normal(9), f32([0]), f32([1])], 17),
        ("ConvInteger", [BYTES[None, None], BYTES[None, None], ZERO, ZERO], 17),
        ("CumSum", [normal(3, 3), i64([1])], 17),
        ("DequantizeLinear", [BYTES, SCALE, ZERO[0]], 17),
        ("DFT", [normal(1, 4, 1), i64([3])], 17),
        ("DFT", [normal(2, 4, 2), i64([3]), i64([1])], 20),
        ("Dropout", [normal(3), f32([0.5]), np.array([False])], 17),
        ("HammingWindow", [i64([5])], 17),
        ("HannWindow", [np.int32([5])], 17),
        ("MatMulInteger", [BYTES, BYTES, ZERO, ZERO], 17),
        ("MelWeightMatrix", [i64([4]), i64([16]), i64([8000]), f32([0]), f32([4000])], 17),
        ("NonMaxSuppression", [f32([[[0, 0, 1, 1], [2, 2, 3, 3]]]), normal(1, 1, 2), i64([2]), SCALE, f32([-9])], 17),
        ("OneHot", [i64([1, 2]), i64([3]), f32([0, 1])], 17),
        ("Pad", [normal(3), i64([1, 1]), f32([2])], 17),
        ("QLinearMatMul", [BYTES, SCALE, ZERO, BYTES, SCALE, ZERO, f32([0.25]), ZERO], 17),
        ("QuantizeLinear", [normal(2, 3), SCALE[0], ZERO], 17),
        ("Range", [i64([0]), i64([4]), i64([1])], 17),
        ("STFT", [normal(1, 8, 1), i64([2]), None, i64([4])], 17),
        ("Trilu", [normal(3, 3), i64([1])], 17),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_vector_of_one_for_a_scalar(op, inputs, opset):
    check(op, inputs, opset)


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("Compress", [normal(4), np.array(True)]),
        ("Expand", [normal(1), i64(3)]),
        ("NonMaxSuppression", [f32([[[0, 0, 1, 1], [2, 2, 3, 3]]]), normal(1, 1, 2), i64(2), f32(0.5), f32(-9)]),
        ("Pad", [normal(3), i64([[1, 2]])]),
        ("Resize", [normal(4), None, None, i64(8)]),
        ("Unsqueeze", [normal(3), i64(0)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scalar_or_a_row_for_a_vector(op, inputs):
    check(op, inputs)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_longer_vector_is_no_scalar(is_open):
    with pytest.raises(mortise.Error, match="scalar"):
        by_mortise(*one_node("DFT", [normal(1, 4, 1), i64([3, 3])], domain="", is_open=is_open))


@pytest.mark.parametrize(
    "shapes",
    [
        [(1, 0, 2), (2, 1, 2)],
        [(2, 1, 2), (1, 0, 3)],
        [(0, 0, 0), (2, 3, 4), (5, 0, 1), (2, 1, 4)],
        [(1, 0, 2), (2, 0, 3)],
        [(1, 0, 1, 1), (2, 3, 4, 5), (2, 2, 4, 5)],
    ],
)
def test_concat_passes_over_an_input_with_no_length(shapes):
    check("Concat", [normal(*shape) for shape in shapes], axis=1)


def test_the_sizes_of_a_cache_that_may_be_empty_are_not_folded():
    nodes = [
        helper.make_node("Concat", ["past", "x"], ["all"], axis=1),
        helper.make_node("Shape", ["all"], ["y"], end=1),
    ]
    ports = [helper.make_tensor_value_info(name, 1, shape) for name, shape in [("past", [1, "p"]), ("x", ["b", "n"])]]
    graph = helper.make_graph(nodes, "g", ports, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
    assert by_mortise(model, {"past": normal(1, 0), "x": normal(3, 2)})[0].tolist() == [3]
    assert_matches(model, {"past": normal(1, 4), "x": normal(1, 2)})


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("other", [(1, 3, 2), (0, 3, 2)])
def test_concat_of_an_input_with_a_length_needs_equal_sizes(other, is_open):
    """For the empty one, ONNX Runtime leaves a part of its output unwritten."""
    with pytest.raises(mortise.Error, match="Concat"):
        by_mortise(*one_node("Concat", [normal(*other), normal(2, 1, 2)], domain="", is_open=is_open, axis=1))


@pytest.mark.parametrize("opset", [13, 18, 21])
@pytest.mark.parametrize("lengths", [[], [None], [i64([])]], ids=["none", "left out", "empty"])
def test_split_without_lengths_is_even(lengths, opset):
    check("Split", [normal(2, 6), *lengths], opset, outputs=3, axis=-1)


def test_split_without_num_outputs_leaves_no_remainder():
    with pytest.raises(mortise.Error, match="size 5 does not split evenly into 2"):
        by_mortise(*one_node("Split", [normal(5)], domain="", outputs=2, is_open=True))
