import numpy as np


def transposed(cases, x, weights, **attributes):
    bias = cases.constant([weights[1] * attributes.get("group", 1)])
    return cases.op("ConvTranspose", cases.input(x), cases.constant(weights), bias, **attributes)


def test_windows(cases):
    for x, weights, attributes in [
        ([2, 24, 700], [24, 20, 16], {"strides": [8], "pads": [4, 4]}),
        ([1, 22, 900], [22, 1, 20], {"strides": [5]}),
        ([1, 5, 800], [5, 7, 3], {"strides": [2], "dilations": [70], "pads": [9, 0], "output_padding": [1]}),
        ([1, 37, 500], [37, 1, 3], {"group": 37, "strides": [2], "pads": [1, 1], "output_padding": [1]}),
        ([2, 6, 9, 7], [6, 1, 4, 4], {"group": 6, "strides": [2, 2], "pads": [1, 1, 1, 1]}),
        ([2, 12, 40, 33], [12, 5, 3, 2], {"group": 3, "strides": [2, 3], "dilations": [2, 1], "pads": [0, 1, 2, 0]}),
        ([1, 96, 4, 4], [96, 80, 4, 4], {"strides": [2, 2], "pads": [1, 1, 1, 1]}),
        ([1, 3, 3, 400], [3, 2, 2, 2], {"strides": [2, 2]}),
        ([2, 24, 30, 37], [24, 1, 2, 2], {"strides": [2, 2]}),
        ([1, 6, 21, 90], [6, 1, 4, 2], {"group": 2, "strides": [3, 2], "pads": [1, 0, 2, 1], "output_padding": [2, 0]}),
        ([1, 5, 3, 7, 400], [5, 1, 2, 6, 1], {"strides": [2, 4, 1], "pads": [0, 3, 0, 1, 0, 0]}),
        ([1, 4, 5, 6], [4, 9, 1, 2], {"strides": [3, 4]}),
        ([1, 4, 5, 6], [4, 3, 3, 3], {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ([1, 4, 5, 6], [4, 3, 3, 3], {"strides": [2, 2], "auto_pad": "SAME_LOWER"}),
        ([1, 4, 5, 6], [4, 3, 3, 3], {"strides": [2, 3], "output_shape": [10, 19]}),
        ([2, 4, 3, 4, 5], [4, 6, 3, 2, 3], {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}),
    ]:
        cases.outputs.append(transposed(cases, x, weights, **attributes))
    cases.check_against_other_stores()


def test_affine_nodes_and_an_activation_are_fused(cases):
    y = transposed(cases, [1, 8, 6, 5], [8, 3, 2, 2], group=2, strides=[2, 2])
    cases.output("Relu", cases.batch_norm(cases.op("Add", cases.constant([1, 6, 1, 1]), y), 6))
    y = transposed(cases, [1, 4, 7], [4, 3, 2])
    cases.output("Mul", y, cases.op("Sigmoid", y))
    # A constant for each column is no affine node.
    cases.output("Add", transposed(cases, [1, 4, 3], [4, 4, 2]), cases.constant([4]))
    affine, gated = ["ConvTranspose", "Add", "BatchNormalization", "Relu"], ["ConvTranspose", "Sigmoid", "Mul"]
    assert cases.groups()["FusedConvTranspose"] == affine + gated
    cases.check_against_other_stores()


def test_an_infinity_reaches_only_its_own_window(cases):
    x = cases.array([1, 4, 9])
    x[0, 1, 4] = np.inf
    cases.outputs.append(transposed(cases, x, [4, 5, 3], strides=[2]))
    cases.check_against_other_stores()
