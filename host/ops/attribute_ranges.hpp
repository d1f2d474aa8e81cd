#pragma once

#include "graph/graph.hpp"

namespace mortise::host {

// Throws if an integer attribute of a standard operator is one that no shapes could make valid. Schemas give no ranges,
// and a shape rule checks them only once it knows the shapes, while rules and stores divide and index by them.
void CheckAttributeRanges(const Operator& op);

}  // namespace mortise::host
