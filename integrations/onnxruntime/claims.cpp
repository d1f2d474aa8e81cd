#include "claims.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace mortise::ort {
namespace {

class Claimer {
 public:
  Claimer(OfferedGraph& graph, const ClaimRules& rules)
      : graph_(graph), nodes_(graph.nodes), rules_(rules), support_(nodes_.size()) {}

  // What the stores take depends on where the graph is cut: a pattern may be broken, or a shape no longer known. So
  // they are asked about each group as it will be compiled, until no answer changes the groups.
  Claims Run() && {
    std::vector<Group> groups;
    std::set<Group> examined;
    do {
      has_refused_ = false;
      groups = MakeGroups();
      for (const Group& group : groups) CheckBorder(group);
      if (has_refused_) continue;
      for (const Group& group : groups) {
        if (examined.insert(group).second) Examine(group);
      }
    } while (has_refused_);

    std::erase_if(groups, [&](const Group& group) {
      if (IsWorthRunning(group)) return false;
      for (const size_t node : group) Refuse(node, "");
      return true;
    });
    return {std::move(groups), std::move(support_)};
  }

 private:
  void Refuse(size_t node, std::string why) {
    if (!nodes_[node].refusal) nodes_[node].refusal = std::move(why);
    has_refused_ = true;
  }

  // The graph runs in stages: ONNX Runtime's are even, and ours odd. Each of ours is a group.
  std::vector<Group> MakeGroups() {
    std::vector<size_t> stages(nodes_.size());
    std::vector<bool> is_constant(nodes_.size(), true);
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (const size_t value : nodes_[node].reads()) {
        const std::optional<size_t> producer = graph_.values[value].producer;
        if (producer) stages[node] = std::max(stages[node], stages[*producer]);
        is_constant[node] = is_constant[node] && producer && is_constant[*producer];
      }
      if (IsOurs(stages[node]) == nodes_[node].refusal.has_value()) ++stages[node];
    }
    for (const size_t node : std::views::iota(size_t{0}, nodes_.size()) | std::views::reverse) {
      if (is_constant[node] && IsOurs(stages[node])) MoveToFirstReader(node, stages);
    }
    std::map<size_t, Group> groups;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (IsOurs(stages[node])) groups[stages[node]].push_back(node);
    }
    return groups | std::views::values | std::ranges::to<std::vector>();
  }

  static bool IsOurs(size_t stage) { return stage % 2 == 1; }

  // ONNX Runtime leaves quantised weights to be dequantised. Apart from their reader, they would be no constant to it.
  void MoveToFirstReader(size_t node, std::vector<size_t>& stages) {
    size_t first = SIZE_MAX;
    for (const size_t value : nodes_[node].outputs) {
      for (const size_t reader : graph_.values[value].readers) first = std::min(first, stages[reader]);
    }
    if (first == SIZE_MAX) return;
    stages[node] = IsOurs(first) ? first : first - 1;
    if (!IsOurs(first) && rules_.has_cpu_fallback) Refuse(node, "");
  }

  void CheckBorder(const Group& group) {
    const auto readers_of = [&](size_t value) {
      return graph_.values[value].readers |
             std::views::filter([&](size_t node) { return std::ranges::binary_search(group, node); });
    };
    const auto why_not = [&](size_t value) -> std::optional<std::string> {
      const onnx::ValueInfoProto& info = graph_.values[value].info;
      if (info.type().has_tensor_type()) return std::nullopt;
      return StrCat("'", info.name(), "' is no tensor of a type that ONNX Runtime can exchange with a provider");
    };
    const Border border = graph_.BorderOf(group);
    for (const size_t value : border.outputs) {
      if (const auto why = why_not(value)) Refuse(*graph_.values[value].producer, *why);
    }
    for (const size_t value : border.inputs) {
      std::optional<std::string> why = why_not(value);
      const auto is_operand = [&](size_t node) { return std::ranges::contains(nodes_[node].inputs, value); };
      if (!why && !rules_.passes_captures && std::ranges::none_of(readers_of(value), is_operand)) why = "";
      if (!why) continue;
      for (const size_t node : readers_of(value)) Refuse(node, *why);
    }
  }

  // Returns false if it has refused a node.
  bool Examine(std::span<const size_t> group) {
    std::map<std::string, NodeSupport> found;
    try {
      found = rules_.find_support(graph_.PartOf(group));
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument && error.code() != Code::kUnsupported) throw;
      RefuseCulprits(group, error.what());
      return false;
    }
    bool is_supported = true;
    for (const size_t node : group) {
      const auto entry = found.find(graph_.values[nodes_[node].outputs[0]].info.name());
      support_[node] = entry != found.end() ? entry->second : NodeSupport{.is_supported = true};
      if (support_[node].is_supported) continue;
      Refuse(node, support_[node].refusals);
      is_supported = false;
    }
    return is_supported;
  }

  // One node that Mortise cannot read, such as one with a newer attribute, fails the question about all. Halving finds
  // it. If both halves pass, the fault shows only in the whole, which is then cut.
  void RefuseCulprits(std::span<const size_t> group, const std::string& error) {
    const size_t half = group.size() / 2;
    const bool first_passes = half == 0 || Examine(group.first(half));
    const bool second_passes = half == 0 || Examine(group.subspan(half));
    if (first_passes && second_passes) Refuse(group[half], error);
  }

  // Views and shape arithmetic cost ONNX Runtime less than handing their values over would.
  bool IsWorthRunning(const Group& group) const {
    if (graph_.BorderOf(group).outputs.empty()) return false;
    return !rules_.has_cpu_fallback || group.size() == nodes_.size() ||
           std::ranges::any_of(group, [&](size_t node) { return support_[node].is_work; });
  }

  OfferedGraph& graph_;
  std::vector<OfferedNode>& nodes_;
  const ClaimRules& rules_;
  std::vector<NodeSupport> support_;
  bool has_refused_ = false;
};

}  // namespace

Claims FindClaims(OfferedGraph& graph, const ClaimRules& rules) { return Claimer(graph, rules).Run(); }

}  // namespace mortise::ort
