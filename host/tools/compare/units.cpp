#include "tools/compare/units.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "graph/narrow.hpp"

namespace mortise::host {

std::vector<Unit> FindUnits(const Model& source, const CompiledModel& compiled, const std::string& store) {
  const Model& placed = compiled.model;
  // The parts of one function may be in several groups, which then cannot be told apart by the user's values.
  boost::disjoint_sets_with_storage<> together(source.origins.size());
  std::vector<bool> is_placed(source.origins.size());
  ForEachNode(placed.graph, [&](const Node& node) {
    for (const size_t origin : node.origins) {
      together.union_set(node.origins[0], origin);
      is_placed[origin] = true;
    }
  });

  std::map<size_t, Unit> units;
  std::vector<size_t> order;
  ForEachNode(placed.graph, [&](const Node& node) {
    if (IsWidthConversion(placed, node)) return;
    const size_t key = together.find_set(node.origins[0]);
    const bool is_new = !units.contains(key) || !std::ranges::contains(order, key);
    Unit& unit = units[key];
    node.ForEachOutput([&](ValueId id) {
      if (Declared(placed, id) < std::ssize(source.values)) unit.outputs.insert(Declared(placed, id));
    });
    if (node.store != compiled.stores->Find(store) || IsShapeArithmetic(placed, node)) return;
    node.ForEachRead([&](ValueId id) { unit.is_widened = unit.is_widened || Declared(placed, id) != id; });
    if (node.is_group()) unit.group = node.op->type;
    if (is_new) order.push_back(key);
  });
  ForEachNode(source.graph, [&](const Node& node) {
    if (is_placed[node.origins[0]]) units[together.find_set(node.origins[0])].nodes.push_back(&node);
  });

  std::vector<Unit> ordered;
  for (const size_t key : order) {
    if (std::ranges::none_of(units[key].nodes, &Node::is_control_flow)) ordered.push_back(std::move(units[key]));
  }
  return ordered;
}

}  // namespace mortise::host
