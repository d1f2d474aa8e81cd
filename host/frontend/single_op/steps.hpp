// An entry as the operators that run: itself, on tensors in their origin shapes, and a TransData for each that is
// stored in another way.
#pragma once

#include <vector>

#include "frontend/single_op/parser.hpp"

namespace mortise::host {

// `entry` is completed, and so are the steps. They are in running order, and joined by the names of their operands.
// Throws if the padding of an input would count as data.
std::vector<SingleOpBuildParam> SplitIntoSteps(const SingleOpBuildParam& entry);

}  // namespace mortise::host
