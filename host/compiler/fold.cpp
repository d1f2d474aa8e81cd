#include "compiler/fold.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/widen.hpp"
#include "registry/abi_node.hpp"
#include "registry/single_op.hpp"

namespace mortise::host {
namespace {

bool HasFixedInputs(const Model& model, const Node& node) {
  if (node.reads_only_shapes()) return model[node.inputs[0]].type.has_static_shape();
  return std::ranges::all_of(node.inputs, [&](ValueId id) { return id == kAbsent || model[id].constant; });
}

// A store is given the whole sequence, so folding each step on a long one would take quadratic time. A run does not.
bool StepsThroughLongSequence(const Model& model, const Node& node) {
  constexpr int64_t kLongestFolded = 64;
  if (node.op->traits.host_op == HostOp::kNone || node.inputs.empty() || node.inputs[0] == kAbsent) return false;
  const ValueType& type = model[node.inputs[0]].type;
  return (type.kind & MORTISE_VALUE_SEQUENCE) != 0 && type.shape && type.shape->at(0) > kLongestFolded;
}

size_t KnownResultSize(const Model& model, const Node& node) {
  size_t total = 0;
  node.ForEachOutput([&](ValueId id) {
    const ValueType& type = model[id].type;
    if (type.has_static_shape()) total += std::max(ToAbi(type).byte_size, ElementCount(*type.shape) / 4);
  });
  return total;
}

std::optional<std::vector<Tensor>> RunOn(const Compilation& compilation, StoreSession& store, const Node& node,
                                         size_t largest_result) {
  const Model& model = compilation.model;
  const Tensor shape_only{node.reads_only_shapes() ? model[node.inputs[0]].type : ValueType()};
  std::vector<const Tensor*> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) {
    inputs.push_back(id == kAbsent ? nullptr : model[id].constant ? &*model[id].constant : &shape_only);
  }
  return SingleOp(store, model, node, {}).Run(inputs, compilation.stores.pool(), largest_result);
}

// The costliest store is the plainest, so asking it first keeps a vendor's faults out of the constants.
std::optional<std::vector<Tensor>> Evaluate(const Compilation& compilation, const Node& node, size_t largest_result) {
  for (const StoreId id : compilation.stores.ByCost(*node.op) | std::views::reverse) {
    StoreSession& store = compilation.stores[id];
    if (!store.store().Find(*node.op)->foldable || Ask(compilation, id, node)) continue;
    try {
      return RunOn(compilation, store, node, largest_result);
    } catch (const Error& error) {
      if (error.code() == Code::kUnsupported) continue;
      if (error.code() == Code::kStoreLost) ThrowFromStore(Describe(node), store.name(), error.code(), error.what());
      // The node may sit in a branch that is never taken. If it does run, the same error is reported then.
      compilation.stores.log().Info("not folding ", Describe(node), " on store '", store.name(), "': ", error.what());
      break;
    }
  }
  return std::nullopt;
}

// A store that prefers float32 does not round narrow floats between nodes in a run. Folding must give the same result,
// so it widens them too.
std::optional<Node> WidenForFolding(const Compilation& compilation, const Node& node) {
  Model& model = compilation.model;
  const auto has_twin = [&](ValueId id) { return id != kAbsent && model[id].constant && model[id].twin != kAbsent; };
  if (node.store != kUnplaced || (IsExactWhenNarrow(node) && std::ranges::none_of(node.inputs, has_twin)))
    return std::nullopt;
  const std::vector<StoreId> stores = compilation.stores.ByCost(*node.op);
  if (stores.empty() || !compilation.stores[stores.back()].store().prefers_float32()) return std::nullopt;
  return TryWiden(model, node);
}

// Large weights and a view of them, such as a tied embedding table, share their bytes.
std::optional<std::vector<Tensor>> ViewOfWeights(const Model& model, const Node& node) {
  constexpr size_t kSmallestShared = 1 << 20;
  if (!node.is_view()) return std::nullopt;
  const Tensor& weights = *model[node.inputs[0]].constant;
  const ValueType& type = model[node.outputs[0]].type;
  if (weights.byte_size < kSmallestShared || !weights.type.is_plannable() || !type.has_static_shape() ||
      type.data_type != weights.data_type() || ElementCount(*type.shape) != weights.size())
    return std::nullopt;
  return std::vector<Tensor>{{type, weights.data, weights.byte_size}};
}

void SetConstant(Value& value, Tensor tensor) {
  value.type = tensor.type;
  value.constant = std::move(tensor);
}

}  // namespace

bool IsDeterministic(const Node& node) {
  return node.subgraphs.empty() && !node.Has(Trait::kRandom) && std::ranges::all_of(node.parts, IsDeterministic);
}

bool TryFold(const Compilation& compilation, const Node& node, size_t largest_result) {
  Model& model = compilation.model;
  if (node.is_group() || !HasFixedInputs(model, node) || !IsDeterministic(node)) return false;
  if (KnownResultSize(model, node) > largest_result || StepsThroughLongSequence(model, node)) return false;
  const std::optional<Node> wide = WidenForFolding(compilation, node);
  const Node& evaluated = wide ? *wide : node;
  std::optional<std::vector<Tensor>> results = wide ? std::nullopt : ViewOfWeights(model, node);
  if (!results) results = Evaluate(compilation, evaluated, largest_result);
  if (!results) return false;

  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == kAbsent) continue;
    Value& declared = model[node.outputs[i]];
    if (evaluated.outputs[i] != node.outputs[i])
      SetConstant(declared, ChangeWidth((*results)[i], declared.type.data_type));
    SetConstant(model[evaluated.outputs[i]], std::move((*results)[i]));
  }
  return true;
}

}  // namespace mortise::host
