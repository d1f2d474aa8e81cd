#include "ops/schema.hpp"

#include <map>
#include <mutex>
#include <ranges>

#include "graph/onnx/protos.hpp"
#include "ops/onnx/schemas.hpp"
#include "ops/onnx/unofficial.hpp"
#include "ops/op_def.hpp"

namespace mortise::host {
namespace {

struct PortSpec {
  std::string name;
  std::string type_parameter;
  onnx::OpSchema::FormalParameterOption option;
};

// A schema allows a variadic port only at the end, so that one also takes the operands of any ports after it.
std::vector<PortSpec> ParsePorts(std::string_view spelled, onnx::OpSchema& schema, const char* side) {
  std::vector<PortSpec> ports;
  for (const auto word : std::views::split(spelled, ' ')) {
    const std::string_view text(word);
    const size_t colon = text.find(':');
    PortSpec& port = ports.emplace_back(std::string(text.substr(0, text.find_first_of("?*:"))));
    port.option = text.contains('*')   ? onnx::OpSchema::Variadic
                  : text.contains('?') ? onnx::OpSchema::Optional
                                       : onnx::OpSchema::Single;
    port.type_parameter = colon != std::string_view::npos ? std::string(text.substr(colon + 1)) : side + port.name;
    if (colon == std::string_view::npos)
      schema.TypeConstraint(port.type_parameter, onnx::OpSchema::all_tensor_types_ir13(), "");
    if (port.option == onnx::OpSchema::Variadic) break;
  }
  return ports;
}

onnx::OpSchema MakeSchema(const std::string& domain, const OpDef& def) {
  const Signature& signature = *def.signature;
  onnx::OpSchema schema;
  schema.SetName(std::string(def.type)).SetDomain(domain).SinceVersion(1);
  for (const auto& [parameter, types] : signature.type_parameters) {
    schema.TypeConstraint(std::string(parameter),
                          types | std::views::transform(SchemaTypeName) | std::ranges::to<std::vector>(), "");
  }
  const auto is_shared = [&](const PortSpec& port) {
    return std::ranges::contains(signature.type_parameters | std::views::keys, port.type_parameter);
  };
  for (const auto& [i, port] : ParsePorts(signature.inputs, schema, "input ") | std::views::enumerate)
    schema.Input(static_cast<int>(i), port.name, "", port.type_parameter, port.option, is_shared(port));
  for (const auto& [i, port] : ParsePorts(signature.outputs, schema, "output ") | std::views::enumerate)
    schema.Output(static_cast<int>(i), port.name, "", port.type_parameter, port.option, is_shared(port));

  for (const Attribute& fallback : signature.defaults) schema.Attr({fallback.name, "", ToProto(fallback)});
  for (const auto& [name, type, is_required] : signature.other_attributes)
    schema.Attr({name, "", static_cast<onnx::AttributeProto::AttributeType>(type), is_required});
  if (signature.allows_unknown_attributes) schema.AllowUncheckedAttributes();
  schema.Finalize();
  return schema;
}

}  // namespace

const OpDef* FindOpDefAt(const std::string& domain, const std::string& type, int opset) {
  const OpDef* early = domain.empty() ? FindForerunner(type) : nullptr;
  const bool is_early = early != nullptr && FindOnnxSchema(domain, type, opset) == nullptr;
  return is_early ? early : FindOpDef(domain, type);
}

const onnx::OpSchema* FindSchema(const std::string& domain, const std::string& type, int opset) {
  const OpDef* def = FindOpDefAt(domain, type, opset);
  if (def == nullptr || !def->signature) return FindOnnxSchema(domain, type, opset);
  // Each is made when a model first uses it, so that other models start no later for it.
  static std::mutex mutex;
  static std::map<const OpDef*, onnx::OpSchema> made;
  const std::scoped_lock lock(mutex);
  if (!made.contains(def)) made.emplace(def, MakeSchema(domain, *def));
  return &made.at(def);
}

std::string SchemaTypeName(DataType type) {
  onnx::TypeProto proto;
  proto.mutable_tensor_type()->set_elem_type(static_cast<int32_t>(type));
  return *onnx::Utils::DataTypeUtils::ToType(proto);
}

}  // namespace mortise::host
