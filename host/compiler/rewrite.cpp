#include "compiler/rewrite.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_set>

#include "compiler/patterns.hpp"
#include "compiler/simplify.hpp"
#include "compiler/widen.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

// `decompose` returns the nodes that replace an unplaced one, or nothing.
template <class Decomposer>
bool Split(Graph& graph, const Decomposer& decompose) {
  const auto may_split = [](const Node& node) { return node.store == kUnplaced && HasFunctionBody(*node.op); };
  if (std::ranges::none_of(graph.nodes, may_split)) return false;
  bool changed = false;
  std::vector<Node> nodes;
  nodes.reserve(graph.nodes.size());
  for (Node& node : graph.nodes) {
    if (auto parts = may_split(node) ? decompose(node) : std::nullopt) {
      std::ranges::move(*parts, std::back_inserter(nodes));
      changed = true;
    } else {
      nodes.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(nodes);
  return changed;
}

// A body that does not suit the node is no failure yet, since a later store may take the node whole.
std::optional<std::vector<Node>> DecomposeIfValid(const Compilation& compilation, const Node& node) {
  try {
    return Decompose(compilation, node);
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
    return std::nullopt;
  }
}

}  // namespace

void JoinPatterns(const Compilation& compilation, StoreId store, Graph& graph) {
  const Edges edges(compilation.model, graph);
  std::unordered_set<const Node*> absorbed;
  std::vector<std::pair<Node*, Node>> replacements;
  for (Node& last : graph.nodes) {
    std::optional<Match> match = MatchPattern(compilation.model, edges, last);
    if (!match || std::ranges::any_of(match->parts, [&](const Node* part) { return absorbed.contains(part); }))
      continue;
    Node whole{.name = last.name, .op = match->op, .inputs = match->inputs, .outputs = last.outputs};
    for (const Node* part : match->parts) {
      whole.origins.append_range(part->origins);
      for (const Refusal& refusal : part->refusals) AddRefusal(whole, refusal);
    }
    if (IsShapeArithmetic(compilation.model, whole) || Ask(compilation, store, whole)) continue;
    absorbed.insert(match->parts.begin(), match->parts.end());
    replacements.emplace_back(&last, std::move(whole));
  }
  for (auto& [last, whole] : replacements) *last = std::move(whole);
  if (!replacements.empty()) RemoveDeadNodes(graph.nodes, graph.outputs);
}

bool SplitFunctionsFor(const Compilation& compilation, StoreId store, Graph& graph, bool may_widen) {
  Model& model = compilation.model;
  const Store& taker = compilation.stores[store].store();
  // Building a body is slow. If the store does not list a part of an operator, other nodes of that operator are not
  // tried.
  std::set<std::pair<std::string, std::string>> hopeless;
  const auto takes = [&](const Node& part) {
    if (part.is_view() || IsShapeArithmetic(model, part)) return true;
    if (part.store != kUnplaced) return false;
    if (!Ask(compilation, store, part)) return true;
    const std::optional<Node> wide =
        may_widen && taker.Find(*part.op) != nullptr ? TryWiden(model, part) : std::nullopt;
    return wide && !Ask(compilation, store, *wide);
  };
  const auto decompose = [&](const Node& node) -> std::optional<std::vector<Node>> {
    if (IsShapeArithmetic(model, node) || node.Has(Trait::kUnsoundBody) ||
        hopeless.contains({node.op->domain, node.op->type}))
      return std::nullopt;
    const size_t value_count = model.values.size();
    std::map<ValueId, Value> outputs;
    node.ForEachOutput([&](ValueId id) { outputs[id] = model[id]; });
    if (std::optional<std::vector<Node>> parts = DecomposeIfValid(compilation, node)) {
      const auto refused = std::ranges::find_if_not(*parts, takes);
      if (refused == parts->end()) return parts;
      if (taker.Find(*refused->op) == nullptr) hopeless.emplace(node.op->domain, node.op->type);
    }
    model.TruncateValues(value_count);
    for (auto& [id, value] : outputs) model[id] = std::move(value);
    return std::nullopt;
  };
  return Split(graph, decompose);
}

bool SplitUnplacedFunctions(const Compilation& compilation, Graph& graph) {
  return Split(graph, [&](const Node& node) { return Decompose(compilation, node); });
}

}  // namespace mortise::host
