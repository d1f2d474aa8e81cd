"""ONNX's cases of a single node, in a form that is easy to vary."""

import functools
import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import onnx
from library import Session
from onnx import helper, numpy_helper
from onnx_cases import NEWEST_OPSET, node_cases

# Random, or refused.
LEFT_OUT = re.compile(r"training_dropout|image_decoder")


@dataclass(frozen=True)
class Case:
    name: str
    node: onnx.NodeProto
    opset: int
    inputs: dict
    outputs: list
    before: list = ()  # Nodes that make those of its inputs that are no tensors.

    @property
    def schema(self):
        return onnx.defs.get_schema(self.node.op_type, self.opset)

    def model(self, shape_of=lambda array: array.shape, constants=()):
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape_of(array))
            for name, array in self.inputs.items()
            if name not in constants
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in self.node.output if name]
        weights = [numpy_helper.from_array(self.inputs[name], name) for name in constants]
        graph = helper.make_graph([*self.before, self.node], self.name, ports, results, weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])

    def run(self, constants=(), **options):
        session = Session(self.model(constants=constants, **options))
        return session.run(*(array for name, array in self.inputs.items() if name not in constants))

    def is_valid(self):
        types = {port.name: port.type for port in self.model().graph.input}
        try:
            onnx.shape_inference.infer_node_outputs(self.schema, self.node, types)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            return False
        return True

    def converted(self, names, dtype):
        return replace(self, inputs=self.inputs | {name: convert(self.inputs[name], dtype) for name in names})


def convert(array, dtype):
    if dtype == array.dtype:
        return array
    wide = np.real(array).astype(np.float64)
    with np.errstate(all="ignore"):
        return (np.abs(wide) if "uint" in dtype.name else wide).astype(dtype)


def one_node_cases():
    """By operator."""
    cases = defaultdict(list)
    for case in node_cases():
        graph, node = case.model.graph, case.model.graph.node[0]
        has_only_tensors = all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output])
        if len(graph.node) == 1 and not node.domain and has_only_tensors and not LEFT_OUT.search(case.name):
            inputs, outputs = case.data_sets[0]
            named = {port.name: array for port, array in zip(graph.input, inputs, strict=True)}
            cases[node.op_type].append(Case(case.name, node, case.model.opset_import[0].version, named, outputs))
    return cases


def one_of_each_form(cases):
    forms = {(tuple(map(bool, c.node.input)), *(attribute.name for attribute in c.node.attribute)): c for c in cases}
    return list(forms.values())


@functools.cache
def versions_of(op):
    schemas = onnx.defs.get_all_schemas_with_history()
    return sorted(
        s.since_version for s in schemas if (s.domain, s.name) == ("", op) and s.since_version <= NEWEST_OPSET
    )
