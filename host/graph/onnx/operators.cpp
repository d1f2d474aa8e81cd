// Schemas, defaults and function bodies.
#include "graph/onnx/operators.hpp"

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>

#include "base/error.hpp"
#include "graph/onnx/attribute_ranges.hpp"
#include "graph/onnx/corrections.hpp"
#include "graph/onnx/importer.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

void AddDefault(onnx::NodeProto& node, const onnx::AttributeProto& fallback) {
  const auto is_given = [&](const onnx::AttributeProto& given) { return given.name() == fallback.name(); };
  if (std::ranges::none_of(node.attribute(), is_given)) *node.add_attribute() = fallback;
}

void ApplySchema(OnnxDefinition& definition) {
  const onnx::OpSchema& schema = *definition.schema;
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

constexpr int kAttentionMask = 3;

// Attention's body hides a key by minus infinity in the mask's own type, which an integer cannot hold. So a mask that
// is added to the scores is first given their type.
bool NeedsMaskCast(const Model& model, const Node& node) {
  if (!node.Is("Attention") || node.inputs.size() <= kAttentionMask || node.inputs[kAttentionMask] == kAbsent)
    return false;
  const ValueType& queries = model[node.inputs[0]].type;
  const ValueType& mask = model[node.inputs[kAttentionMask]].type;
  return queries.is_known() && mask.is_known() && mask.data_type != DataType::kBool &&
         mask.data_type != queries.data_type;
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
  // Inside another function, a name that is not "" may still stand for an absent input.
  onnx::NodeProto proto = definition.proto;
  std::vector<onnx::TypeProto> types;
  for (const ValueId id : node.inputs) {
    if (id == kAbsent) proto.set_input(static_cast<int>(types.size()), "");
    types.push_back(id == kAbsent ? onnx::TypeProto() : ToProto(model[id].type));
  }
  google::protobuf::erase_if(*proto.mutable_attribute(), [&](const auto& attribute) {
    return !node.inputs.empty() && node.inputs[0] != kAbsent &&
           IsImpliedByShape(node, attribute.name(), model[node.inputs[0]].type);
  });
  const bool casts_mask = NeedsMaskCast(model, node);
  if (casts_mask) types[kAttentionMask].mutable_tensor_type()->set_elem_type(types[0].tensor_type().elem_type());
  const onnx::FunctionBodyBuildContextImpl context(proto, types);
  const int version = ChooseBodyVersion(schema.context_dependent_function_opset_versions(), definition.opset);
  onnx::FunctionProto body;
  try {
    if (!schema.BuildContextDependentFunction(context, body, version)) return std::nullopt;
  } catch (const std::exception& error) {
    Reject(error.what());
  }
  if (casts_mask) CastInputFirst(body, kAttentionMask, types[0].tensor_type().elem_type());
  return body;
}

}  // namespace

std::shared_ptr<const Operator> MakeOperator(OnnxDefinition definition) {
  Operator op{.domain = definition.proto.domain(), .type = definition.proto.op_type(), .version = definition.opset};
  for (const onnx::FunctionProto& function : definition.library->functions) {
    if (function.name() != op.type || function.domain() != op.domain) continue;
    if (function.overload() == definition.proto.overload()) definition.function = &function;
  }
  if (definition.function != nullptr) {
    for (const auto& fallback : definition.function->attribute_proto()) AddDefault(definition.proto, fallback);
  } else {
    definition.schema = onnx::OpSchemaRegistry::Schema(op.type, definition.opset, op.domain);
  }
  if (definition.schema != nullptr) {
    ApplySchema(definition);
    DropPadsBesideAutoPad(definition.proto);
    op.version = definition.schema->since_version();
  }
  for (const onnx::AttributeProto& proto : definition.proto.attribute()) {
    std::optional<Attribute> attribute = WithContext([&] { return StrCat("attribute '", proto.name(), "'"); },
                                                     [&] { return FromProto(proto, definition.library->source); });
    if (attribute) {
      op.attributes.push_back(*std::move(attribute));
    } else if (definition.schema == nullptr) {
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
                                                 const std::vector<Attribute>& attributes) {
  OnnxDefinition definition{.opset = opset,
                            .library = std::make_shared<const OnnxLibrary>(std::nullopt, Opsets{{"", opset}})};
  const onnx::OpSchema& schema = *onnx::OpSchemaRegistry::Schema(type, opset);
  definition.proto.set_op_type(type);
  for (const auto& input : schema.inputs()) definition.proto.add_input(input.GetName());
  definition.proto.add_output(schema.outputs()[0].GetName());
  for (const Attribute& attribute : attributes) {
    onnx::AttributeProto& proto = *definition.proto.add_attribute();
    proto.set_name(attribute.name);
    proto.set_type(static_cast<onnx::AttributeProto::AttributeType>(attribute.type));
    if (attribute.type == MORTISE_ATTRIBUTE_INT) proto.set_i(attribute.value.elements<int64_t>()[0]);
    if (attribute.type == MORTISE_ATTRIBUTE_FLOAT) proto.set_f(attribute.value.elements<float>()[0]);
    if (attribute.type == MORTISE_ATTRIBUTE_STRING) proto.set_s(UnpackStrings(attribute.value.bytes(), 1)[0]);
  }
  return MakeOperator(std::move(definition));
}

// Verify sees only names. Inside a function a name may stand for an absent input, and a .mtm has its operands apart
// from its names. Nor does it see an operator that is deprecated, or newer than the model's opset.
void CheckOperands(const Node& node) {
  const Operator& op = *node.op;
  if (node.is_control_flow()) {
    const int wanted = node.Is("If") ? 2 : 1;
    CheckOperandCount("subgraphs", node.subgraphs.size(), wanted, wanted);
  }
  const onnx::OpSchema* schema = HasSchema(op) ? op.onnx->schema : onnx::OpSchemaRegistry::Schema(op.type, op.domain);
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

bool HasFunctionBody(const Operator& op) {
  if (!HasSchema(op)) return op.onnx && op.onnx->function != nullptr;
  return op.onnx->schema->HasFunction() || op.onnx->schema->HasContextDependentFunction();
}

std::optional<std::vector<Node>> ExpandFunction(Model& model, const Node& node) {
  const auto expand = [&]() -> std::optional<std::vector<Node>> {
    std::optional<onnx::FunctionProto> body =
        HasSchema(*node.op) ? StandardBody(model, node) : *node.op->onnx->function;
    if (!body) return std::nullopt;
    return ImportFunctionBody(model, *std::move(body), node);
  };
  return WithContext([&] { return Describe(node); }, expand);
}

}  // namespace mortise::host
