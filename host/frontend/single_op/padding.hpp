// Keeps the zeros that pad a blocked tensor from being taken for data.
#pragma once

#include "frontend/single_op/parser.hpp"

namespace mortise::host {

// Throws if the result of a completed entry would depend on where an input's data ends, and the entry does not say:
// the input has no origin shape, or one with -1 for a padded axis.
void CheckPadding(const SingleOpBuildParam& entry);

}  // namespace mortise::host
