import itertools

import numpy as np
import pytest

# The shapes of the input and the weights, and the attributes. Odd channel counts leave partial vectors and panels.
CONVOLUTIONS = {
    "pointwise": [
        ([2, 19, 7, 5], [83, 19, 1, 1], {}),
        ([1, 1100, 3, 3], [70, 1100, 1, 1], {}),
        ([1, 24, 40, 40], [33, 24, 1, 1], {"strides": [2, 3]}),
        ([1, 64, 14, 14], [130, 64, 1, 1], {"strides": [2, 2]}),
        ([1, 12, 6, 6], [9, 4, 1, 1], {"group": 3}),
        ([1, 5, 4, 4], [7, 5, 1, 1], {"pads": [1, 0, 2, 3]}),
    ],
    "depthwise": [
        ([2, 147, 13, 14], [147, 1, 3, 3], {"group": 147, "pads": [1, 1, 1, 1]}),
        ([1, 32, 23, 23], [32, 1, 5, 5], {"group": 32, "strides": [2, 2], "pads": [2, 2, 2, 2]}),
        ([1, 3, 9, 17], [3, 1, 2, 3], {"group": 3, "dilations": [3, 2], "pads": [4, 0, 1, 6]}),
        ([2, 10, 31], [10, 1, 4], {"group": 10, "pads": [3, 0]}),
        ([1, 9, 4, 5, 8], [9, 1, 2, 3, 3], {"group": 9, "pads": [1, 1, 1, 0, 1, 1]}),
    ],
    "winograd": [
        ([2, 19, 18, 23], [37, 19, 3, 3], {"pads": [1, 1, 1, 1]}),
        ([1, 64, 14, 14], [80, 64, 3, 3], {"pads": [1, 1, 1, 1]}),
        ([1, 48, 7, 7], [64, 48, 3, 3], {"auto_pad": "SAME_UPPER"}),
        ([1, 16, 40, 41], [16, 16, 3, 3], {"pads": [0, 3, 2, 0]}),
        ([1, 17, 57, 58], [67, 17, 3, 3], {}),  # Enough tiles to transform the filters at launch.
    ],
    "general": [
        ([1, 3, 64, 65], [20, 3, 7, 7], {"strides": [2, 2], "pads": [3, 3, 3, 3]}),
        ([2, 33, 15, 15], [50, 33, 3, 3], {"strides": [2, 2], "pads": [0, 0, 1, 1]}),
        ([1, 8, 11, 12], [6, 4, 3, 2], {"group": 2, "dilations": [2, 3], "pads": [2, 0, 1, 4]}),
        ([1, 4, 8, 8], [8, 1, 3, 3], {"group": 4}),
        ([1, 18, 4, 4], [5, 18, 2, 2], {"pads": [3, 3, 3, 3]}),
        ([3, 17, 30], [9, 17, 5], {"strides": [3], "pads": [2, 1]}),
        ([1, 5, 6, 7, 8], [11, 5, 3, 2, 3], {"strides": [2, 1, 2], "pads": [1, 0, 1, 1, 1, 0]}),
    ],
}


@pytest.mark.parametrize("kind", CONVOLUTIONS)
def test_constant_and_run_time_weights(cases, kind):
    for x, w, attributes in CONVOLUTIONS[kind]:
        for source in (cases.constant, cases.input):
            cases.output("Conv", cases.input(x), source(w), source(w[:1]), **attributes)
            cases.output("Conv", cases.input(x), source(w), **attributes)
    cases.check()


def test_auto_pad_with_strides(cases):
    for auto_pad, groups in itertools.product(("SAME_UPPER", "SAME_LOWER", "VALID"), (1, 6)):
        operands = cases.input([1, 6, 16, 23]), cases.constant([6, 6 // groups, 3, 4])
        cases.output("Conv", *operands, group=groups, strides=[2, 3], auto_pad=auto_pad)
    cases.check_against_other_stores()


def test_depthwise_at_every_width_and_edge(cases):
    for taps, stride, width, channels in itertools.product((3, 5, 7), (1, 2), (7, 8, 21), (16, 43)):
        for pads in ([0] * 4, [taps // 2] * 4, [0, taps, 3, 2 * taps]):
            operands = cases.input([1, channels, 4, width]), cases.constant([channels, 1, 3, taps])
            cases.output("Conv", *operands, group=channels, strides=[stride] * 2, pads=pads)
    cases.check_against_other_stores()


def test_without_winograd(cases):
    for x, w, attributes in CONVOLUTIONS["winograd"]:
        # Small integers make every direct sum exact, which Winograd's fractions would not be.
        x, w = (cases.rng.integers(-4, 5, shape).astype(np.float32) for shape in (x, w))
        cases.output("Conv", cases.input(x), cases.constant(w), **attributes)
    expected = cases.reference(21)
    assert all(map(np.array_equal, cases.run("--option", "aicore.winograd=off").outputs, expected))
    assert not all(map(np.array_equal, cases.run().outputs, expected))


@pytest.mark.parametrize("activation", ["Relu", "LeakyRelu"])
def test_batch_norm_residual_and_activation_are_fused(cases, activation):
    for x, w, attributes in (convolutions[0] for convolutions in CONVOLUTIONS.values()):
        image = cases.input(x)
        residual, y = (cases.op("Conv", image, cases.constant(w), cases.constant(w[:1]), **attributes) for _ in "ab")
        y = cases.op("Add", cases.op("Neg", cases.op("Abs", residual)), cases.batch_norm(y, w[0]))
        cases.output(activation, y)
    cases.check()
    assert cases.groups() == {"FusedConv": ["Conv", "Conv", "Abs", "BatchNormalization", "Add", activation] * 4}


@pytest.mark.parametrize("activation", ["Relu", "HardSwish"])
def test_infinity_and_nan_reach_only_the_windows_that_hold_them(cases, activation):
    for x, w, attributes in (convolutions[0] for convolutions in CONVOLUTIONS.values()):
        image = cases.array(x)
        image[0, 0, 0, 1], image[0, 1, 3, 4], image[0, 2, 6, 0] = np.nan, np.inf, -np.inf
        y = cases.op("Conv", cases.input(image), cases.constant(w), **attributes)
        cases.output(activation, cases.batch_norm(y, w[0]))
    cases.check()


def test_constants_for_each_channel_are_folded(cases):
    x = cases.input([2, 6, 5, 6])
    for head in (
        cases.op("Conv", x, cases.constant([6, 6, 3, 3]), cases.constant([6]), pads=[1] * 4),
        cases.batch_norm(x, 6),
    ):
        y = cases.op("Add", cases.constant([1, 6, 1, 1]), cases.op("Mul", head, cases.constant([6, 1, 1])))
        y = cases.op("Sub", cases.op("Div", cases.batch_norm(y, 6), cases.scalar(3)), cases.constant([1]))
        cases.output("Relu", y)
    cases.check()
    assert sum(map(len, cases.groups().values())) == len(cases.lines)


def test_other_constants_are_not_folded(cases):
    def conv():
        return cases.op("Conv", cases.input([1, 6, 6, 6]), cases.constant([6, 6, 1, 1]))

    cases.output("Mul", conv(), cases.constant([6]))  # For each column.
    cases.output("Mul", conv(), cases.constant([1, 1, 1, 1, 1]))
    cases.output("Mul", conv(), cases.scalar(np.inf))
    cases.output("Div", conv(), cases.scalar(0))
    cases.output("Sub", cases.constant([6, 1, 1]), conv())
    cases.check()
    assert cases.groups() == {}


def test_a_residual_that_turns_out_to_broadcast(cases):
    for x, residual in [([2, 5, 4, 6], [1, 7, 1, 6]), ([1, 5, 1, 6], [3, 7, 4, 1])]:
        y = cases.op("Conv", cases.input(x, dynamic=True), cases.constant([7, 5, 1, 1]))
        cases.output("Relu", cases.op("Add", y, cases.input(residual, dynamic=True)))
    cases.check()
    assert cases.groups() == {"FusedConv": ["Conv", "Add", "Relu"] * 2}


def test_the_input_as_its_own_residual(cases):
    for kernel, pad in [(1, 0), (3, 1)]:
        x = cases.nhwc([1, 80, 16, 16])
        y = cases.op("Conv", x, cases.constant([80, 80, kernel, kernel]), pads=[pad] * 4)
        cases.output("MaxPool", cases.op("Add", y, x), kernel_shape=[2, 2])
    cases.check()


def test_shared_weights_are_packed_for_each_use(cases):
    weights = cases.constant([16, 16, 3, 3])
    for side in (3, 8, 20):
        cases.output("Conv", cases.input([1, 16, side, side]), weights)
        cases.output("Relu", cases.batch_norm(cases.op("Conv", cases.input([1, 16, side, side]), weights), 16))
    cases.check()


def test_images_stay_channels_last_between_nodes(cases):
    x = cases.op("Conv", cases.input([1, 3, 16, 16]), cases.constant([8, 3, 3, 3]))
    x = cases.op("MaxPool", x, kernel_shape=[2, 2])
    x = cases.op("Concat", x, cases.op("Mul", x, cases.constant([8, 1, 1])), axis=1)
    cases.output("GlobalAveragePool", cases.op("Tanh", x))
    cases.check()
    (aicore,) = (store for store in cases.run().report["stores"] if store["name"] == "aicore")
    assert aicore["tasks"] == len(cases.lines) + 1  # Only the input is converted.
