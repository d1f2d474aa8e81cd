#include "compiler/place.hpp"

#include <algorithm>
#include <set>

#include "compiler/dequantized_weights.hpp"
#include "compiler/fuse.hpp"
#include "compiler/qdq.hpp"
#include "compiler/rewrite.hpp"
#include "compiler/simplify.hpp"
#include "compiler/widen.hpp"

namespace mortise::host {
namespace {

// A store gives each operator a cost, and has one turn for each different cost in its table. It fuses and rewrites in
// its first turn.
struct Turn {
  size_t preference;
  int cost;
  StoreId store;
  bool is_first;

  auto operator<=>(const Turn&) const = default;
};

std::set<Turn> OrderTurns(const Compilation& compilation) {
  std::vector<std::string> preferred = compilation.options.require;
  preferred.append_range(compilation.options.prefer);
  std::set<Turn> turns;
  for (StoreId id = 0; id < compilation.stores.size(); ++id) {
    const Store& store = compilation.stores[id].store();
    const auto preference = static_cast<size_t>(std::ranges::find(preferred, store.name()) - preferred.begin());
    std::set<int> costs;
    for (const auto& [type, op] : store.ops()) costs.insert(op.cost);
    if (costs.empty()) costs.insert(0);
    for (const int cost : costs) turns.insert({preference, cost, id, cost == *costs.begin()});
  }
  return turns;
}

// Shape arithmetic decides the plan, so it goes to other stores than the references only as a last resort.
void OfferNodes(const Compilation& compilation, const Turn& turn, Graph& graph, bool is_last_resort) {
  const Store& store = compilation.stores[turn.store].store();
  for (Node& node : graph.nodes) {
    if (node.store != kUnplaced) continue;
    const OpEntry* entry = store.Find(*node.op);
    // A store is asked in the turn of the operator's cost. In its first turn, it also says what it does not list.
    const bool is_due = entry != nullptr ? entry->cost == turn.cost : turn.is_first;
    if (!is_due) continue;
    const bool is_held_back = entry != nullptr && !store.is_reference() && IsShapeArithmetic(compilation.model, node);
    if (is_last_resort && !is_held_back) continue;
    const std::optional<std::string> reason = is_held_back && !is_last_resort
                                                  ? "shape arithmetic goes to the reference stores first"
                                                  : Ask(compilation, turn.store, node);
    if (reason) {
      AddRefusal(node, {store.name(), *reason});
    } else {
      node.store = turn.store;
    }
  }
}

bool HasUnplaced(const Graph& graph) { return std::ranges::contains(graph.nodes, kUnplaced, &Node::store); }

// `widen` is called before each round of offers, since splitting a function brings new nodes.
void OfferGraph(const Compilation& compilation, const Turn& turn, Graph& graph, const std::function<void()>& widen) {
  const bool may_rewrite = turn.is_first && compilation.options.optimize;
  if (widen) widen();
  if (may_rewrite) JoinPatterns(compilation, turn.store, graph);
  for (;;) {
    if (may_rewrite) FuseGroups(compilation, turn.store, graph);
    OfferNodes(compilation, turn, graph, false);
    if (!turn.is_first || !SplitFunctionsFor(compilation, turn.store, graph, /*may_widen=*/widen != nullptr)) return;
    if (widen) widen();
  }
}

// A store sees float16 and bfloat16 nodes first in the width that it prefers, and what it refuses then in float32.
void OfferInEachWidth(const Compilation& compilation, const Turn& turn, Graph& graph, Widener& widener) {
  const Store& store = compilation.stores[turn.store].store();
  if (store.prefers_float32()) {
    OfferGraph(compilation, turn, graph, [&] { widener.Widen(graph, [](const Node& /*node*/) { return false; }); });
  } else {
    OfferGraph(compilation, turn, graph, nullptr);
  }
  if (widener.HasNarrowNodes(graph)) {
    const auto is_listed = [&](const Node& node) { return store.Find(*node.op) != nullptr; };
    OfferGraph(compilation, turn, graph, [&] { widener.Widen(graph, is_listed); });
  }
  widener.Restore(graph);
}

// A store sees quantised nodes first as quantised operators, then as the file has them if it fuses, and last as float
// nodes with constant weights. A reference store computes them as they are written.
void TakeTurn(const Compilation& compilation, const Turn& turn, Graph& graph, Widener& widener) {
  const Store& store = compilation.stores[turn.store].store();
  if (!compilation.options.optimize || store.is_reference()) return OfferInEachWidth(compilation, turn, graph, widener);
  if (turn.is_first) {
    JoinQdqGroups(compilation, turn.store, graph);
    const auto dequantizes = [&](const Node& node) { return DequantizesWeights(compilation.model, node); };
    if (std::ranges::any_of(graph.nodes, dequantizes)) FuseGroups(compilation, turn.store, graph, dequantizes);
  }
  DequantizedWeights weights(compilation, store, graph);
  OfferInEachWidth(compilation, turn, graph, widener);
  weights.RestoreUnused(graph);
}

void PlaceGraph(const Compilation& compilation, const std::set<Turn>& turns, Graph& graph, Widener& widener) {
  const auto offer_to_all = [&](bool is_last_resort) {
    for (const Turn& turn : turns) OfferNodes(compilation, turn, graph, is_last_resort);
  };
  do {
    for (const Turn& turn : turns) {
      if (HasUnplaced(graph)) TakeTurn(compilation, turn, graph, widener);
    }
    offer_to_all(/*is_last_resort=*/true);
  } while (SplitUnplacedFunctions(compilation, graph));

  for (Node& node : graph.nodes) {
    if (!node.is_control_flow()) continue;
    for (Graph& subgraph : node.subgraphs) PlaceGraph(compilation, turns, subgraph, widener);
  }
  if (widener.Finish(graph)) {
    offer_to_all(/*is_last_resort=*/false);
    offer_to_all(/*is_last_resort=*/true);
  }
}

bool IsBetterOnHost(const Model& model, const Node& node) {
  if (node.op->traits.host_op == HostOp::kNone || IsShapeArithmetic(model, node)) return false;
  const auto is_sequence = [&](ValueId id) {
    return id != kAbsent && (model[id].type.kind & MORTISE_VALUE_SEQUENCE) != 0;
  };
  if (std::ranges::any_of(node.inputs, is_sequence) || std::ranges::any_of(node.outputs, is_sequence)) return true;
  // Only a value of a known size can be a view in a plan, so a store would copy any other.
  const ValueType& output = model[node.outputs[0]].type;
  return node.is_view() && (output.kind != 0 || output.data_type == DataType::kString);
}

}  // namespace

void TakeSequencesToHost(const Compilation& compilation, Graph& graph) {
  const CompileOptions& options = compilation.options;
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) TakeSequencesToHost(compilation, subgraph);
    if (node.store < 0 || !IsBetterOnHost(compilation.model, node)) continue;
    const Store& store = compilation.stores[node.store].store();
    const bool is_asked_for =
        std::ranges::contains(options.prefer, store.name()) || std::ranges::contains(options.require, store.name());
    if (store.is_reference() && !is_asked_for) node.store = kHostStore;
  }
}

void Place(const Compilation& compilation, Graph& graph) {
  Widener widener(compilation.model);
  PlaceGraph(compilation, OrderTurns(compilation), graph, widener);
}

void PlaceAndFold(const Compilation& compilation) {
  Place(compilation, compilation.model.graph);
  if (compilation.options.optimize) FoldAfterPlacement(compilation, compilation.model.graph);
}

}  // namespace mortise::host
