#pragma once

#include "operation.hpp"

namespace mortise::aicore {

// For an element-wise node, or a group of them, whose sizes come at launch.
Factory MakeElementwiseForLengths;

}  // namespace mortise::aicore
