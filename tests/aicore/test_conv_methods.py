"""Convolutions along one axis, those with narrow groups, and dilated or long depthwise ones."""

import itertools

import numpy as np


def conv(cases, x, weights, **attributes):
    return cases.op("Conv", cases.input(x), cases.constant(weights), cases.constant(weights[:1]), **attributes)


def test_narrow_groups(cases):
    for groups, inputs, outputs in [(8, 4, 4), (5, 8, 8), (9, 2, 2), (21, 1, 2), (7, 1, 3), (6, 2, 4), (5, 3, 3)]:
        x, weights = [2, groups * inputs], [groups * outputs, inputs]
        for image, kernel, attributes in [
            ([5, 19], [3, 3], {"pads": [1, 1, 1, 1]}),
            ([7, 30], [2, 3], {"strides": [2, 2], "dilations": [1, 2], "pads": [3, 0, 0, 4]}),
            ([230], [4], {}),
            ([3, 3, 4], [2, 2, 2], {"pads": [1, 0, 1, 0, 1, 0]}),
        ]:
            cases.output("Relu", conv(cases, x + image, weights + kernel, group=groups, **attributes))
    cases.check_against_other_stores()


def test_dilated_and_long_depthwise(cases):
    for taps, dilation, width in itertools.product((3, 5, 7, 8, 13, 31), (1, 2, 5), (3, 37)):
        reach = (taps - 1) * dilation
        for pads in ([1, reach // 2, 1, reach - reach // 2], [0, reach + dilation, 1, 2 * reach]):
            y = conv(cases, [1, 19, 3, width], [19, 1, 2, taps], group=19, dilations=[2, dilation], pads=pads)
            cases.outputs.append(y)
    cases.check_against_other_stores()


def test_overlapped_rows(cases):
    for x, weights, attributes in [
        ([2, 20, 700], [24, 5, 32], {"group": 4, "pads": [16, 15]}),
        ([1, 96, 150], [40, 48, 30], {"group": 2, "pads": [15, 15]}),
        ([2, 17, 900], [70, 17, 3], {"strides": [2]}),
        ([1, 1, 999], [33, 1, 10], {"strides": [5], "pads": [7, 30]}),
        ([2, 33, 583], [1, 33, 7], {"pads": [3, 3]}),
        ([1, 1, 200], [1, 1, 3], {"strides": [2]}),
        ([2, 9, 583], [1, 9, 7], {"dilations": [6], "pads": [18, 18]}),
    ]:
        cases.outputs.append(conv(cases, x, weights, **attributes))
    cases.output("Tanh", cases.op("Add", conv(cases, [1, 8, 99], [8, 8, 2], dilations=[3]), cases.nhwc([1, 8, 96])))
    cases.check_against_other_stores()


def test_winograd_along_one_axis(cases):
    for taps in (3, 4, 5, 6, 7, 11, 16):
        cases.outputs.append(conv(cases, [1, 35, 190 + taps], [70, 35, taps], pads=[1, 0]))
        y = conv(cases, [2, 32, 577], [33, 32, taps], dilations=[3], pads=[3 * (taps - 1), 0])
        cases.output("LeakyRelu" if taps % 2 else "Relu", cases.op("Add", y, cases.nhwc([2, 33, 577])))
    cases.check_against_other_stores()


def test_winograd_along_one_axis_transforms_deep_filters_in_slices(cases):
    for length, taps in itertools.product((60, 420), (3, 7)):
        cases.outputs.append(conv(cases, [1, 1030, length], [37, 1030, taps]))
    cases.check_against_other_stores()


def test_winograd_keeps_an_outlier_to_its_own_windows(cases):
    x = cases.array([1, 32, 300])
    x[0, 3, 40], x[0, 9, 101], x[0, 0, 170], x[0, 5, 233] = 1e9, np.inf, np.nan, -1e20
    x[0, :, 260:] *= 1e-9
    for taps in (3, 5, 7, 11):
        cases.output("Conv", cases.input(x), cases.constant([40, 32, taps]))
    for got, wanted, weights in zip(cases.run().outputs, cases.reference(21), cases.weights.values(), strict=True):
        windows = np.lib.stride_tricks.sliding_window_view(np.abs(x[0]), weights.shape[2], axis=1)
        bound = np.einsum("cpt,oct->op", windows, np.abs(weights))
        finite = np.isfinite(wanted[0])
        np.testing.assert_array_equal(got[0][~finite], wanted[0][~finite])
        assert (np.abs(got[0][finite] - wanted[0][finite]) <= 2e-5 * bound[finite]).all()
