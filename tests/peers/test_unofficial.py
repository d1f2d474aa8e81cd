"""Operators that files have in the default domain at opsets where ONNX does not define them."""

import mortise
import numpy as np
import pytest
from harness import plugin_dir, run, stores_by_op
from judged import assert_node_matches, by_mortise, by_onnxruntime, normal, one_node

IMAGE = normal(2, 3, 7, 6)


def at(opset):
    return {"domain": "", "opsets": {"": opset}}


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("opset", "axis", "epsilon"), [(11, None, None), (17, 1, 0.1), (23, -2, 1e-6), (21, 0, None)])
def test_simplified_layer_normalization(dtype, opset, axis, epsilon):
    x = normal(2, 3, 5, dtype=dtype)
    inputs = [x, normal(*x.shape[-1 if axis is None else axis :], seed=1, dtype=dtype)]
    for outputs in [1, [True, False]] + [2] * (dtype == np.float32):
        assert_node_matches(
            "SimplifiedLayerNormalization", inputs, outputs=outputs, axis=axis, epsilon=epsilon, **at(opset)
        )


@pytest.mark.parametrize("outputs", [1, 2, 3, [True, False, True], [True, False, False]])
@pytest.mark.parametrize(("axis", "epsilon", "has_bias"), [(None, None, True), (1, 0.1, False)])
def test_layer_normalization_before_opset_17(outputs, axis, epsilon, has_bias):
    x = normal(2, 3, 5)
    row = x.shape[axis or -1 :]
    inputs = [x, normal(*row, seed=1), normal(*row, seed=2) if has_bias else None]
    assert_node_matches("LayerNormalization", inputs, outputs=outputs, axis=axis, epsilon=epsilon, **at(13))


@pytest.mark.parametrize("op_type", ["LayerNormalization", "SimplifiedLayerNormalization"])
@pytest.mark.parametrize(("x_type", "scale_type"), [(np.float16, np.float32), (np.float32, np.float16)])
def test_the_result_has_the_type_of_the_scale(op_type, x_type, scale_type):
    inputs = [normal(3, 5, dtype=x_type), normal(5, dtype=scale_type)]
    (wide,) = by_onnxruntime(*one_node(op_type, [np.float32(each) for each in inputs], **at(13)))
    assert_node_matches(op_type, inputs, expected=[wide.astype(scale_type)], **at(13))


def test_float64_is_not_rounded():
    x = normal(3, 5, dtype=np.float64)
    expected = [x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.25)]
    assert_node_matches(
        "SimplifiedLayerNormalization", [x, np.ones(5)], expected=expected, tolerance=1e-14, epsilon=0.25, **at(17)
    )


def test_early_layer_normalization_goes_whole_to_the_fast_store():
    model, _ = one_node("LayerNormalization", [normal(3, 5), normal(5), normal(5)], constants=[1, 2], **at(13))
    assert stores_by_op(model) == [("LayerNormalization", "aicore")]


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("Affine", {}),
        ("Affine", {"alpha": 1.5, "beta": -0.3}),
        ("Crop", {"border": [0, 0, 0, 0]}),
        ("Crop", {"border": [1, 2, 0, 3]}),
        ("Crop", {"border": [2, 1, 1, 0], "scale": [5, 4]}),
        ("ImageScaler", {"bias": [1.0, -2.0, 0.5]}),
        ("ImageScaler", {"bias": [1.0, -2.0, 0.5], "scale": 0.3}),
        ("MeanVarianceNormalization", {}),
        ("MeanVarianceNormalization", {"across_channels": 1}),
        ("MeanVarianceNormalization", {"normalize_variance": 0}),
        ("MeanVarianceNormalization", {"across_channels": 1, "normalize_variance": 0}),
        ("ParametricSoftplus", {"alpha": 1.5, "beta": -0.7}),
        ("ParametricSoftplus", {"alpha": 0.01, "beta": 100.0}),
        ("Scale", {}),
        ("Scale", {"scale": -2.5}),
        ("ScaledTanh", {"alpha": 1.5, "beta": 0.7}),
        ("ThresholdedRelu", {}),
        ("ThresholdedRelu", {"alpha": -0.4}),
    ],
)
def test_experimental_operators(op_type, attributes):
    assert_node_matches(op_type, [IMAGE], **attributes, **at(8))


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("bounds", [[[1, 0], [2, -1]], [[-5, 1], [99, 4], [2, -1]], [[3], [1], [2]]])
@pytest.mark.parametrize("constants", [(), (1, 2, 3)])
def test_dynamic_slice(index, bounds, constants):
    assert_node_matches("DynamicSlice", [IMAGE, *map(index, bounds)], constants=constants, **at(9))


def test_a_retired_operator_in_a_file_whose_opset_was_raised():
    assert_node_matches("Affine", [IMAGE], expected=[2 * IMAGE], alpha=2.0, **at(17))


@pytest.mark.parametrize(
    ("op_type", "count", "attributes"),
    [
        ("LayerNormalization", 2, {}),
        ("SimplifiedLayerNormalization", 2, {}),
        ("Scale", 1, {"scale": 2.0}),
        ("Scale", 2, {"axis": 1}),  # Another operator, under a name that is free again.
    ],
)
def test_a_store_that_lists_it_at_the_models_opset_gets_it_whole(op_type, count, attributes):
    model, feed = one_node(op_type, [IMAGE, normal(6)][:count], **attributes, **at(13))
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    np.testing.assert_array_equal(run(model, feed, *plugin_dir("unofficial"))[0], IMAGE)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("Crop", [IMAGE], {}, r"border is \[\]; wanted 4 numbers"),
        ("Crop", [IMAGE], {"border": [0, -1, 0, 0]}, "wanted 4 numbers from 0"),
        ("Crop", [IMAGE], {"border": [0, 4, 0, 4]}, "height is 7; wanted at least 8"),
        ("Crop", [IMAGE], {"border": [1, 0, 0, 0], "scale": [2, 6]}, "width is 6; wanted at least 7"),
        ("Crop", [IMAGE], {"border": [0, 0, 0, 0], "scale": [2]}, "wanted a height and a width"),
        ("Crop", [IMAGE], {"border": [1, 0, 0, 0], "scale": [2, 6], "is_open": True}, "wanted a width of at least 7"),
        ("Crop", [IMAGE[0]], {"border": [0, 0, 0, 0]}, "wanted rank 4"),
        ("ImageScaler", [IMAGE], {"bias": [1.0]}, "bias has 1 numbers"),
        ("ImageScaler", [IMAGE[:, :1]], {"bias": [1.0, 2.0], "is_open": True}, "Reshape"),
        ("MeanVarianceNormalization", [IMAGE], {"axes": [1]}, "Unrecognized attribute: axes"),
        ("Scale", [IMAGE, IMAGE], {}, "input size 2"),
        ("ScaledTanh", [IMAGE], {"alpha": 1.0}, "'beta' is missing"),
        ("LayerNormalization", [IMAGE, normal(6)], {"axis": 4}, "axis"),
        ("SimplifiedLayerNormalization", [IMAGE, normal(6)], {"axis": 4}, "axis is 4; wanted one of the 4 axes"),
        ("SimplifiedLayerNormalization", [IMAGE, normal(6)], {"stash_type": 10}, "stash_type is 10"),
        ("SimplifiedLayerNormalization", [IMAGE, normal(5)], {}, "Incompatible dimensions"),
    ],
)
def test_bad_operands(op_type, inputs, attributes, message):
    with pytest.raises(mortise.Error, match=message):
        by_mortise(*one_node(op_type, inputs, **attributes, **at(8)))


@pytest.mark.parametrize("is_open", [False, True])
def test_borders_wider_than_the_image(is_open):
    with pytest.raises(mortise.Error, match="at least 6"):
        by_mortise(*one_node("Crop", [normal(1, 1, 4, 4)], domain="", border=[3, 3, 3, 3], is_open=is_open))
