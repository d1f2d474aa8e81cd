"""ONNX Runtime's fused activations."""

import math

import numpy as np
import pytest
from judged import assert_node_matches, normal


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("op_type", "has_bias", "attributes"),
    [
        ("Gelu", False, {}),
        ("BiasGelu", True, {}),
        ("FastGelu", False, {}),
        ("FastGelu", True, {}),
        ("QuickGelu", False, {}),
        ("QuickGelu", False, {"alpha": 1.0}),
        ("QuickGelu", False, {"alpha": -0.5}),
    ],
)
def test_gelus(op_type, has_bias, attributes, dtype):
    inputs = [3 * normal(2, 3, 19, dtype=dtype), normal(19, dtype=dtype)]
    assert_node_matches(op_type, inputs[: 1 + has_bias], constants=[1], **attributes)


def test_bias_split_gelu():
    x, bias = normal(2, 3, 10), normal(10)
    left, right = np.split(x + bias, 2, axis=-1)
    wanted = left * right * (1 + np.vectorize(math.erf)(right / math.sqrt(2))) / 2
    assert_node_matches("BiasSplitGelu", [x, bias], expected=[wanted.astype(np.float32)])
