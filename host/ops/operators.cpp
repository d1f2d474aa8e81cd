// Schemas, defaults and function bodies.
#include "ops/operators.hpp"

#include <onnx/checker.h>
#include <onnx/defs/attr_proto_util.h>

#include <algorithm>

#include "base/error.hpp"
#include "ops/attribute_ranges.hpp"
#include "ops/importer.hpp"
#include "ops/onnx/schemas.hpp"
#include "ops/onnx/unofficial.hpp"
#include "ops/op_def.hpp"
#include "ops/schema.hpp"

namespace mortise::host {
namespace {

void AddDefault(onnx::NodeProto& node, const onnx::AttributeProto& fallback) {
  const auto is_given = [&](const onnx::AttributeProto& given) { return given.name() == fallback.name(); };
  if (std::ranges::none_of(node.attribute(), is_given)) *node.add_attribute() = fallback;
}

// ONNX Runtime adds operands and attributes to its operators with no new version, so such a node is not malformed.
void RefuseLaterAdditions(const onnx::OpSchema& schema, const onnx::NodeProto& node) {
  if (schema.domain() != "com.microsoft") return;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!schema.attributes().contains(attribute.name()) && !attribute.name().starts_with("__"))
      Throw(Code::kUnsupported, "attribute '", attribute.name(), "' is not implemented");
  }
  if (node.input_size() > schema.max_input())
    Throw(Code::kUnsupported, "it has ", node.input_size(), " inputs; only ", schema.max_input(), " are implemented");
  if (node.output_size() > schema.max_output())
    Throw(Code::kUnsupported, "it has ", node.output_size(), " outputs; only ", schema.max_output(),
          " are implemented");
}

void ApplySchema(OnnxDefinition& definition) {
  const onnx::OpSchema& schema = *definition.schema;
  RefuseLaterAdditions(schema, definition.proto);
  try {
    // Upsample and Scatter are deprecated, which is no reason to turn a model away.
    if (!schema.deprecated()) schema.Verify(definition.proto);
  } catch (const std::exception& error) {
    Reject(error.what());
  }
  for (const auto& [name, attribute] : schema.attributes()) {
    if (attribute.default_value.has_name()) AddDefault(definition.proto, attribute.default_value);
  }
}

// A store may have given the name of a retired operator to one of its own, which is then not ours to check.
bool ReusesRetiredName(const OnnxDefinition& definition) {
  if (!definition.proto.domain().empty() || !IsRetired(definition.proto.op_type(), definition.opset)) return false;
  try {
    definition.schema->Verify(definition.proto);
    return false;
  } catch (const onnx::checker::ValidationError&) {
    return true;
  }
}

// The standard forbids both, and converters write both all the same. Its reference and ONNX Runtime obey auto_pad,
// while its shape rules obey pads.
void DropPadsBesideAutoPad(onnx::NodeProto& node) {
  const auto pads_itself = [](const onnx::AttributeProto& attribute) {
    return attribute.name() == "auto_pad" && !attribute.s().empty() && attribute.s() != "NOTSET";
  };
  if (std::ranges::none_of(node.attribute(), pads_itself)) return;
  google::protobuf::erase_if(*node.mutable_attribute(),
                             [](const auto& attribute) { return attribute.name() == "pads"; });
}

void CheckOperandCount(const char* what, size_t count, int least, int most) {
  if (std::cmp_less(count, least)) Reject("it has ", count, " ", what, "; wanted at least ", least);
  if (std::cmp_greater(count, most)) Reject("it has ", count, " ", what, "; wanted at most ", most);
}

// The newest body that the model's opset allows. An operator may be older than its first body, which then serves.
int ChooseBodyVersion(const std::vector<int>& versions, int opset) {
  const auto after = std::ranges::upper_bound(versions, opset);
  return after == versions.begin() ? versions.front() : *std::prev(after);
}

void CastInputFirst(onnx::FunctionProto& body, int input, int32_t type) {
  onnx::NodeProto& cast = *body.add_node();
  cast.set_op_type("Cast");
  cast.add_output(body.input(input));
  cast.add_input(body.mutable_input(input)->append("_as_given"));
  *cast.add_attribute() = onnx::MakeAttribute("to", int64_t{type});
  auto& nodes = *body.mutable_node();
  std::rotate(nodes.pointer_begin(), nodes.pointer_end() - 1, nodes.pointer_end());
}

std::optional<onnx::FunctionProto> StandardBody(const Model& model, const Node& node) {
  const OnnxDefinition& definition = *node.op->onnx;
  const onnx::OpSchema& schema = *definition.schema;
  if (schema.HasFunction()) {
    const auto* body = schema.GetFunction(ChooseBodyVersion(schema.function_opset_versions(), definition.opset));
    return body != nullptr ? std::optional(*body) : std::nullopt;
  }
  BodyRequest request;
  for (const ValueId id : node.inputs) request.input_types.push_back(id == kAbsent ? ValueType() : model[id].type);
  if (node.op->def != nullptr && node.op->def->adapt_body != nullptr) node.op->def->adapt_body(request);

  onnx::NodeProto proto = definition.proto;
  std::vector<onnx::TypeProto> types(node.inputs.size());
  for (size_t i = 0; i < types.size(); ++i) {
    // Inside another function, a name that is not "" may still stand for an absent input.
    if (node.inputs[i] == kAbsent) proto.set_input(static_cast<int>(i), "");
    if (node.inputs[i] != kAbsent) types[i] = ToProto(request.input_types[i]);
  }
  google::protobuf::erase_if(*proto.mutable_attribute(), [&](const auto& attribute) {
    return std::ranges::contains(request.hidden_attributes, attribute.name());
  });
  const onnx::FunctionBodyBuildContextImpl context(proto, types);
  const int version = ChooseBodyVersion(schema.context_dependent_function_opset_versions(), definition.opset);
  onnx::FunctionProto body;
  try {
    if (!schema.BuildContextDependentFunction(context, body, version)) return std::nullopt;
  } catch (const std::exception& error) {
    Reject(error.what());
  }
  for (size_t i = 0; i < types.size(); ++i) {
    const DataType wanted = request.input_types[i].data_type;
    if (node.inputs[i] != kAbsent && model[node.inputs[i]].type.data_type != wanted)
      CastInputFirst(body, static_cast<int>(i), static_cast<int32_t>(wanted));
  }
  return body;
}

onnx::FunctionProto DecomposedBody(const Model& model, const Node& node) {
  Body body;
  Wires inputs;
  for (const ValueId id : node.inputs) {
    const bool has_data = id != kAbsent && model[id].constant && model[id].constant->data;
    inputs.push_back(
        body.AddInput(id != kAbsent ? model[id].type : ValueType(), has_data ? model[id].constant : std::nullopt));
  }
  for (const Wire& output : node.op->def->decomposer(*node.op, inputs)) body.AddOutput(output);
  return body.function();
}

bool HasDecomposer(const Operator& op) { return op.def != nullptr && op.def->decomposer != nullptr; }

bool IsUnofficial(const Operator& op) { return op.domain.empty() && op.def != nullptr && op.def->signature; }

void AttachDefinition(Operator& op) {
  op.def = FindOpDefAt(op.domain, op.type, op.version);
  if (op.def != nullptr) op.traits = op.def->traits;
}

}  // namespace

std::shared_ptr<const Operator> MakeOperator(OnnxDefinition definition) {
  Operator op{.domain = definition.proto.domain(), .type = definition.proto.op_type(), .version = definition.opset};
  definition.function = definition.library->Find(op.domain, op.type, definition.proto.overload());
  if (definition.function != nullptr) {
    for (const auto& fallback : definition.function->attribute_proto()) AddDefault(definition.proto, fallback);
  } else {
    definition.schema = FindSchema(op.domain, op.type, definition.opset);
    if (ReusesRetiredName(definition)) definition.schema = nullptr;
  }
  if (definition.schema != nullptr) {
    ApplySchema(definition);
    DropPadsBesideAutoPad(definition.proto);
    AttachDefinition(op);
    // An unofficial operator has no versions, so stores that list it go by the model's opset.
    if (!IsUnofficial(op)) op.version = definition.schema->since_version();
  }
  for (const onnx::AttributeProto& proto : definition.proto.attribute()) {
    std::optional<Attribute> attribute = WithContext([&] { return StrCat("attribute '", proto.name(), "'"); },
                                                     [&] { return FromProto(proto, nullptr); });
    if (attribute) {
      op.attributes.push_back(*std::move(attribute));
    } else if (definition.schema == nullptr || !op.domain.empty()) {
      op.opaque_attribute = proto.name();
    }
  }
  if (definition.schema != nullptr && op.domain.empty()) CheckAttributeRanges(op);
  // The schema keeps its defaults in a hash table, and task bytes should not depend on that order.
  std::ranges::sort(op.attributes, {}, &Attribute::name);
  op.onnx = std::make_shared<const OnnxDefinition>(std::move(definition));
  return std::make_shared<const Operator>(std::move(op));
}

std::shared_ptr<const Operator> MakeOnnxOperator(const std::string& type, int opset,
                                                 const std::vector<Attribute>& attributes, const std::string& domain) {
  Opsets opsets{{"", kDecompositionOpset}};
  opsets[domain] = opset;
  OnnxDefinition definition{.opset = opset, .library = std::make_shared<const OnnxLibrary>(std::move(opsets))};
  const onnx::OpSchema& schema = *FindSchema(domain, type, opset);
  if (!domain.empty()) definition.proto.set_domain(domain);
  definition.proto.set_op_type(type);
  for (const auto& input : schema.inputs()) definition.proto.add_input(input.GetName());
  definition.proto.add_output(schema.outputs()[0].GetName());
  for (const Attribute& attribute : attributes) *definition.proto.add_attribute() = ToProto(attribute);
  return MakeOperator(std::move(definition));
}

// libonnx's Verify checks only the names of operands. Inside a function a name may stand for an absent input, and a
// .mtm has its operands apart from its names. Nor does it see an operator that is deprecated, or newer than the model's
// opset.
void CheckOperands(const Node& node) {
  const Operator& op = *node.op;
  if (node.is_control_flow()) {
    const int wanted = op.traits.host_op == HostOp::kIf ? 2 : 1;
    CheckOperandCount("subgraphs", node.subgraphs.size(), wanted, wanted);
  }
  const onnx::OpSchema* schema = HasSchema(op) ? op.onnx->schema : FindOnnxSchema(op.domain, op.type);
  if (schema == nullptr) return;
  CheckOperandCount("inputs", node.inputs.size(), schema->min_input(), schema->max_input());
  CheckOperandCount("outputs", node.outputs.size(), schema->min_output(), schema->max_output());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto& formal = schema->inputs()[std::min(i, schema->inputs().size() - 1)];
    if (node.inputs[i] == kAbsent && formal.GetOption() != onnx::OpSchema::Optional) {
      Reject("input ", i, " (", formal.GetName(), ") is left out, but is not optional");
    }
  }
  for (size_t i = 0; i < std::min(node.outputs.size(), schema->outputs().size()); ++i) {
    if (node.outputs[i] == kAbsent && schema->outputs()[i].GetOption() == onnx::OpSchema::Single) {
      Reject("output ", i, " (", schema->outputs()[i].GetName(), ") is left out, but is not optional");
    }
  }
}

bool HasSchema(const Operator& op) { return op.onnx && op.onnx->schema != nullptr; }

bool IsStandard(const Operator& op) { return HasSchema(op) && op.domain.empty() && !IsUnofficial(op); }

Operator OperatorOf(const Origin& origin) {
  Operator op{origin.domain, origin.op_type, origin.version};
  AttachDefinition(op);
  return op;
}

bool HasFunctionBody(const Operator& op) {
  if (HasDecomposer(op)) return true;
  if (!HasSchema(op)) return op.onnx && op.onnx->function != nullptr;
  return op.onnx->schema->HasFunction() || op.onnx->schema->HasContextDependentFunction();
}

std::optional<std::vector<Node>> ExpandFunction(Model& model, const Node& node) {
  const auto expand = [&]() -> std::optional<std::vector<Node>> {
    std::optional<onnx::FunctionProto> body = HasDecomposer(*node.op) ? DecomposedBody(model, node)
                                              : HasSchema(*node.op)   ? StandardBody(model, node)
                                                                      : *node.op->onnx->function;
    if (!body) return std::nullopt;
    return ImportFunctionBody(model, *std::move(body), node);
  };
  return WithContext([&] { return Describe(node); }, expand);
}

}  // namespace mortise::host
