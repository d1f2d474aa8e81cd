"""One task of the reference stores serves all of a decoder's steps. check-plugin tries each operator alone."""

import numpy as np
import pytest
from decoder import decode

# A causal mask as exporters spell it, with the cache's length passing through shapes, views and comparisons.
MASKED_ATTENTION = """
    zero = Constant <value_int = 0> () one = Constant <value_int = 1> () first = Constant <value_ints = [0]> ()
    shape = Shape(present) length = Gather(shape, zero) positions = Range(zero, length, one)
    odd = BitwiseAnd(positions, one) is_odd = Equal(odd, one) mask = Unsqueeze(is_odd, first)
    keys = Transpose(present) scores = MatMul(x, keys) negated = Neg(scores) kept = Where(mask, negated, scores)
    running = CumSum(kept, one) y = MatMul(running, present)"""


@pytest.mark.parametrize("options", [{}, {"exclude": ["aicore", "host_cpu"]}, {"isolate": ["aicpu", "host_cpu"]}])
def test_a_decoder_is_planned_once(options):
    steps = decode(MASKED_ATTENTION, 40, **{"exclude": ["aicore"]} | options)
    for step in steps:
        scores = step.cache @ step.cache[-1] * (-1) ** np.arange(len(step.cache))
        assert step.y == [(np.cumsum(scores) @ step.cache).tolist()]
    assert steps[-1].plans_made == steps[3].plans_made
