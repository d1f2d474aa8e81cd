"""The ONNX project's own backend cases."""

import numpy as np
import pytest
from library import UNSUPPORTED, MortiseError, Session
from onnx_cases import REFUSED, node_cases, simple_cases

CASES = [*node_cases(), *simple_cases()]


def assert_same(got, want, rtol, atol):
    if want is None:
        assert got is None
    elif isinstance(want, list):
        for got_item, want_item in zip(got, want, strict=True):
            assert_same(got_item, want_item, rtol, atol)
    else:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if "float" in want.dtype.name:
            # As ONNX's own runner does, for a type with 8 bits of precision.
            rtol = max(rtol, 2**-6) if want.dtype.name == "bfloat16" else rtol
            np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), rtol, atol)
        else:
            np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("exclude", [[], ["aicore"]], ids=["all stores", "without aicore"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, exclude):
    if REFUSED.match(case.name):
        with pytest.raises(MortiseError) as refusal:
            Session(case.model, exclude)
        assert refusal.value.code == UNSUPPORTED
        return
    session = Session(case.model, exclude)
    for inputs, outputs in case.data_sets:
        for got, want in zip(session.run(*inputs), outputs, strict=True):
            assert_same(got, want, case.rtol, case.atol)


def test_the_package_still_ships_its_cases():
    assert len(CASES) > 2150
