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
    for (size_t left_before = SIZE_MAX; std::exchange(left_before, left_count_) != left_count_;) {
      groups = MakeGroups();
      for (const Group& group : groups) CheckBorder(group);
      if (left_count_ != left_before) continue;
      for (const Group& group : groups) {
        if (examined.insert(group).second) Examine(group);
      }
    }
    std::erase_if(groups, [&](const Group& group) {
      if (IsWorthRunning(group)) return false;
      for (const size_t node : group) Leave(node);
      return true;
    });
    return {std::move(groups), std::move(support_)};
  }

 private:
  void Leave(size_t node, std::string reason = "") {
    if (std::exchange(nodes_[node].is_left, true)) return;
    nodes_[node].reason = std::move(reason);
    ++left_count_;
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
      if (IsOurs(stages[node]) == nodes_[node].is_left) ++stages[node];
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
    if (!IsOurs(first) && rules_.has_cpu_fallback) Leave(node);
  }

  void CheckBorder(const Group& group) {
    const Border border = graph_.BorderOf(group);
    for (const size_t value : border.outputs) KeepOutUnlessTensor(value);
    for (const size_t value : border.inputs) {
      KeepOutUnlessTensor(value);
      if (rules_.passes_captures) continue;
      auto readers = graph_.values[value].readers |
                     std::views::filter([&](size_t node) { return std::ranges::binary_search(group, node); });
      const auto has_as_operand = [&](size_t node) { return std::ranges::contains(nodes_[node].inputs, value); };
      if (std::ranges::any_of(readers, has_as_operand)) continue;
      for (const size_t node : readers) Leave(node);
    }
  }

  // Leaves all that make or read the value, and so on through their other values that cannot cross.
  void KeepOutUnlessTensor(size_t first) {
    for (std::vector<size_t> pending{first}; !pending.empty();) {
      const OfferedValue& value = graph_.values[pending.back()];
      pending.pop_back();
      if (value.info.type().has_tensor_type()) continue;
      std::vector<size_t> users = value.readers;
      if (value.producer) users.push_back(*value.producer);
      for (const size_t node : users) {
        if (nodes_[node].is_left) continue;
        Leave(node, StrCat("'", value.info.name(), "' is no tensor of a type that can be exchanged with a provider"));
        pending.append_range(nodes_[node].reads());
        pending.append_range(nodes_[node].outputs);
      }
    }
  }

  void Examine(std::span<const size_t> group) {
    std::map<std::string, NodeSupport> found;
    try {
      found = rules_.find_support(WithUnreadNodes(group));
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument && error.code() != Code::kUnsupported) throw;
      return LeaveCulprits(group, error.what());
    }
    for (const size_t node : group) {
      const auto entry = found.find(graph_.values[nodes_[node].outputs[0]].info.name());
      support_[node] = entry != found.end() ? entry->second : NodeSupport{.is_supported = true};
      if (!support_[node].is_supported) Leave(node, support_[node].refusals);
    }
  }

  // Mortise would drop a node that nothing reads, but ONNX Runtime takes a claim to mean that we can run it.
  Part WithUnreadNodes(std::span<const size_t> group) const {
    Part part = graph_.PartOf(group);
    const auto is_read = [&](size_t id) {
      return graph_.values[id].is_graph_output || !graph_.values[id].readers.empty();
    };
    for (const size_t node : group) {
      if (std::ranges::none_of(nodes_[node].outputs, is_read))
        part.outputs.push_back(graph_.values[nodes_[node].outputs[0]].info);
    }
    return part;
  }

  // One node that Mortise cannot read, such as one with a newer attribute, fails the question about all. Halving finds
  // it. If both halves pass, the fault shows only in the whole, which is then cut.
  void LeaveCulprits(std::span<const size_t> group, const std::string& error) {
    const size_t left_before = left_count_;
    const size_t half = group.size() / 2;
    if (half > 0) {
      Examine(group.first(half));
      Examine(group.subspan(half));
    }
    if (left_count_ == left_before) Leave(group[half], error);
  }

  // Views and shape arithmetic cost ONNX Runtime less than handing their values over would.
  bool IsWorthRunning(const Group& group) const {
    return !rules_.has_cpu_fallback || group.size() == nodes_.size() ||
           std::ranges::any_of(group, [&](size_t node) { return support_[node].is_work; });
  }

  OfferedGraph& graph_;
  std::vector<OfferedNode>& nodes_;
  const ClaimRules& rules_;
  std::vector<NodeSupport> support_;
  size_t left_count_ = 0;
};

}  // namespace

Claims FindClaims(OfferedGraph& graph, const ClaimRules& rules) { return Claimer(graph, rules).Run(); }

}  // namespace mortise::ort
