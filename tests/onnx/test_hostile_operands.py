"""Gives every operator zero, negative, huge and empty attributes and operands, through to the kernels.

Each such node may be refused or may run. It must not end the process, hang, or answer differently on the two stores.
"""

import os
import random
import resource
import signal
import traceback
from dataclasses import replace

import numpy as np
import onnx
import onnx.parser
import pytest
from library import MortiseError, Session
from one_node import Case, one_node_cases, versions_of
from onnx import AttributeProto, helper

MATRIX, INDEX = np.arange(6, dtype=np.float32).reshape(2, 3), np.array(1)
# The operators that ONNX has no case of a single node for. An input named s is a sequence, of the rows of x.
OTHER_CASES = {
    "y = Bernoulli(x)": {},
    "y = ConcatFromSequence<axis = 0>(s)": {},
    "y = MaxRoiPool<pooled_shape = [2, 2]>(x, boxes)": {
        "x": MATRIX[None, None],
        "boxes": np.float32([[0, 0, 0, 2, 1]]),
    },
    "y = Multinomial(x)": {},
    "y = Optional(x)": {},
    "y = RandomNormal<shape = [2]>()": {},
    "y = RandomNormalLike(x)": {},
    "y = RandomUniform<shape = [2]>()": {},
    "y = RandomUniformLike(x)": {},
    "y = SequenceAt(s, i)": {"i": INDEX},
    "y = SequenceConstruct(x, x)": {},
    "y = SequenceEmpty()": {},
    "y = SequenceErase(s, i)": {"i": INDEX},
    "y = SequenceInsert(s, x, i)": {"i": INDEX},
    "y = SequenceLength(s)": {},
    "y = SequenceMap<body = b (float[] row) => (float[] z) { z = Neg(row) }>(s)": {},
    "y = SplitToSequence(x, i)": {"i": INDEX},
    "y = SplitToSequence(x, sizes)": {"sizes": np.array([1, 1])},
}
CASES = one_node_cases()
for text, inputs in OTHER_CASES.items():
    node = onnx.parser.parse_node(text)
    before = [onnx.parser.parse_node("s = SplitToSequence(x)")] * ("s" in node.input)
    CASES[node.op_type].append(Case(text, node, 22, {"x": MATRIX} | inputs, [], before))
# It may rightly run for ever.
del CASES["Loop"]
TRIALS = int(os.environ.get("MORTISE_HOSTILE_TRIALS", 60))
SEED = os.environ.get("MORTISE_HOSTILE_SEED", "0")
# A huge size must be past the limit on a tensor, or it would be a valid request for all the machine's memory.
INTEGERS = [0, 0, 1, 2, -1, -2, -5, 7, 65, 2**40, -(2**40), 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.3, 1e-30, 1e30, -1e30, np.inf, np.nan]


def hostile_list(rng, values, pool):
    values = list(values) or [1]
    match rng.randrange(6):
        case 0:
            return []
        case 1:
            return values[:-1]
        case 2:
            return [*values, rng.choice(values)]
        case 3:
            return [rng.choice(pool)] * len(values)
    values[rng.randrange(len(values))] = rng.choice(pool)
    return values


def with_hostile_attribute(rng, case):
    """Also one that the case leaves out."""
    if not case.schema.attributes:
        return case
    name, formal = rng.choice(sorted(case.schema.attributes.items()))
    node = onnx.NodeProto.FromString(case.node.SerializeToString())
    given = next((each for each in node.attribute if each.name == name), None) or node.attribute.add(name=name)
    given.type = int(formal.type)
    match given.type:
        case AttributeProto.INT:
            given.i = rng.choice(INTEGERS)
        case AttributeProto.FLOAT:
            given.f = rng.choice(FLOATS)
        case AttributeProto.STRING:
            given.s = rng.choice([b"", b"?", given.s[:-1], given.s[1:], given.s * 2])
        case AttributeProto.INTS:
            given.ints[:] = hostile_list(rng, given.ints or [1, 1], INTEGERS)
        case AttributeProto.FLOATS:
            given.floats[:] = hostile_list(rng, given.floats, FLOATS)
        case AttributeProto.STRINGS:
            given.strings[:] = hostile_list(rng, given.strings or [b""], [b""])
        case AttributeProto.TENSOR:
            given.t.CopyFrom(helper.make_tensor(name, onnx.TensorProto.FLOAT, [0], []))
        case _:
            return case
    return replace(case, node=node)


def with_hostile_values(rng, case):
    name, array = rng.choice(sorted(case.inputs.items()))
    if array.dtype.kind not in "iuf" or array.size == 0:
        return case
    changed = array.copy()
    with np.errstate(all="ignore"):
        number = np.array(rng.choice(FLOATS if array.dtype.kind == "f" else INTEGERS)).astype(array.dtype)
    changed.flat[rng.choice([slice(None), rng.randrange(array.size)])] = number
    return replace(case, inputs=case.inputs | {name: changed})


def with_hostile_shape(rng, case):
    name, array = rng.choice(sorted(case.inputs.items()))
    shape = rng.choice([hostile_list(rng, array.shape, [0, 0, 1, 2, 3]), [], [0], [1, *array.shape]])
    source = array if array.size else np.full(1, "" if array.dtype == object else 0, array.dtype)
    return replace(case, inputs=case.inputs | {name: np.resize(source, shape)})


def with_operand_left_out(rng, case):
    node = onnx.NodeProto.FromString(case.node.SerializeToString())
    operands = rng.choice([node.input or node.output, node.output])
    operands[rng.randrange(len(operands))] = ""
    return replace(case, node=node)


def at_version(case, opset):
    """Earlier versions lack some attributes and operands, and take some of the inputs as attributes."""
    schema = onnx.defs.get_schema(case.node.op_type, opset)
    node = helper.make_node(schema.name, case.node.input[: schema.max_input], case.node.output[: schema.max_output])
    node.attribute.extend(each for each in case.node.attribute if each.name in schema.attributes)
    for formal, name in zip(case.schema.inputs, case.node.input, strict=False):
        attribute = schema.attributes.get(formal.name.lower())
        if attribute and name in case.inputs and case.inputs[name].size and case.inputs[name].dtype.kind in "if":
            numbers = case.inputs[name].ravel().tolist()
            is_list = attribute.type in (attribute.type.INTS, attribute.type.FLOATS)
            node.attribute.append(helper.make_attribute(attribute.name, numbers if is_list else numbers[0]))
    return replace(case, node=node, opset=opset)


def trials(op):
    """Each is a case, the inputs that are constants, and what the model declares of the others' shapes."""
    rng = random.Random(op + SEED)
    forms = CASES[op]
    for _ in range(TRIALS):
        case = rng.choice(forms)
        if rng.random() < 0.5:
            case = at_version(case, rng.choice(versions_of(op)))
        on_inputs = [with_hostile_values, with_hostile_shape] * 3 + [with_operand_left_out] if case.inputs else []
        for change in rng.choices([with_hostile_attribute] * 3 + on_inputs, k=rng.choice([1, 1, 2, 3])):
            case = change(rng, case)
        constants = [name for name in case.inputs if rng.random() < 0.5]
        yield case, constants, rng.choice([lambda a: a.shape, lambda a: [None] * a.ndim, lambda a: None])


def output_types(case, constants, shape_of, exclude):
    try:
        session = Session(case.model(shape_of, constants), exclude)
        outputs = session.run(*(array for name, array in case.inputs.items() if name not in constants))
    except MortiseError:
        return None
    return [(y.dtype, y.shape) if isinstance(y, np.ndarray) else None for y in outputs]


def try_in_this_process(op, report):
    for case, constants, shape_of in trials(op):
        inputs = {name: (a.shape, a.ravel()[:6].tolist()) for name, a in case.inputs.items()}
        report.write_text(f"opset {case.opset}, constants {constants}: {onnx.printer.to_text(case.node)} on {inputs}")
        signal.alarm(30)
        fast, plain = (output_types(case, constants, shape_of, exclude) for exclude in ([], ["aicore"]))
        if fast and plain and fast != plain:
            os._exit(1)


def test_every_operator_is_tried():
    schemas = onnx.defs.get_all_schemas_with_history()
    standard = {schema.name for schema in schemas if not schema.domain and versions_of(schema.name)}
    assert standard - CASES.keys() == {"ImageDecoder", "Loop"}


@pytest.mark.parametrize("op", sorted(CASES))
def test_no_operand_ends_the_process(op, tmp_path):
    report = tmp_path / "last trial"
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            try_in_this_process(op, report)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0, report.read_text()
