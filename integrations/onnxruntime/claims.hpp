// Which nodes of a graph we take, and in which groups.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine.hpp"
#include "offered_graph.hpp"

namespace mortise::ort {

struct ClaimRules {
  std::function<std::map<std::string, NodeSupport>(const Part&)> find_support;
  bool has_cpu_fallback;
  bool passes_captures;  // A fused node is given even the values that only its subgraphs read.
};

struct Claims {
  std::vector<Group> groups;         // No path leaves one and comes back to it. The stores take each as it is.
  std::vector<NodeSupport> support;  // By node.
};

// Marks each node that is in no group as left.
Claims FindClaims(OfferedGraph& graph, const ClaimRules& rules);

}  // namespace mortise::ort
