"""Every operator of the table, against NumPy. The files in cases/ say what to expect."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from files import succeed
from harness import ROOT
from single_op import CASES, IMAGE, ROW, X, as_operand, check, const, described, entry, fed, try_run, whole

for file in sorted(Path(__file__).with_name("cases").glob("*.py")):
    runpy.run_path(str(file))


def each(cases):
    params = [pytest.param(*case, id=f"{case[0]}-{i}") for i, case in enumerate(cases)]
    return pytest.mark.parametrize(("op", "inputs", "outputs", "attrs"), params)


@each(CASES)
def test_operator(op, inputs, outputs, attrs):
    check(op, inputs, outputs, **attrs)


def test_every_operator_has_a_case_and_is_documented():
    table = (ROOT / "host/ops/ascend/prototypes.cpp").read_text()
    operators = set(re.findall(r'^ +\{"(\w+)",', table, re.MULTILINE))
    assert operators == {op for op, *_ in CASES}
    assert operators <= set(re.findall(r"\w+", (ROOT / "docs/single-op.md").read_text()))


def open_dims(operand):
    operand = as_operand(operand)
    rank = operand.array.ndim
    return described(operand.array, **operand.keys, shape=[-1] * rank, shape_range=[[0, -1]] * rank)


def open_rank(array):
    return described(array, shape=[-2])


# The first case of each operator that does arithmetic on the shape of its first input.
SIZED = """AdaptiveAvgPool2d BNInfer BroadcastTo Conv2DTransposeD DepthToSpace DynamicGRUV2 DynamicRNN FullyConnection
GroupNorm InstanceNorm MirrorPad OneHot PRelu ResizeBilinearV2 ResizeNearestNeighborV2 ReverseV2 RmsNorm SplitV
StridedSlice Unpack ZerosLike"""


@each([next(case for case in CASES if case[0] == op) for op in SIZED.split()])
def test_open_dimensions(op, inputs, outputs, attrs):
    check(op, [open_dims(inputs[0]), *inputs[1:]], [open_dims(y) for y in outputs], **attrs)


@pytest.mark.parametrize("opened", [open_dims, open_rank])
def test_shapes_that_only_the_run_tells(opened):
    a, b = whole(5, 7), whole(7, 3)
    check("MatMul", [opened(a.T), opened(b)], [opened(a @ b)], transpose_x1=True)
    check("ArgMaxV2", [opened(X), const(-1)], [opened(X.argmax(-1))])
    check("SplitD", [opened(X)], [opened(part) for part in np.split(X, 2, 2)], split_dim=2, num_split=2)
    check("Transpose", [opened(X), np.int64([1, 2, 0])], [opened(X.transpose(1, 2, 0))])
    check(
        "MaxPoolV3",
        [opened(IMAGE)],
        [opened(IMAGE.reshape(2, 4, 4, 2, 7).max(3))],
        ksize=[1, 1, 2, 1],
        strides=[1, 1, 2, 1],
    )
    lists = [const([1, 0, -1]), const([2, 0, 0]), const([1, 1, -2])]
    check(
        "StridedSlice", [opened(IMAGE), *lists], [opened(IMAGE[1, ..., -1:0:-2])], shrink_axis_mask=1, ellipsis_mask=2
    )
    check("ResizeNearestNeighborV2", [opened(IMAGE), const([2, 4])], [opened(IMAGE[:, ::2, ::2])])
    check("RmsNorm", [opened(np.sign(X) * 2), ROW], [opened(np.sign(X) * ROW)], epsilon=0.0)


def test_decompositions_need_no_folding():
    picks = np.int32([[2, 0], [1, 1]])
    check("GatherV2", [X, picks, np.int32(1)], [X[:, picks]], "--no-optimize")


@pytest.mark.parametrize(("op", "function"), [("Expm1", np.expm1), ("Log1p", np.log1p)])
def test_a_small_result_keeps_its_digits(op, function):
    x = np.float32([1e-20, -1e-9, 1e-5, -1e-3])
    (y,) = try_run([entry(op, [x], [x])], [x]).outputs
    np.testing.assert_allclose(y, function(x), rtol=8 * np.finfo(np.float32).eps)


@pytest.mark.parametrize("op", ["AscendDequant", "Cumprod", "DynamicRNN"])
def test_a_compiled_operator_gives_the_same(op, tmp_path):
    """The first two raise the opset of their bodies, and the last has a body of many steps."""
    _, inputs, outputs, attrs = [case for case in CASES if case[0] == op][1]
    document = [entry(op, inputs, outputs, **attrs) | {"name": "op"}]
    (tmp_path / "op.json").write_text(json.dumps(document))
    succeed("compile", "--singleop", tmp_path / "op.json", "--output", tmp_path)
    flags = []
    for i, array in enumerate(fed(inputs)):
        np.save(tmp_path / f"{i}.npy", array)
        flags += ["--input", f"{i}={tmp_path}/{i}.npy"]
    succeed("run", tmp_path / "op.mtm", *flags, "--output-dir", tmp_path)
    compiled = [np.load(file) for file in sorted(tmp_path.glob("output_*.npy"))]
    for got, wanted in zip(compiled, try_run(document, fed(inputs)).outputs, strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(("offset", "size"), [(3, 2), (5, -1), (-3, 2), (0, -2)])
def test_a_slice_outside_its_input_fails_the_run(offset, size):
    inputs = [ROW, np.int32([offset]), np.int32([size])]
    result = try_run([entry("Slice", inputs, [ROW[:2]])], inputs)
    assert result.status == 1
    assert "the slice must fit" in result.stderr
