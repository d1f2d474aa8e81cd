"""Tensors of up to 64 axes, which is the host's limit. A list of 33 axes is too large to be saved with a task."""

import numpy as np
import pytest
from harness import parse_model, run


def ints(*values):
    return np.array(values, np.int64)


def cases_of(rank):
    """By operator: its attributes, its inputs, and the result. The first and the last axis of x have sizes 2 and 3."""
    ones = [1] * (rank - 2)
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)

    def spread(array):
        return array.reshape(array.shape[0], *ones, array.shape[1])

    def per_axis(first, middle, last):
        return ints(first, *[middle] * (rank - 2), last)

    x = spread(matrix)
    every, inner = ints(*range(rank)), ints(*range(1, rank - 1))
    pads = np.concatenate([per_axis(1, 0, 0), per_axis(0, 0, 2)])
    bounds = [per_axis(1, 0, 2), per_axis(2, 1, -4), every, per_axis(1, 1, -2)]
    image = matrix.reshape(1, 2, *ones[1:], 3)
    window = f"kernel_shape = {[*ones[1:], 2]}, pads = {[0] * (2 * rank - 5) + [1]}"
    return {
        "Add": ("", [x, matrix[0]], spread(matrix + matrix[0])),
        "Concat": ("axis = -1", [x, x], spread(np.hstack([matrix, matrix]))),
        "Einsum": ('equation = "...i->..."', [x], matrix.sum(1).reshape(2, *ones)),
        "Expand": ("", [x[:1], per_axis(2, 1, 3)], spread(matrix[[0, 0]])),
        "Gather": ("axis = -1", [x, ints(2, 0)], spread(matrix[:, [2, 0]])),
        "MatMul": ("", [x, matrix.T], spread(matrix @ matrix.T)),
        "MaxPool": (window, [image], matrix[:, [1, 2, 2]].reshape(image.shape)),
        "Pad": ("", [x, pads], spread(np.pad(matrix, [(1, 0), (0, 2)]))),
        "ReduceMean": ("", [x, every], spread(matrix.mean(keepdims=True))),
        "ReduceSum": ("keepdims = 0", [x, every[1:]], matrix.sum(1)),
        "Reshape": ("", [x, per_axis(3, 1, -1)], spread(matrix.reshape(3, 2))),
        "Slice": ("", [x, *bounds], spread(matrix[1:, ::-2])),
        "Squeeze": ("", [x, inner], matrix),
        "Tile": ("", [x, per_axis(2, 1, 2)], spread(np.tile(matrix, (2, 2)))),
        "Transpose": ("", [x], spread(matrix.T)),
        "Unsqueeze": ("", [matrix, inner], x),
    }


@pytest.mark.parametrize("stores", [(), ("--exclude", "aicore", "--exclude", "host_cpu")], ids=["all", "aicpu"])
@pytest.mark.parametrize("constants", [True, False], ids=["constants", "inputs"])
@pytest.mark.parametrize("rank", [33, 64])
@pytest.mark.parametrize("op", cases_of(33))
def test_an_operator(op, rank, constants, stores):
    attributes, arrays, expected = cases_of(rank)[op]
    operands = {f"x{i}": array for i, array in enumerate(arrays)}
    weights = dict(list(operands.items())[1:]) if constants else {}
    feeds = {name: array for name, array in operands.items() if name not in weights}
    ports = [f"{'int64' if a.dtype == np.int64 else 'float'}{list(a.shape)} {name}" for name, a in feeds.items()]
    call = f"{op} {f'<{attributes}>' if attributes else ''} ({', '.join(operands)})"
    (y,) = run(parse_model(f"model ({', '.join(ports)}) => (y) {{ y = {call} }}", weights=weights), feeds, *stores)
    assert y.shape == expected.shape
    np.testing.assert_array_equal(y.ravel(), expected.ravel())
