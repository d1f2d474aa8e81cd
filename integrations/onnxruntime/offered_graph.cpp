#include "offered_graph.hpp"

#include <algorithm>
#include <set>

#include "values.hpp"

namespace mortise::ort {

std::vector<size_t> OfferedNode::reads() const {
  std::vector<size_t> all = inputs;
  all.append_range(captures);
  return all;
}

OfferedGraph::OfferedGraph(Ort::ConstGraph graph, Translator& translator) {
  std::map<std::string, size_t> positions;
  const auto positions_of = [&](const std::vector<Ort::ConstValueInfo>& operands) {
    std::vector<size_t> found;
    for (const Ort::ConstValueInfo& operand : operands) {
      if (operand == nullptr || operand.IsConstantInitializer()) continue;
      const auto [entry, is_new] = positions.try_emplace(operand.GetName(), values.size());
      if (is_new) values.push_back({.info = ToProto(operand), .is_graph_output = operand.IsGraphOutput()});
      found.push_back(entry->second);
    }
    return found;
  };
  for (const Ort::ConstNode& source : graph.GetNodes()) {
    OfferedNode node{source, positions_of(source.GetInputs()), positions_of(source.GetImplicitInputs()),
                     positions_of(source.GetOutputs())};
    for (const size_t value : node.reads()) values[value].readers.push_back(nodes.size());
    for (const size_t value : node.outputs) values[value].producer = nodes.size();
    node.is_left = !source.GetEpName().empty() || node.outputs.empty();
    try {
      if (!node.is_left) node.fragment = translator.Translate(source);
    } catch (const Error& error) {
      if (error.code() != Code::kUnsupported) throw;
      node.is_left = true;
      node.reason = error.what();
    }
    nodes.push_back(std::move(node));
  }
}

Border OfferedGraph::BorderOf(std::span<const size_t> group) const {
  const auto is_inside = [&](size_t node) { return std::ranges::binary_search(group, node); };
  std::set<size_t> inputs;
  Border border;
  for (const size_t node : group) {
    for (const size_t value : nodes[node].reads()) {
      if (!values[value].producer || !is_inside(*values[value].producer)) inputs.insert(value);
    }
    for (const size_t value : nodes[node].outputs) {
      if (values[value].is_graph_output || !std::ranges::all_of(values[value].readers, is_inside))
        border.outputs.push_back(value);
    }
  }
  border.inputs.assign_range(inputs);
  return border;
}

Part OfferedGraph::PartOf(std::span<const size_t> group) const {
  Part part;
  for (const size_t node : group) part.fragment.Append(nodes[node].fragment);
  const Border border = BorderOf(group);
  for (const size_t value : border.inputs) part.inputs.push_back(values[value].info);
  for (const size_t value : border.outputs) part.outputs.push_back(values[value].info);
  return part;
}

}  // namespace mortise::ort
