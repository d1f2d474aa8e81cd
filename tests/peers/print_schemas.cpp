// For test_schemas.py. It reads the domain and name of operators as JSON, and prints the schemas of those that the host
// defines itself, in their earliest form.
#include <iostream>
#include <nlohmann/json.hpp>

#include "ops/op_def.hpp"
#include "ops/schema.hpp"

namespace mortise::host {
namespace {

using Json = nlohmann::json;

Json DescribePorts(const std::vector<onnx::OpSchema::FormalParameter>& ports) {
  Json described = Json::array();
  for (const auto& port : ports) described.push_back({port.GetName(), port.GetOption()});
  return described;
}

Json DescribeSchema(const onnx::OpSchema& schema) {
  Json attributes = Json::object();
  for (const auto& [name, attribute] : schema.attributes()) {
    const std::string fallback = attribute.default_value.SerializeAsString();
    attributes[name] = {attribute.type, attribute.required, std::vector<uint8_t>(fallback.begin(), fallback.end())};
  }
  return {{"domain", schema.domain()},
          {"name", schema.Name()},
          {"inputs", DescribePorts(schema.inputs())},
          {"outputs", DescribePorts(schema.outputs())},
          {"attributes", attributes}};
}

Json DescribeOwnSchemas(const Json& operators) {
  Json schemas = Json::array();
  for (const auto& [domain, type] : operators.get<std::vector<std::pair<std::string, std::string>>>()) {
    const OpDef* def = FindOpDefAt(domain, type, 1);
    if (def != nullptr && def->signature) schemas.push_back(DescribeSchema(*FindSchema(domain, type, 1)));
  }
  return schemas;
}

}  // namespace
}  // namespace mortise::host

int main() try {
  std::cout << mortise::host::DescribeOwnSchemas(nlohmann::json::parse(std::cin)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
