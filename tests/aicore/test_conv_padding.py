import numpy as np

# One for each algorithm: the shapes of the input and the weights, the Pad's spatial pads, and the Conv's attributes.
PADDED = [
    ([1, 3, 20, 21], [8, 3, 7, 7], [3, 3, 3, 3], {"strides": [2, 2]}),
    ([1, 5, 4, 4], [7, 5, 1, 1], [1, 0, 2, 3], {}),
    ([2, 19, 12, 13], [19, 1, 3, 3], [0, 0, 1, 1], {"group": 19, "strides": [2, 2]}),
    ([1, 16, 18, 17], [16, 16, 3, 3], [1, 7, 0, 9], {"pads": [1, 0, 1, 2]}),
    ([1, 4, 8, 8], [8, 1, 3, 3], [2, 5, 0, 1], {"group": 4}),
    ([1, 6, 9, 10], [4, 6, 3, 4], [1, 2, 0, 1], {"strides": [2, 3], "auto_pad": "SAME_LOWER"}),
    ([2, 8, 90], [9, 8, 5], [8, 0], {"dilations": [2]}),
    ([1, 32, 100], [32, 32, 3], [2, 30], {}),
    ([1, 4, 3, 4, 5], [6, 4, 2, 3, 3], [1, 0, 1, 0, 2, 1], {}),
    ([1, 4, 0], [5, 4, 2], [3, 60], {}),
]


def pad(cases, x, spatial, *value, **attributes):
    half = len(spatial) // 2
    return cases.op(
        "Pad", x, cases.constant(np.array([0, 0, *spatial[:half], 0, 0, *spatial[half:]])), *value, **attributes
    )


def test_zeros_become_padding_of_the_window(cases):
    for x, w, pads, attributes in PADDED:
        cases.output("Conv", pad(cases, cases.input(x), pads), cases.constant(w), cases.constant(w[:1]), **attributes)
    listed = cases.constant(np.array([2, 0, 1, 3])), cases.scalar(0), cases.constant(np.array([-1, 2]))
    cases.output(
        "Conv", cases.op("Pad", cases.input([1, 3, 5, 6], dynamic=True), *listed), cases.constant([4, 3, 2, 2])
    )
    cases.check_against_other_stores()
    assert cases.groups() == {"FusedConv": ["Pad", "Conv"] * len(cases.outputs)}


def test_pads_as_attributes_and_the_input_as_the_residual(cases):
    x = cases.nhwc([1, 80, 16, 16])
    y = cases.op(
        "Conv", cases.op("Pad", x, pads=[0, 0, 2, 1, 0, 0, 0, 1]), cases.constant([80, 80, 3, 3]), strides=[1, 1]
    )
    cases.output("MaxPool", cases.op("Add", y, x), kernel_shape=[2, 2])
    cases.check_against_other_stores(opset=10)
    assert cases.groups(opset=10) == {"FusedConv": ["Pad", "Conv", "Add"]}


def test_each_stage_of_a_separable_convolution_takes_its_pad(cases):
    for side in (9, 75):  # The larger runs in bands.
        y = cases.op("Conv", pad(cases, cases.input([1, 3, side, 50]), [1, 1, 1, 1]), cases.constant([100, 3, 3, 3]))
        y = pad(cases, cases.op("Relu", y), [0, 0, 1, 1])
        y = cases.op("Conv", y, cases.constant([100, 1, 3, 3]), group=100, strides=[2, 2])
        cases.output("Conv", pad(cases, y, [2, 0, 0, 1]), cases.constant([8, 100, 1, 1]))
    cases.check_against_other_stores()
    assert len(cases.groups()["SeparableConv"]) == len(cases.lines)


def test_other_pads_run_alone(cases):
    x, weights = cases.input([1, 4, 6, 6]), cases.constant([4, 4, 3, 3])
    cases.outputs.append(pad(cases, x, [1] * 4))
    for padded in (
        cases.outputs[0],
        pad(cases, x, [1] * 4, mode="reflect"),
        pad(cases, x, [1] * 4, cases.scalar(2)),
        pad(cases, x, [1] * 4, cases.input(np.array(0, np.float32))),
        pad(cases, x, [1, -1, 1, 1]),
        cases.op("Pad", x, cases.constant(np.array([1, 0, 1, 1, 0, 0, 1, 1]))),
        cases.op("Pad", cases.input([1, 3, 6, 6]), cases.constant(np.array([0, 0, 1, 1, 0, 1, 1, 1]))),
    ):
        cases.output("Conv", padded, weights)
    cases.check_against_other_stores()
    assert cases.groups() == {}


def spoilt_filters(cases, shape):
    """Three filters get one weight each that is not finite: at the first tap, the last, and one near the first."""
    weights = cases.array(shape)
    by_filter = weights.reshape(shape[0], -1)
    by_filter[0, 0], by_filter[2, -1], by_filter[-1, 1] = np.inf, -np.inf, np.nan
    return weights


def test_padding_times_a_weight_that_is_not_finite_is_nan(cases):
    sliding = [
        ([2, 10, 4, 3, 5], [10, 1, 2, 3, 2], [1, 0, 1, 2, 1, 0], {"group": 10, "dilations": [2, 1, 1]}),
        ([1, 12, 3, 4, 5], [12, 2, 2, 2, 3], [0, 1, 2, 1, 1, 0], {"group": 6}),
        ([1, 5, 200], [10, 1, 3], [1, 120], {"group": 5}),
    ]
    for x, w, pads, attributes in [*PADDED, *sliding]:
        image, weights = cases.input(x), spoilt_filters(cases, w)
        cases.output("Relu", cases.op("Conv", pad(cases, image, pads), cases.constant(weights), **attributes))
        if "pads" not in attributes and "auto_pad" not in attributes:
            cases.output("Conv", image, cases.input(weights), pads=pads, **attributes)
    for side in (9, 75):  # The larger runs in bands.
        y = cases.op("Conv", cases.input([1, 3, side, 50]), cases.constant([100, 3, 1, 1]))
        cases.output("Conv", y, cases.constant(spoilt_filters(cases, [100, 1, 3, 3])), group=100, pads=[1] * 4)
    cases.check_against_other_stores()
    assert set(cases.groups()) == {"FusedConv", "SeparableConv"}
