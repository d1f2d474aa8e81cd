"""ONNX's one-node cases each try one opset, one type and fixed shapes. These try them with every other."""

import functools
import re
from dataclasses import replace

import numpy as np
import pytest
from library import UNSUPPORTED, MortiseError
from one_node import convert, one_node_cases, one_of_each_form, versions_of
from onnx import TensorProto, helper

OLDEST_OPSET = 7
CASES = one_node_cases()


def assert_close(case, got, want, variant):
    """To ONNX's own 1e-3, or to a few roundings of a narrow float, as a fraction of the largest element."""
    for found, wanted in zip(got, want, strict=True):
        message = f"{case.name}, {variant}"
        assert found.shape == wanted.shape, message
        wanted = convert(wanted, found.dtype)
        if "float" not in found.dtype.name:
            np.testing.assert_array_equal(found, wanted, message)
            continue
        is_narrow = any("float16" in array.dtype.name for array in [found, *want, *case.inputs.values()])
        found, wanted = found.astype(np.float64), wanted.astype(np.float64)
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-4)
        np.testing.assert_allclose(found, wanted, 0, (2**-6 if is_narrow else 1e-3) * scale, err_msg=message)


# A node that is valid before these opsets means something else there. tests/aicpu/test_opsets.py has those meanings.
REDEFINED = {"GridSample": 20, "Hardmax": 13, "LogSoftmax": 13, "Loop": 11, "OneHot": 11, "Softmax": 13}


def scatters_a_mean(case):
    return case.node.op_type.startswith("Scatter") and any(each.s == b"mean" for each in case.node.attribute)


def means_the_same(case, opset):
    """Opset 29 changed the Hamming window's coefficients, and added a reduction whose name the checker ignores."""
    changed = case.node.op_type == "HammingWindow" or scatters_a_mean(case)
    return not changed or (opset < 29) == (case.opset < 29)


@functools.cache
def opsets_of(op):
    """One opset for each version of the operator."""
    return sorted({max(version, REDEFINED.get(op, OLDEST_OPSET)) for version in versions_of(op)})


@pytest.mark.parametrize("op", CASES)
def test_every_version(op):
    variants = [
        replace(case, opset=opset) for case in CASES[op] for opset in opsets_of(op) if means_the_same(case, opset)
    ]
    valid = [case for case in variants if case.is_valid()]
    assert valid
    for case in valid:
        assert_close(case, case.run(), case.outputs, f"opset {case.opset}")


@pytest.mark.parametrize("op", CASES)
def test_shapes_that_are_open_until_the_run(op):
    for case in CASES[op]:
        assert_close(case, case.run(shape_of=lambda array: [None] * array.ndim), case.outputs, "open sizes")
        assert_close(case, case.run(shape_of=lambda array: None), case.outputs, "open ranks")


@pytest.mark.parametrize("op", CASES)
def test_inputs_that_are_constants(op):
    for case in CASES[op]:
        assert_close(case, case.run(list(case.inputs)), case.outputs, "all constant")
        assert_close(case, case.run(list(case.inputs)[1:]), case.outputs, "all but the first constant")


# Their results depend on the type: by its bits, its range, or how it rounds. Only the shapes can be compared.
DEPENDS_ON_TYPE = re.compile(r"Bit|Cast|Div|(De)?[qQ]uantize|QLinear|Resize|Reduce(LogSum|Max|Min)")
# docs/onnx.md lists what is refused: arithmetic on complex numbers, and Attention with mixed types.
MAY_BE_REFUSED = re.compile(r"(Col2Im|GridSample|Resize|Scatter\w+) \w+=complex|Attention ")


def type_variants(case):
    """The inputs that share a type parameter, with each numeric type that it allows."""
    formal = case.schema.inputs
    for constraint in case.schema.type_constraints:
        parameter = constraint.type_param_str
        names = {
            x for i, x in enumerate(case.node.input) if x and formal[min(i, len(formal) - 1)].type_str == parameter
        }
        if not names or any(case.inputs[name].dtype == object for name in names):
            continue
        for allowed in constraint.allowed_type_strs:
            if match := re.fullmatch(r"tensor\((?!string)(\w+)\)", allowed):
                yield parameter, names, helper.tensor_dtype_to_np_dtype(getattr(TensorProto, match[1].upper()))


# The type of Unpack's words decides how many there must be, and ONNX's cases have both.
@pytest.mark.parametrize("op", sorted(CASES.keys() - {"If", "Loop", "Scan", "Unpack"}))
def test_every_type(op):
    """Against the same numbers in the type that the case has, which ONNX's own outputs vouch for."""
    for case in one_of_each_form(CASES[op]):
        for parameter, names, dtype in type_variants(case):
            label = f"{op} {parameter}={dtype}"
            retyped = case.converted(names, dtype)
            if not retyped.is_valid() or (scatters_a_mean(case) and dtype.kind == "b"):
                continue
            try:
                want = retyped.converted(names, case.inputs[min(names)].dtype).run()
            except MortiseError:
                continue  # The type cannot hold these inputs: a divisor became 0, say.
            try:
                got = retyped.run()
            except MortiseError as error:
                if error.code != UNSUPPORTED or not MAY_BE_REFUSED.match(label):
                    raise
                continue
            has_bool_mask = op == "Attention" and bool in (dtype, case.inputs[min(names)].dtype)
            if DEPENDS_ON_TYPE.match(op) or scatters_a_mean(case) or has_bool_mask:
                assert [array.shape for array in got] == [array.shape for array in want], label
            else:
                assert_close(retyped, got, want, label)
