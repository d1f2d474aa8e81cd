#include "compiler/dequantized_weights.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "compiler/fold.hpp"
#include "graph/narrow.hpp"

namespace mortise::host {
namespace {

// The values that lead to a node which the store lists, or might fuse.
std::set<ValueId> ValuesOfInterest(const Store& store, const Graph& graph) {
  std::set<ValueId> values;
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (node.store != kUnplaced) continue;
    const auto is_of_interest = [&](ValueId id) { return values.contains(id); };
    if (store.fusion() || store.Find(*node.op) != nullptr || std::ranges::any_of(node.outputs, is_of_interest))
      node.ForEachRead([&](ValueId id) { values.insert(id); });
  }
  return values;
}

// Weights of any size may become floats, and be transposed or reshaped as such. They may not grow further.
size_t SizeAsFloats(const Model& model, ValueId id) {
  if (id == kAbsent || !model[id].constant || !model[id].type.shape) return 0;
  return ElementCount(*model[id].type.shape) * sizeof(float);
}

}  // namespace

bool DequantizesWeights(const Model& model, const Node& node) {
  return node.Has(Trait::kFoldedAfterPlacement) &&
         std::ranges::all_of(node.inputs, [&](ValueId id) { return id == kAbsent || model[id].constant; });
}

DequantizedWeights::DequantizedWeights(const Compilation& compilation, const Store& store, Graph& graph)
    : model_(compilation.model) {
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) { return DequantizesWeights(model_, node); })) return;
  const std::set<ValueId> wanted = ValuesOfInterest(store, graph);
  std::set<ValueId> made;
  std::erase_if(graph.nodes, [&](const Node& node) {
    const bool is_candidate = DequantizesWeights(model_, node) ||
                              std::ranges::any_of(node.inputs, [&](ValueId id) { return made.contains(id); });
    if (node.store != kUnplaced || !is_candidate || !wanted.contains(node.outputs[0])) return false;
    if (!TryFold(compilation, node, std::max(kLargestFoldedResult, SizeAsFloats(model_, node.inputs[0])))) return false;
    node.ForEachOutput([&](ValueId id) { made.insert(id); });
    folded_.push_back(node);
    return true;
  });
}

void DequantizedWeights::RestoreUnused(Graph& graph) {
  if (folded_.empty()) return;
  std::set<ValueId> used;
  const auto use_inputs = [&](const Node& node) {
    node.ForEachRead([&](ValueId id) { used.insert(Declared(model_, id)); });
  };
  for (const Node& node : graph.nodes) {
    if (node.store != kUnplaced) use_inputs(node);
  }
  std::vector<Node> restored;
  for (Node& node : folded_ | std::views::reverse) {
    if (std::ranges::any_of(node.outputs, [&](ValueId id) { return used.contains(id); })) {
      use_inputs(node);
      continue;
    }
    node.ForEachOutput([&](ValueId id) {
      model_[id].constant.reset();
      if (model_[id].twin != kAbsent) model_[model_[id].twin].constant.reset();
    });
    restored.push_back(std::move(node));
  }
  graph.nodes.insert_range(graph.nodes.begin(), restored | std::views::reverse | std::views::as_rvalue);
}

}  // namespace mortise::host
