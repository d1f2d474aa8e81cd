// FusedElementwise: any small graph of element-wise nodes with one result.
#pragma once

#include <vector>

#include "table.hpp"

namespace mortise::aicore {

// For such a group, or one element-wise node.
Factory MakeElementwise;

// `first` and the most nodes after it that have one result between them: each of the others is read only by these
// nodes. They are in the graph's order, and all but `first` are free nodes that `joins` lets through.
std::vector<Node> GrowToOneResult(const OfferedGraph& graph, Node first, const Accepts& joins);

}  // namespace mortise::aicore
