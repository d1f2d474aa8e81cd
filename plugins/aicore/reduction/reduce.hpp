// The Reduce operators and the global pools, over any constant axes and in either format.
#pragma once

#include "table.hpp"

namespace mortise::aicore {

Check CheckReduce;
Factory MakeReduce;

// The axes that a node lists, sorted, and counted from the front if the rank is known.
Shape ListedAxes(Node reduce);
// The input's dims, with 1 on each axis that the node reduces.
Shape KeptDims(Node reduce);

}  // namespace mortise::aicore
