#include "mortise/one_node.h"

#include <span>

#include "api/handles.hpp"
#include "frontend/one_node.hpp"

using namespace mortise::host;

namespace {

OneNode ReadOneNode(const MortiseOneNode& given) {
  OneNode node{.op_type = &NotNull(given.op_type, "op_type"),
               .domain = TextOf(given.domain),
               .opset = given.opset,
               .output_count = given.output_count};
  if (given.input_count > 0) NotNull(given.inputs, "inputs");
  if (given.attribute_count > 0) NotNull(given.attributes, "attributes");
  for (const MortiseType* type : std::span(given.inputs, given.input_count)) {
    node.inputs.push_back(type != nullptr ? std::optional(ReadType(type)) : std::nullopt);
  }
  for (const MortiseOneNodeAttribute* each : std::span(given.attributes, given.attribute_count)) {
    const MortiseOneNodeAttribute attribute = ReadStruct(each, "attribute");
    node.attributes.emplace_back(&NotNull(attribute.name, "name"), NotNull(attribute.value, "value").placed.OnHost());
  }
  return node;
}

}  // namespace

int32_t MortiseOnnxOpset() { return NewestOpsetOf(""); }

MortiseStatus* MortiseSessionCreateForNode(const MortiseHost* host, const MortiseOneNode* node,
                                           const MortiseSessionOptions* options, MortiseSession** session) {
  std::string model;
  MortiseStatus* status = Guarded([&] { model = OneNodeToOnnx(ReadOneNode(ReadStruct(node, "node"))); });
  return status != nullptr ? status
                           : MortiseSessionCreateFromMemory(host, model.data(), model.size(), options, session);
}
