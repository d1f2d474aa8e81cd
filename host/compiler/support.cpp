#include "compiler/support.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "compiler/place.hpp"
#include "compiler/simplify.hpp"

namespace mortise::host {
namespace {

// For a node in a subgraph or a function, it says which that is.
void AddRefusals(const Node& node, bool is_inner, NodeSupport& support) {
  for (Refusal refusal : node.refusals) {
    if (is_inner) refusal.reason = StrCat("for ", Describe(node), " inside it, ", refusal.reason);
    if (!std::ranges::contains(support.refusals, refusal)) support.refusals.push_back(std::move(refusal));
  }
}

}  // namespace

std::vector<NodeSupport> FindSupport(Model model, const StoreSet& stores, const CompileOptions& options) {
  // By origin. Those of a subgraph's nodes follow that of its owner.
  std::map<size_t, std::string> first_outputs;
  for (const Node& node : model.graph.nodes) {
    const auto output = std::ranges::find_if(node.outputs, [](ValueId id) { return id != kAbsent; });
    first_outputs[node.origins[0]] = output != node.outputs.end() ? model[*output].name : "";
  }
  const Denials none;
  const Compilation compilation{model, stores, options, none};
  Simplify(compilation, model.graph);
  PlaceAndFold(compilation);

  std::map<size_t, NodeSupport> found;
  const auto add = [&](const Node& node, const Node& placed) {
    const bool is_supported = placed.store != kUnplaced && !MissesRequiredStore(compilation, placed);
    for (const size_t origin : node.origins) {
      const auto& [owner, output] = *std::prev(first_outputs.upper_bound(origin));
      NodeSupport& support = found.try_emplace(owner, output).first->second;
      support.is_work = support.is_work || IsRealWork(model, node);
      // Why a node is not supported matters more than why its parts went where they did.
      if (support.is_supported && !is_supported) support = {output, false, support.is_work};
      if (support.is_supported == is_supported)
        AddRefusals(node, node.op->type != model.origins[owner].op_type || origin != owner, support);
    }
  };
  ForEachNode(model.graph, [&](const Node& node) {
    if (!node.is_group()) add(node, node);
    for (const Node& member : node.members) add(member, node);
  });
  for (auto& [origin, support] : found) {
    if (!support.is_supported) support.refusals.append_range(stores.absent());
  }
  return found | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace mortise::host
