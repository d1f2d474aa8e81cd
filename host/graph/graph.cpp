#include "graph/graph.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <queue>
#include <ranges>

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

using Edges = std::vector<std::vector<size_t>>;

// Every node that could not be sorted has a producer that could not be either. Following those must reach a node twice,
// and the path between is a cycle.
std::vector<size_t> FindCycle(const Edges& producers, const std::vector<size_t>& waiting_for) {
  const auto waits = [&](size_t position) { return waiting_for[position] > 0; };
  std::vector<size_t> path;
  std::vector<bool> visited(producers.size());
  size_t position = 0;
  while (!waits(position)) ++position;
  for (; !visited[position]; position = *std::ranges::find_if(producers[position], waits)) {
    visited[position] = true;
    path.push_back(position);
  }
  return {std::ranges::find(path, position), path.end()};
}

}  // namespace

const Tensor* Operator::Find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &found->value;
}

int64_t Operator::Int(std::string_view attribute, int64_t fallback) const {
  const Span<const int64_t> values = Ints(attribute);
  return values.empty() ? fallback : values[0];
}

float Operator::Float(std::string_view attribute, float fallback) const {
  const Tensor* value = Find(attribute);
  const bool is_float = value != nullptr && value->data_type() == DataType::kFloat32 && value->size() == 1;
  return is_float ? value->elements<float>()[0] : fallback;
}

std::string_view Operator::String(std::string_view attribute, std::string_view fallback) const {
  const Tensor* value = Find(attribute);
  const bool is_string = value != nullptr && value->data_type() == DataType::kString && value->size() == 1;
  return is_string ? UnpackStrings(value->bytes(), 1)[0] : fallback;
}

Span<const int64_t> Operator::Ints(std::string_view attribute) const {
  const Tensor* value = Find(attribute);
  return value != nullptr && value->data_type() == DataType::kInt64 ? value->elements<int64_t>()
                                                                    : Span<const int64_t>();
}

std::string Describe(const Node& node) {
  if (!node.is_group()) return StrCat("node '", node.name, "' (", node.op->type, ")");
  return StrCat("the group of ", Join(node.members, ", ", Describe));
}

ValueId Model::AddValue(std::string name) {
  values.push_back({.name = std::move(name)});
  return static_cast<ValueId>(values.size() - 1);
}

void Model::TruncateValues(size_t count) {
  for (; values.size() > count; values.pop_back()) {
    if (const ValueId twin = values.back().twin; twin != kAbsent) values[twin].twin = kAbsent;
  }
}

void ForEachNode(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const Node& node : graph.nodes) {
    visit(node);
    for (const Graph& subgraph : node.subgraphs) ForEachNode(subgraph, visit);
  }
}

void ForEachNode(Graph& graph, const std::function<void(Node&)>& visit) {
  for (Node& node : graph.nodes) {
    visit(node);
    for (Graph& subgraph : node.subgraphs) ForEachNode(subgraph, visit);
  }
}

std::vector<size_t> SortNodes(std::vector<Node>& nodes) {
  boost::unordered_flat_map<ValueId, size_t> producer_of;
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i].ForEachOutput([&](ValueId id) { producer_of[id] = i; });

  const auto follows_its_producers = [&](const Node& node) {
    bool follows = true;
    node.ForEachRead([&](ValueId id) {
      const auto producer = producer_of.find(id);
      follows = follows && (producer == producer_of.end() || &nodes[producer->second] < &node);
    });
    return follows;
  };
  if (std::ranges::all_of(nodes, follows_its_producers)) return {};

  Edges producers(nodes.size());
  Edges consumers(nodes.size());
  std::vector<size_t> waiting_for(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].ForEachRead([&](ValueId id) {
      const auto producer = producer_of.find(id);
      if (producer == producer_of.end()) return;
      producers[i].push_back(producer->second);
      consumers[producer->second].push_back(i);
    });
    waiting_for[i] = producers[i].size();
    if (waiting_for[i] == 0) ready.push(i);
  }

  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const size_t consumer : consumers[order.back()]) {
      if (--waiting_for[consumer] == 0) ready.push(consumer);
    }
  }
  if (order.size() < nodes.size()) return FindCycle(producers, waiting_for);

  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  for (const size_t position : order) sorted.push_back(std::move(nodes[position]));
  nodes = std::move(sorted);
  return {};
}

std::vector<bool> FindDeadNodes(const std::vector<Node>& nodes, const std::vector<ValueId>& wanted) {
  boost::unordered_flat_set<ValueId> live(wanted.begin(), wanted.end());
  std::vector<bool> is_dead(nodes.size(), true);
  for (size_t i = nodes.size(); i-- > 0;) {
    nodes[i].ForEachOutput([&](ValueId id) { is_dead[i] = is_dead[i] && !live.contains(id); });
    if (!is_dead[i]) nodes[i].ForEachRead([&](ValueId id) { live.insert(id); });
  }
  return is_dead;
}

void RemoveDeadNodes(std::vector<Node>& nodes, const std::vector<ValueId>& wanted) {
  const std::vector<bool> is_dead = FindDeadNodes(nodes, wanted);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (is_dead[i]) nodes[i].op = nullptr;
  }
  std::erase_if(nodes, [](const Node& node) { return node.op == nullptr; });
}

}  // namespace mortise::host
