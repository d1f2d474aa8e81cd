#include "frontend/one_node.hpp"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "base/error.hpp"
#include "graph/onnx/protos.hpp"
#include "ops/operators.hpp"
#include "ops/schema.hpp"

namespace mortise::host {
namespace {

MortiseAttributeType NaturalKindOf(const Tensor& value) {
  const size_t rank = value.shape().size();
  if (rank > 1) return MORTISE_ATTRIBUTE_TENSOR;
  switch (value.data_type()) {
    case DataType::kInt64:
      return rank == 0 ? MORTISE_ATTRIBUTE_INT : MORTISE_ATTRIBUTE_INTS;
    case DataType::kFloat32:
      return rank == 0 ? MORTISE_ATTRIBUTE_FLOAT : MORTISE_ATTRIBUTE_FLOATS;
    case DataType::kString:
      return rank == 0 ? MORTISE_ATTRIBUTE_STRING : MORTISE_ATTRIBUTE_STRINGS;
    default:
      return MORTISE_ATTRIBUTE_TENSOR;
  }
}

Attribute FitAttribute(const std::string& name, Tensor value, const onnx::OpSchema* schema) {
  if (value.type.kind != 0) Reject("attribute '", name, "' is ", ToString(value.type), "; wanted a tensor");
  if (schema == nullptr) return {name, NaturalKindOf(value), value};
  const auto found = schema->attributes().find(name);
  if (found == schema->attributes().end()) {
    const std::string known = Join(schema->attributes(), ", ", [](const auto& entry) { return entry.first; });
    Reject("it has no attribute '", name, "'; it has ", known.empty() ? "none" : known);
  }
  const onnx::AttributeProto::AttributeType wanted = found->second.type;
  if (wanted == onnx::AttributeProto::TENSOR) return {name, MORTISE_ATTRIBUTE_TENSOR, value};
  const std::string given = ToString(value.type);
  const bool wants_floats = wanted == onnx::AttributeProto::FLOAT || wanted == onnx::AttributeProto::FLOATS;
  if (wants_floats && value.data_type() == DataType::kInt64) {
    const std::vector<float> floats(value.elements<int64_t>().begin(), value.elements<int64_t>().end());
    value = Tensor::Of<float>(DataType::kFloat32, value.shape(), floats);
  }
  if (std::to_underlying(NaturalKindOf(value)) != static_cast<unsigned>(wanted)) {
    Reject("attribute '", name, "' is ", given, "; wanted ", onnx::AttributeProto::AttributeType_Name(wanted));
  }
  return {name, NaturalKindOf(value), value};
}

void FillOneNodeModel(const OneNode& node, onnx::ModelProto& model) {
  constexpr size_t kMostOutputs = 65536;
  if (node.opset < 0) Reject("the opset is ", node.opset, "; wanted a positive number");
  if (node.output_count > kMostOutputs) Reject(node.output_count, " outputs are asked for; at most ", kMostOutputs);
  const int opset = node.opset > 0 ? node.opset : NewestOpsetOf(node.domain);
  const onnx::OpSchema* schema = FindSchema(node.domain, node.op_type, opset);
  const auto import_domain = [&](const std::string& domain, int version) {
    onnx::OperatorSetIdProto& id = *model.add_opset_import();
    id.set_domain(domain);
    id.set_version(version);
  };
  model.set_ir_version(onnx::IR_VERSION);
  import_domain(node.domain, opset);
  if (!node.domain.empty()) import_domain("", NewestOpsetOf(""));

  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& proto = *graph.add_node();
  graph.set_name(node.op_type);
  proto.set_name(node.op_type);
  proto.set_op_type(node.op_type);
  proto.set_domain(node.domain);
  for (const std::optional<ValueType>& type : node.inputs) {
    const std::string name = type ? StrCat("x", proto.input_size()) : "";
    proto.add_input(name);
    if (!type) continue;
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    *input.mutable_type() = ToProto(*type);
  }
  const size_t required = schema != nullptr ? std::max(schema->min_output(), 1) : 1;
  for (size_t i = 0; i < (node.output_count > 0 ? node.output_count : required); ++i) {
    proto.add_output(StrCat("y", i));
    graph.add_output()->set_name(StrCat("y", i));
  }
  for (const auto& [name, value] : node.attributes) {
    *proto.add_attribute() = ToProto(FitAttribute(name, value, schema));
  }
}

}  // namespace

int NewestOpsetOf(const std::string& domain) {
  if (domain.empty()) return kNewestOpset;
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  return ranges.contains(domain) ? ranges.at(domain).second : 1;
}

std::string OneNodeToOnnx(const OneNode& node) {
  onnx::ModelProto model;
  WithContext([&] { return node.op_type; }, [&] { FillOneNodeModel(node, model); });
  return model.SerializeAsString();
}

}  // namespace mortise::host
