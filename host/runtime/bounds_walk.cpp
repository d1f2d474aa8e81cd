#include "runtime/bounds_walk.hpp"

#include <unordered_map>

#include "planner/propagate.hpp"
#include "planner/rule_call.hpp"

namespace mortise::host::bounds {
namespace {

class Walk {
 public:
  Walk(const CompiledModel& compiled, std::span<const Port> inputs)
      : compiled_(compiled), model_(compiled.model), slots_(model_.values.size()) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      SymbolicTensor& tensor = values_[model_.graph.inputs[i]] = SymbolicTensor::OfType(inputs[i].type);
      for (size_t axis = 0; tensor.shape && axis < tensor.shape->size(); ++axis) {
        const auto [low, high] = inputs[i].ranges[axis];
        (*tensor.shape)[axis] = Size::Within({static_cast<Number>(low), high == MORTISE_UNKNOWN ? kInfinity : high});
      }
    }
  }

  void Visit(const Node& node) {
    if (node.is_group() || !node.parts.empty()) {
      for (const Node& inner : node.is_group() ? node.members : node.parts) Visit(inner);
      return;
    }
    Call call = MakeCall(
        node, symbols_, [&](ValueId id) { return &ValueOf(id); },
        [&](ValueId id) { return model_[id].type.data_type; });
    try {
      ApplyRule(call);
      if (IsWorthPlanning(call)) Plan(call);
    } catch (const Error&) {
      // A node that can never run is reported when a run reaches it.
      for (SymbolicTensor& output : call.outputs) output = {output.data_type};
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != kAbsent) Keep(node.outputs[i], std::move(call.outputs[i]));
    }
  }

  // If no rule has made the value, all that is known is its type in the model, and its data if it is a constant.
  const SymbolicTensor& ValueOf(ValueId id) {
    const auto [entry, is_new] = values_.try_emplace(id);
    const Value& value = model_[id];
    if (is_new)
      entry->second = value.constant ? SymbolicTensor::Of(*value.constant) : SymbolicTensor::OfType(value.type);
    return entry->second;
  }

 private:
  // Where no input's shape varies, the planner can say more than the rules: it knows every operator, and a store's too.
  bool IsWorthPlanning(const Call& call) const {
    const auto is_fixed = [](const SymbolicTensor& tensor) { return tensor.type().has_static_shape(); };
    const auto is_absent_or_fixed = [&](const SymbolicTensor* input) { return input == nullptr || is_fixed(*input); };
    if (call.node.store == kHostStore || !std::ranges::all_of(call.inputs, is_absent_or_fixed)) return false;
    if (IsShapeArithmetic(model_, call.node)) return call.node.store != kUnplaced && !call.outputs[0].elements;
    return !std::ranges::all_of(call.outputs, is_fixed);
  }

  void Plan(Call& call) {
    call.node.ForEachRead(
        [&](ValueId id) { slots_[id].tensor = ValueOf(id).ToTensor().value_or(Tensor{ValueOf(id).type()}); });
    NodeCache cache;
    const ShapedNode& shaped = *Propagation(compiled_, slots_).Visit(call.node, cache);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const ValueId id = call.node.outputs[i];
      if (id == kAbsent || !shaped.types->at(id).is_plannable()) continue;
      call.outputs[i] =
          shaped.results ? SymbolicTensor::Of((*shaped.results)[i]) : SymbolicTensor::OfType(shaped.types->at(id));
    }
  }

  // Adds what the model's own inference found, and that no dimension is negative.
  void Keep(ValueId id, SymbolicTensor tensor) {
    const ValueType& type = model_[id].type;
    if (!tensor.shape || type.kind != 0 || (type.shape && type.shape->size() != tensor.shape->size())) return;
    for (size_t axis = 0; axis < tensor.shape->size(); ++axis) {
      Size& dim = (*tensor.shape)[axis];
      const bool is_fixed = type.shape && (*type.shape)[axis] >= 0;
      const Size known = is_fixed ? (*type.shape)[axis] : symbols_.Max(dim, 0);
      if (known != dim) tensor.elements.reset();
      dim = known;
    }
    values_[id] = std::move(tensor);
  }

  const CompiledModel& compiled_;
  const Model& model_;
  Symbols symbols_;
  std::unordered_map<ValueId, SymbolicTensor> values_;  // Calls point into it, and it never moves its entries.
  std::vector<RunValue> slots_;                         // The inputs of the nodes that are planned, by value.
};

DimRange ToDimRange(const Size& size) {
  const auto [low, high] = size.range();
  return {static_cast<int64_t>(std::clamp<Number>(low, 0, INT64_MAX)),
          high <= INT64_MAX ? static_cast<int64_t>(high) : MORTISE_UNKNOWN};
}

}  // namespace

std::vector<std::optional<std::vector<DimRange>>> OutputRanges(const CompiledModel& compiled,
                                                               std::span<const Port> inputs) {
  Walk walk(compiled, inputs);
  for (const Node& node : compiled.model.graph.nodes) walk.Visit(node);
  std::vector<std::optional<std::vector<DimRange>>> outputs;
  for (const ValueId id : compiled.model.graph.outputs) {
    const std::optional<Sizes>& shape = walk.ValueOf(id).shape;
    std::optional<std::vector<DimRange>>& ranges = outputs.emplace_back();
    if (shape) std::ranges::transform(*shape, std::back_inserter(ranges.emplace()), ToDimRange);
  }
  return outputs;
}

}  // namespace mortise::host::bounds
