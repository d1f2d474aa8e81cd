import itertools

import numpy as np
import pytest

TYPES = [np.float32, np.float16, np.uint8]


def tensor(cases, shape, dtype):
    return cases.input(cases.rng.integers(0, 256, shape).astype(dtype))


def in_both_formats(cases, shape, dtype):
    """A Transpose from channels-last is a view in NHWC."""
    rank = len(shape)
    channels_last = tensor(cases, [shape[0], *shape[2:], shape[1]], dtype)
    return tensor(cases, shape, dtype), cases.op("Transpose", channels_last, perm=[0, rank - 1, *range(1, rank - 1)])


def ints(cases, *values):
    return cases.constant(np.array(values, np.int64))


@pytest.mark.parametrize("dtype", TYPES)
def test_transposes_of_every_width(cases, dtype):
    for rows, columns in [*itertools.product([2, 3, 4, 5, 16, 21, 70], repeat=2), (3, 40000), (40000, 3), (300, 401)]:
        cases.output("Transpose", tensor(cases, [rows, columns], dtype))
    cases.output("Transpose", tensor(cases, [1030, 520], dtype))  # As float32, it is prefetched.
    for x, perm in itertools.product(in_both_formats(cases, [2, 17, 5, 18], dtype), itertools.permutations(range(4))):
        cases.output("Transpose", x, perm=list(perm))
    cases.check_against_other_stores()


@pytest.mark.parametrize("dtype", TYPES)
def test_pad(cases, dtype):
    value = cases.constant(np.array(7, dtype))
    all_pads = [[0] * 8, [0, 0, 1, 2, 0, 0, 3, 0], [1, 2, 0, 0, 0, 9, 0, 0], [0, 0, -1, 20, 0, -2, 1, -3]]
    for x in in_both_formats(cases, [2, 5, 4, 9], dtype):
        for mode, pads in itertools.product(["constant", "reflect", "edge", "wrap"], all_pads):
            cases.output("Pad", x, ints(cases, *pads), value, mode=mode)
        cases.output("Pad", x, cases.input(np.array([2, -2])), "", ints(cases, -1))
        cases.output("Pad", x, ints(cases, 0, 0, 0, -11, 0, 0, 0, 14))
    for x in in_both_formats(cases, [1, 6, 20000], dtype):
        cases.output("Pad", x, ints(cases, 0, 0, 9000, 0, 0, 5), mode="reflect")
    cases.check_against_other_stores()


@pytest.mark.parametrize("dtype", TYPES)
def test_slice(cases, dtype):
    ranges = [(0, 99, 1), (1, -1, 1), (1, 99, 2), (-1, -99, -1), (99, 0, -3), (2, 3, 1)]
    for x in in_both_formats(cases, [4, 19, 5, 18], dtype):
        for axis, (start, end, step) in itertools.product(range(4), ranges):
            cases.output("Slice", x, *(ints(cases, value) for value in (start, end, axis, step)))
        cases.output("Slice", x, cases.input(np.array([1, -7])), cases.input(np.array([3, 18])))
    for x in in_both_formats(cases, [1, 6, 30000], dtype):
        cases.output("Slice", x, *(ints(cases, value) for value in (-2, 5, 2, -1)))
    cases.check_against_other_stores()


@pytest.mark.parametrize("dtype", TYPES)
def test_concat_and_split(cases, dtype):
    for shape in ([3, 5, 4, 7], [3, 3, 100, 101]):
        plain, nhwc = in_both_formats(cases, shape, dtype)
        for axis, x in itertools.product(range(4), [plain, nhwc]):
            lengths = ints(cases, 1, 0, shape[axis] - 1)
            parts = [f"{x}_{axis}_{part}" for part in range(3)]
            cases.lines.append(f"{', '.join(parts)} = Split <axis = {axis}> ({x}, {lengths})")
            cases.output("Concat", parts[2], plain, parts[1], parts[0], axis=axis)
    cases.check_against_other_stores()


def test_concat_of_ranges_that_may_be_in_place(cases):
    for size in (5, 40_000):
        x = cases.input([1, 3, size])
        a, b, c = (cases.op(op, x) for op in ("Neg", "Abs", "Tanh"))
        inner = cases.op("Concat", a, x, b, a, cases.input([1, 0, size]), axis=1)
        cases.output("Add", cases.op("Concat", c, inner, axis=1), cases.scalar(1))
        cases.output("Relu", cases.op("Concat", cases.op("Exp", x), cases.op("Sin", x), axis=0))
        cases.output("Sub", b, c)
    cases.check()


@pytest.mark.parametrize("dtype", TYPES)
def test_gather(cases, dtype):
    for x, axis in itertools.product(in_both_formats(cases, [3, 5, 4, 7], dtype), range(4)):
        for indices in (np.array(-1), np.array([2, -3, 2, 0], np.int32), np.array([[0, 1], [-2, 2]])):
            cases.output("Gather", x, cases.input(indices), axis=axis)
    cases.output("Gather", tensor(cases, [5, 50, 100], dtype), cases.input(cases.rng.integers(-50, 50, 301)), axis=1)
    cases.check_against_other_stores()


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_out_of_range_is_an_error(cases, index):
    cases.output("Gather", cases.input([3, 4]), cases.input(np.array([0, index])))
    result = cases.run("--require", "aicore")
    assert result.status != 0
    assert f"index {index} is out of range" in result.stderr


@pytest.mark.parametrize("dtype", TYPES)
def test_repeats_and_pixel_shuffles(cases, dtype):
    for x in in_both_formats(cases, [2, 36, 6, 18], dtype):
        cases.output("Tile", x, ints(cases, 2, 1, 3, 2))
        for block in (1, 2, 3):
            cases.output("SpaceToDepth", x, blocksize=block)
            cases.output("DepthToSpace", x, blocksize=block, mode="DCR")
            cases.output("DepthToSpace", x, blocksize=block, mode="CRD")
    for x in in_both_formats(cases, [1, 5, 3, 1], dtype):
        for shape in ([1], [4, 1, 1, 70], [2, 1, 5, 3, 3000]):
            cases.output("Expand", x, ints(cases, *shape))
    cases.check_against_other_stores()


def permuted(cases, x, *steps):
    """A list is a shape, and a tuple a permutation."""
    for step in steps:
        is_shape = isinstance(step, list)
        x = cases.op("Reshape", x, ints(cases, *step)) if is_shape else cases.op("Transpose", x, perm=list(step))
    cases.outputs.append(x)


RUNS = [
    ([2, 40, 24], (0, 2, 1)),  # An image as tokens.
    ((0, 2, 3, 1), [2, -1, 8]),  # A detector's head.
    ([2, 2, 20, 4, 6], (0, 2, 1, 3, 4), [2, 40, 4, 6]),  # A shuffle of channels.
    ([2, 10, 2, 2, 4, 6], (0, 1, 4, 2, 5, 3), [2, 10, 8, 12]),  # And of pixels.
    ([2, 24, 40], (0, 2, 1), [2, 40, 4, 6]),
    ((0, 2, 1, 3), [8, 40, 6], (0, 2, 1), [2, 4, 6, 40]),
    ([3, 640], (1, 0), [2, 5, 64, 3]),  # No strides in NHWC give this.
]


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_runs_of_reshapes_and_transposes(cases, dtype):
    for x, steps in itertools.product(in_both_formats(cases, [2, 40, 4, 6], dtype), RUNS):
        permuted(cases, x, *steps)
    assert len(cases.groups()["Permutation"]) == 2 * sum(map(len, RUNS))
    cases.check_against_other_stores()


def test_a_run_that_no_strides_describe_runs_as_its_parts(cases):
    permuted(cases, cases.input([2, 3], dynamic=True), (1, 0), [2, 3], (1, 0))
    np.testing.assert_array_equal(cases.run().outputs[0], cases.inputs["x0"].T.reshape(2, 3).T)


def test_expanding_to_a_shape_that_does_not_broadcast_is_an_error(cases):
    cases.output("Expand", cases.input([3, 4], dynamic=True), cases.input(np.array([6, 4])))
    result = cases.run()
    assert result.status != 0
    assert "do not broadcast" in result.stderr
