"""Instance, group and spelled-out norms, and reductions over any axes, in both formats."""

import itertools
import json

import numpy as np
import onnx
import pytest
from harness import mortise

REDUCTIONS = ["ReduceL1", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum", "ReduceSumSquare"]


def integers(cases, *values):
    return cases.constant(np.array(values, np.int64))


def test_reductions_over_every_set_of_axes(cases):
    sources = [cases.input([2, 19, 3, 11]), cases.nhwc([2, 19, 3, 11])]
    subsets = [axes for count in range(1, 5) for axes in itertools.combinations(range(-2, 2), count)]
    others = itertools.cycle(REDUCTIONS)
    for axes, x, keep in itertools.product(subsets, sources, (0, 1)):
        for op in ("ReduceMean", next(others)):
            cases.output(op, x, integers(cases, *axes), keepdims=keep)
    for op in REDUCTIONS:
        cases.output(op, cases.nhwc([1, 1100, 9, 9]), integers(cases, 2, 3))
        cases.output(op, sources[1], noop_with_empty_axes=1)
        cases.output(op, cases.input([]))
        for axis, shape in enumerate(([0, 3], [3, 0])):
            cases.output(op, cases.input(shape), integers(cases, axis))
    cases.output("GlobalMaxPool", sources[1])
    cases.output("ReduceLogSum", cases.op("Abs", sources[0]), integers(cases, 1))
    cases.check_against_other_stores()


def test_reductions_of_nan_and_infinity(cases):
    x = cases.array([21, 37])
    x[0, 0], x[5, 36], x[20, 17], x[7, 3], x[7, 4] = np.nan, np.nan, np.inf, -np.inf, np.inf
    for op, axis in itertools.product(REDUCTIONS, (0, 1)):
        cases.output(op, cases.input(x), integers(cases, axis))
    cases.check_against_other_stores()


@pytest.mark.parametrize("opset", [18, 21])
def test_whole_norms(cases, opset):
    for shape, source in itertools.product(([2, 6, 5], [1, 24, 9, 7], [2, 66, 40, 30]), (cases.input, cases.nhwc)):
        channels = shape[1]
        cases.output("InstanceNormalization", source(shape), cases.input([channels]), cases.constant([channels]))
        size = [3 if opset == 18 else channels]
        norm = cases.op("GroupNormalization", source(shape), cases.constant(size), cases.input(size), num_groups=3)
        cases.output("Add", cases.op("Relu", norm), source(shape))
    cases.check_against_other_stores(opset)


def test_norms_of_hard_inputs(cases):
    x = cases.array([1, 6, 50])
    x[0, 0] += 1e6
    x[0, 1] = 0.1
    x[0, 2] *= 1e30
    x[0, 3, 0] = 1e4
    x[0, 4, 0] = np.inf
    x[0, 5, 9] = np.nan
    for source in (cases.input(x), cases.op("MaxPool", cases.input(x), kernel_shape=[1])):
        cases.output("InstanceNormalization", source, cases.constant([6]), cases.constant([6]))
    cases.check_against_other_stores()


def test_pytorchs_group_norm(cases):
    for source, last in itertools.product((cases.input, cases.nhwc), ([2, 12, 5, 7], [2, 12, 35])):
        grouped = cases.op("Reshape", source([2, 12, 5, 7]), integers(cases, 0, 4, -1))
        norm = cases.op("InstanceNormalization", grouped, cases.constant([4]), cases.constant([4]))
        y = cases.op("Reshape", norm, integers(cases, *last))
        per_channel = [12] + [1] * (len(last) - 2)
        y = cases.op("Add", cases.op("Mul", y, cases.constant(per_channel)), cases.constant(per_channel))
        cases.output("Mul", y, cases.op("Sigmoid", y))
    cases.check_against_other_stores()
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedGroupNorm": 7 * 4}


@pytest.mark.parametrize("channels", [12, 6])
def test_a_group_norm_of_unknown_shape(cases, channels):
    """Four instances are not groups of six channels, which shows only when the group is planned."""
    x = cases.input([2, channels, 4, 3], dynamic=True)
    grouped = cases.op("Reshape", x, integers(cases, 0, 4, -1))
    norm = cases.op("InstanceNormalization", grouped, cases.constant([4]), cases.constant([4]))
    cases.output("Relu", cases.op("Reshape", norm, cases.op("Shape", x)))
    assert "FusedGroupNorm" in cases.groups()
    result = cases.run()
    assert result.status == 0, result.stderr
    np.testing.assert_allclose(result.outputs[0], cases.run("--exclude", "aicore").outputs[0], atol=1e-5)


def test_spelled_out_norms(cases):
    shape = [2, 19, 6, 11]
    for axes, source, centred in itertools.product(([1], [2, 3], [-1], [0, 2]), (cases.input, cases.nhwc), (0, 1)):
        x, listed = source(shape), integers(cases, *axes)
        if centred:
            x = cases.op("Sub", x, cases.op("ReduceMean", x, listed))
        square = cases.op("Mul", x, x) if len(axes) == 1 else cases.op("Pow", x, cases.scalar(2))
        deviation = cases.op("Sqrt", cases.op("Add", cases.op("ReduceMean", square, listed), cases.scalar(1e-5)))
        y = cases.op("Div", x, deviation) if centred else cases.op("Mul", x, cases.op("Reciprocal", deviation))
        cases.output("Add", cases.op("Mul", cases.input([2, 19, 1, 1]), y), cases.input([19, 1, 1]))
    cases.check()
    assert list(cases.groups()) == ["FusedNorm"]


def test_rms_normalization(cases):
    cases.output("RMSNormalization", cases.input([3, 5, 70]), cases.constant([70]))
    cases.output("RMSNormalization", cases.input([300, 5, 67]), cases.input([5, 67]), axis=1, epsilon=0.5)
    expected = cases.reference(23)
    # The sum of these squares overflows, but their mean does not.
    scale = cases.array([64])
    cases.output("RMSNormalization", cases.input(np.full([64], 1e19, np.float32)), cases.constant(scale))
    cases.check(opset=23, expected=[*expected, scale])
    assert not cases.groups(23)


def test_rms_normalization_with_a_broadcast_scale_runs_as_its_parts(cases):
    cases.output("RMSNormalization", cases.input([3, 5, 70]), cases.constant([70]), axis=1)
    cases.check_against_other_stores(23)
    assert list(cases.groups(23)) == ["FusedNorm"]


def test_rms_normalization_of_a_residual_sum(cases):
    expected = []
    for skip_shape, has_bias in itertools.product(([40, 30, 67], [30, 67], [40, 1, 1]), (False, True)):
        arrays = [cases.array(shape) for shape in ([40, 30, 67], skip_shape, [67], [67])[: 3 + has_bias]]
        y = cases.op("com.microsoft.SkipSimplifiedLayerNormalization", *map(cases.input, arrays), epsilon=0.25)
        total = sum(array.astype(np.float64) for array in arrays[:2] + arrays[3:])
        cases.outputs.append(y)
        expected.append(total / np.sqrt((total**2).mean(-1, keepdims=True) + 0.25) * arrays[2])
        if has_bias:
            cases.lines[-1] = cases.lines[-1].replace(f"{y} =", f"{y}, , , {y}_sum =")
            cases.calls[f"{y}_sum"] = cases.calls[y]
            cases.outputs.append(f"{y}_sum")
            expected.append(total)
    cases.check(expected=expected)
    assert not cases.groups()


def test_softmax_and_layer_norm_over_channels(cases):
    for source, (there, back) in itertools.product(
        (cases.input, cases.nhwc), (([0, 2, 1], [0, 2, 1]), ([0, 2, 3, 1], [0, 3, 1, 2]))
    ):
        shape = [2, 19, 5, 7][: len(there)]
        cases.output("Softmax", source(shape), axis=1)
        last = cases.op("Transpose", source(shape), perm=there)
        cases.output("Transpose", cases.op("LayerNormalization", last, cases.input([19]), cases.input([19])), perm=back)
    cases.check()
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"ChannelLayerNorm": 3 * 4}


def test_compare_has_a_reference_for_a_function_within_a_function(cases, tmp_path):
    x = cases.input([2, 3, 8])
    cases.output("com.microsoft.SkipSimplifiedLayerNormalization", x, x, cases.constant([8]))
    onnx.save(cases.model(), tmp_path / "model.onnx")
    done = mortise("compare", "model.onnx", "--store", "aicore", "--json", cwd=tmp_path)
    assert [node["verdict"] for node in json.loads(done.stdout)["nodes"]] == ["passed"]


def test_local_response_normalization(cases):
    shapes = itertools.cycle(
        [[2, 19, 3, 11], [1, 3, 40], [1, 64, 25, 25], [2, 1, 5, 5], [3, 37, 1, 1], [1, 0, 4], [2, 5, 2]]
    )
    for source, size, beta in itertools.product((cases.input, cases.nhwc), (1, 2, 5, 6, 2**40), (0.75, 0.5, -1.25)):
        cases.output("LRN", source(next(shapes)), size=size, alpha=0.7 * size, beta=beta, bias=2.0)
    cases.output("LRN", cases.input([5, 21], dynamic=True), size=3)
    cases.check_against_other_stores()
