#include "tools/explain.hpp"

#include <algorithm>
#include <map>

#include "compiler/compilation.hpp"
#include "graph/narrow.hpp"
#include "ops/operators.hpp"
#include "ops/work.hpp"

namespace mortise::host {
namespace {

std::string NoteOn(const Model& model, const Node& node, const Origin& origin) {
  if (node.origins.size() > 1) return StrCat("part of a ", node.op->type);
  if (node.op->type != origin.op_type || node.name != origin.name) return "runs as the parts of its function";
  if (IsShapeArithmetic(model, node)) return "shape arithmetic";
  return node.inputs != origin.inputs || node.outputs != origin.outputs ? "widened to float32" : "";
}

Explanation::Kind KindOfWork(const Model& model, const Node& node) {
  using enum Explanation::Kind;
  if (node.is_control_flow()) return kControlFlow;
  if (IsShapeArithmetic(model, node)) return kShapeArithmetic;
  return node.is_view() ? kView : kWork;
}

// A pattern carries the refusals of all its parts. That a store lacks one part says nothing of the others.
bool IsAboutAnotherPart(const Model& model, const StoreSet& stores, const Node& pattern, size_t origin,
                        const Refusal& refusal) {
  const StoreId store = stores.Find(refusal.store);
  if (pattern.origins.size() < 2 || store == kUnplaced) return false;
  const auto is_about = [&](size_t part) {
    return refusal.reason == stores[store].store().WhyNotListed(OperatorOf(model.origins[part]));
  };
  return !is_about(origin) && std::ranges::any_of(pattern.origins, is_about);
}

void MarkBodies(const Node& owner, std::vector<Explanation>& nodes) {
  for (size_t subgraph = 0; subgraph < owner.subgraphs.size(); ++subgraph) {
    for (const Node& node : owner.subgraphs[subgraph].nodes) {
      for (const size_t origin : node.origins) {
        // Control flow in a function's body has the origin of the call, and so has all that it holds.
        if (origin != owner.origins[0]) nodes[origin].inside = {owner.origins[0], subgraph};
      }
    }
  }
}

}  // namespace

std::vector<Explanation> Explain(const Model& model, const StoreSet& stores) {
  std::vector<Explanation> nodes(model.origins.size(), {.note = "folded, or not needed"});

  // Views and shape arithmetic say little about where a split node's work is.
  std::vector<std::map<std::string, size_t>> work(nodes.size());
  const auto add = [&](const Node& node, const Node& placed) {
    const std::string store = placed.store == kHostStore ? "host" : stores[placed.store].name();
    const Explanation::Kind kind = KindOfWork(model, node);
    for (const size_t origin : node.origins) {
      Explanation& explanation = nodes[origin];
      if (!work[origin].contains(store)) explanation.stores.push_back(store);
      work[origin][store] += kind >= Explanation::Kind::kWork ? 1 : 0;
      explanation.kind = std::max(explanation.kind, kind);
      explanation.placed.push_back(&placed);
      if (placed.is_group() || placed.origins.size() > 1) explanation.fused = &placed;
      explanation.note = NoteOn(model, node, model.origins[origin]);
      for (const Refusal& refusal : node.refusals) {
        if (IsAboutAnotherPart(model, stores, node, origin, refusal)) continue;
        if (!std::ranges::contains(explanation.refusals, refusal)) explanation.refusals.push_back(refusal);
      }
    }
  };
  ForEachNode(model.graph, [&](const Node& node) {
    if (IsWidthConversion(model, node)) return;
    if (!node.is_group()) add(node, node);
    for (const Node& member : node.members) add(member, node);
    MarkBodies(node, nodes);
  });

  for (size_t i = 0; i < nodes.size(); ++i) {
    Explanation& node = nodes[i];
    if (node.stores.empty()) continue;
    std::ranges::stable_sort(node.stores, std::greater(), [&](const std::string& store) { return work[i][store]; });
    std::erase_if(node.refusals, [&](const Refusal& refusal) { return refusal.store == node.stores[0]; });
  }
  return nodes;
}

std::vector<double> FlopsOfOrigins(const Model& model, const TypeMap& types) {
  std::vector<double> flops(model.origins.size());
  const auto add = [&](const Node& node) {
    if (IsShapeArithmetic(model, node) || IsWidthConversion(model, node)) return;
    // The parts of a pattern are gone, and share its work by what each would have been alone.
    std::vector<double> weights;
    for (const size_t origin : node.origins) {
      const Origin& part = model.origins[origin];
      const Node alone{part.name, std::make_shared<Operator>(OperatorOf(part)), part.inputs, part.outputs};
      weights.push_back(node.origins.size() > 1 ? EstimateFlops(model, alone, types) : 1);
    }
    const double unit =
        EstimateFlops(model, node, types) / std::max(std::ranges::fold_left(weights, 0.0, std::plus()), 1.0);
    for (size_t i = 0; i < weights.size(); ++i) flops[node.origins[i]] += weights[i] * unit;
  };
  ForEachNode(model.graph, [&](const Node& node) {
    if (!node.is_group()) add(node);
    std::ranges::for_each(node.members, add);
  });
  return flops;
}

}  // namespace mortise::host
