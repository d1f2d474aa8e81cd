#pragma once

#include <set>
#include <string>
#include <vector>

#include "compiler/compile.hpp"

namespace mortise::host {

// The fewest of the user's nodes that were placed together: one node, or those of a fused group.
struct Unit {
  std::vector<const Node*> nodes;  // Of the source, in order.
  std::set<ValueId> outputs;
  std::string group;        // Its type, if it is one.
  bool is_widened = false;  // The store reads narrow values as float32.
};

// Those that `store` has work in, in the order that they run.
std::vector<Unit> FindUnits(const Model& source, const CompiledModel& compiled, const std::string& store);

}  // namespace mortise::host
