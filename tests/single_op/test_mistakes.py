"""Entries and inputs that would give wrong numbers if they were let through."""

import json

import numpy as np
import pytest
from files import succeed
from harness import mortise_json
from single_op import described, entry, reals, try_run

X = reals(4, 5)


@pytest.mark.parametrize(
    ("op", "inputs", "words"),
    [
        ("ArgMaxV2", [X, np.int32(9)], "the axis"),
        ("ArgMaxV2", [X, np.int32(-3)], "the axis"),
        ("ConcatV2", [X, X, np.int32(2)], "the axis"),
        ("GatherV2", [X, np.int32([0]), np.int32(9)], "the axis"),
        ("Transpose", [X, np.int32([0, 2])], "perm"),
        ("Transpose", [X, np.int32([1, 1])], "each axis once"),
    ],
)
def test_an_axis_that_arrives_as_data_is_checked(op, inputs, words):
    result = try_run([entry(op, inputs, [described(X, shape=[-2])])], inputs)
    assert result.status in (1, 2)
    assert words in result.stderr


def test_a_misspelt_attribute_is_a_warning():
    x = reals(4, 4)
    warning = try_run([entry("MatMul", [x, x], [x], transpose_x=True)], [x, x]).stderr
    assert "'transpose_x' has no effect" in warning
    assert "'transpose_x1'" in warning


@pytest.mark.parametrize("declared", [{"shape": [-1], "shape_range": [[1, 3]]}, {"shape": [3]}])
def test_an_outputs_size_is_never_too_small(declared, tmp_path):
    x = reals(3)
    relu = entry("Relu", [described(x, shape=[-1], shape_range=[[1, 10]])], [described(x, **declared)])
    (tmp_path / "op.json").write_text(json.dumps([relu]))
    assert mortise_json("inspect", tmp_path / "op.json")["outputs"][0]["size"] == 40


def described_output(document, folder):
    (folder / "op.json").write_text(json.dumps([document | {"name": "op"}]))
    succeed("compile", "--singleop", folder / "op.json", "--output", folder)
    return mortise_json("inspect", folder / "op.mtm")["outputs"][0]


@pytest.mark.parametrize(
    ("declared", "stated"), [([1, 20], [1, 20]), ([4, 20], [2, 10]), ([1, 5], [2, 10]), ([0, -1], [2, 10])]
)
def test_a_declared_range_stays_only_if_it_holds(declared, stated, tmp_path):
    x, y = (described(reals(3), shape=[-1], shape_range=[bounds]) for bounds in ([2, 10], declared))
    assert described_output(entry("Relu", [x], [y]), tmp_path)["shape_range"] == [stated]


def test_a_declared_size_that_data_can_pass_is_no_bound(tmp_path):
    assert described_output(entry("Tile", [X, np.int32([1, 1])], [X]), tmp_path)["size"] == -1
    found = described(np.int64(0), shape=[-1, 2], shape_range=[[0, 3]])
    assert described_output(entry("Where", [X], [found]), tmp_path)["size"] == -1


def test_a_slice_by_data_is_no_larger_than_its_input(tmp_path):
    output = described_output(entry("Slice", [X, np.int32([0, 0]), np.int32([1, 1])], [X[:1]]), tmp_path)
    assert (output["shape_range"], output["size"]) == ([[0, 4], [0, 5]], X.nbytes)


@pytest.mark.parametrize(("high", "origin_range"), [(8, [1, 8]), (4, [0, -1])])
def test_the_range_of_an_outputs_origin_holds_too(high, origin_range, tmp_path):
    keys = {"format": "NC1HWC0", "shape": [-1, 2, 3, 3, 16], "origin_format": "NCHW", "origin_shape": [-1, 19, 3, 3]}
    x, y = (described(X, shape_range=[[1, most]], **keys) for most in (8, high))
    output = described_output(entry("Relu", [x], [y]), tmp_path)
    assert (output["shape_range"][0], output["origin_shape_range"][0]) == ([1, 8], origin_range)
