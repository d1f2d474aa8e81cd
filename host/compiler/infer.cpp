#include "compiler/infer.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "ops/inference.hpp"
#include "ops/operators.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

// libonnx's rules get copies of the values that they read. No value that decides a shape is larger than this.
constexpr size_t kLargestShapeInput = size_t{1} << 20;

std::vector<ValueType> ByDefinition(const Model& model, const Node& node, const TypeMap& types, const KnownData& data) {
  KnownInputs inputs;
  for (const ValueId id : node.inputs) inputs.types.push_back(id == kAbsent ? nullptr : &TypeOf(model, types, id));
  inputs.data = [&](size_t input) -> const Tensor* {
    const std::optional<Tensor>& constant = model[node.inputs[input]].constant;
    // A constant whose shape the caller has hidden is hidden altogether.
    if (!inputs.types[input]->shape) return nullptr;
    const Tensor* tensor = constant ? &*constant : data(node.inputs[input]);
    return tensor != nullptr && tensor->data && tensor->type.kind == 0 && tensor->byte_size <= kLargestShapeInput
               ? tensor
               : nullptr;
  };
  node.ForEachOutput([&](ValueId id) { inputs.check_types = inputs.check_types || !model[id].type.is_known(); });
  return InferOutputs(node, inputs);
}

std::optional<std::vector<ValueType>> ByStore(const Model& model, const StoreSet& stores, const Node& node,
                                              const TypeMap& types) {
  const AbiNode abi(model, node, types);
  for (const StoreId store : stores.ByCost(*node.op)) {
    if (auto outputs = stores[store].Infer(abi.get())) return *std::move(outputs);
  }
  return std::nullopt;
}

}  // namespace

void InferNode(const Model& model, const StoreSet& stores, const Node& node, TypeMap& types, const KnownData& data) {
  if (node.is_group() || !node.parts.empty()) {
    for (const Node& inner : node.is_group() ? node.members : node.parts) {
      if (!inner.is_control_flow()) InferNode(model, stores, inner, types, data);
    }
    return;
  }
  const auto is_known = [&](ValueId id) { return id == kAbsent || TypeOf(model, types, id).is_known(); };
  const auto infer = [&]() -> std::optional<std::vector<ValueType>> {
    if (!std::ranges::all_of(node.inputs, is_known)) return std::nullopt;
    if (!HasSchema(*node.op)) return ByStore(model, stores, node, types);
    std::vector<ValueType> outputs = ByDefinition(model, node, types, data);
    // Outside the standard, a definition may have no rule, or none for a case that a store implements.
    if (IsStandard(*node.op) ||
        std::ranges::any_of(outputs, [](const ValueType& type) { return type.shape.has_value(); }))
      return outputs;
    return ByStore(model, stores, node, types).value_or(outputs);
  };
  std::optional<std::vector<ValueType>> inferred = WithContext([&] { return Describe(node); }, infer);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == kAbsent) continue;
    const Value& value = model[node.outputs[i]];
    ValueType type = inferred ? std::move((*inferred)[i]) : ValueType();
    if (!type.is_known()) type = value.type.is_known() ? value.type : value.declared;
    WithContext([&] { return Describe(node); }, [&] { CheckLimits(type); });
    types[node.outputs[i]] = std::move(type);
  }
}

void InferTypesOnly(const Model& model, const StoreSet& stores, const Node& node, TypeMap& types) {
  node.ForEachRead([&](ValueId id) { types[id] = {model[id].type.data_type, std::nullopt, model[id].type.kind}; });
  InferNode(model, stores, node, types, [](ValueId /*id*/) { return nullptr; });
}

}  // namespace mortise::host
