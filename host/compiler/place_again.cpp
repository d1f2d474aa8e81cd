#include "compiler/place_again.hpp"

#include <algorithm>

#include "compiler/place.hpp"
#include "graph/narrow.hpp"

namespace mortise::host {
namespace {

// Whether the node can be offered as it stands. Which width a narrow value is computed in depends on its neighbours
// too, so that is decided only for a whole model.
bool CanMoveAlone(const Model& model, const Node& node) {
  bool can_move = true;
  const auto check = [&](ValueId id) {
    const Value& value = model[id];
    const bool is_released = value.constant && !value.constant->data;
    can_move = can_move && !is_released && !IsNarrow(value.type) && value.twin == kAbsent;
  };
  node.ForEachRead(check);
  node.ForEachOutput(check);
  return can_move && std::ranges::all_of(node.members, [&](const Node& member) { return CanMoveAlone(model, member); });
}

bool IsDenied(const Compilation& compilation, const Node& node) {
  if (node.store < 0) return false;
  const std::string& store = compilation.stores[node.store].name();
  const Denials& denials = compilation.denials;
  return denials.Find(store, node, /*in_group=*/false) != nullptr ||
         (node.is_group() && denials.Find(store, node, /*in_group=*/true) != nullptr);
}

// Takes the denied nodes from their stores, and dissolves those that are groups. False if one cannot move alone.
bool Unplace(const Compilation& compilation, Graph& graph) {
  std::vector<Node> nodes;
  nodes.reserve(graph.nodes.size());
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) {
      if (!Unplace(compilation, subgraph)) return false;
    }
    if (!IsDenied(compilation, node)) {
      nodes.push_back(std::move(node));
    } else if (!CanMoveAlone(compilation.model, node)) {
      return false;
    } else if (node.is_group()) {
      nodes.append_range(node.members);
    } else {
      node.store = kUnplaced;
      node.compiled = nullptr;
      nodes.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(nodes);
  return true;
}

}  // namespace

OrRefusals<std::unique_ptr<CompiledModel>> PlaceAgain(const CompiledModel& old, const CompileOptions& options,
                                                      const Denials& denials) {
  // Probes are attached to the nodes of one placement, and a file has one table of constants for each store.
  if (!options.observers.empty() || old.recording == Recording::kOn) return nullptr;
  // It has let go of weights that stores would need to plan even the nodes that stay.
  if (old.is_closed) return nullptr;
  const Phase phase(options.tracer, "compile", "place again");
  auto result = std::make_unique<CompiledModel>(old.model, old.stores);
  for (size_t store = 0; store < old.work.size(); ++store) result->work[store].records = old.work[store].records;
  const Compilation compilation{result->model, *result->stores, options, denials};
  if (!Unplace(compilation, result->model.graph)) return nullptr;
  Place(compilation, result->model.graph);
  CheckPlacement(compilation);
  TakeSequencesToHost(compilation, result->model.graph);
  if (LateRefusals refusals = CompileNewNodes(*result); !refusals.empty()) return std::unexpected(std::move(refusals));
  return result;
}

}  // namespace mortise::host
