"""Our schemas of ONNX Runtime's operators, against those that its wheel reports.

Its operators gain inputs and attributes while they stay at version 1, so a new release may need new refusals.
"""

import json
import subprocess

from harness import BUILD
from onnx import AttributeProto, helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema


def default_of(serialized):
    attribute = AttributeProto.FromString(bytes(serialized))
    return helper.get_attribute_value(attribute) if attribute.name else None


def facts_of(inputs, outputs, attributes):
    facts = {f"input {i}": tuple(port) for i, port in enumerate(inputs)}
    facts |= {f"output {i}": tuple(port) for i, port in enumerate(outputs)}
    return facts | {
        name: (kind, required, default_of(default)) for name, (kind, required, default) in attributes.items()
    }


def their_facts(schema):
    inputs, outputs = ([(port.name, int(port.option)) for port in side] for side in (schema.inputs, schema.outputs))
    attributes = {
        name: (int(each.type), each.required, each._default_value) for name, each in schema.attributes.items()
    }
    return facts_of(inputs, outputs, attributes)


def test_every_schema_that_we_define():
    theirs = {(each.domain, each.name): each for each in get_all_operator_schema() if each.since_version == 1}
    printed = subprocess.check_output([BUILD / "tests/peers/print_schemas"], input=json.dumps(list(theirs)), text=True)
    ours = {(each["domain"], each["name"]): each for each in json.loads(printed)}
    assert ours.keys() >= {("com.microsoft", "Gelu"), ("", "ImageScaler"), ("", "LayerNormalization")}

    differences = []
    for key, schema in sorted(ours.items()):
        found, wanted = facts_of(schema["inputs"], schema["outputs"], schema["attributes"]), their_facts(theirs[key])
        differences += [
            f"{schema['name']}, {fact}: {found.get(fact)}; wanted {wanted.get(fact)}"
            for fact in found | wanted
            if found.get(fact) != wanted.get(fact)
        ]
    assert not differences, "\n".join(differences)
