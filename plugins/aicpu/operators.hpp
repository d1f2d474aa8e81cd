#pragma once

#include <vector>

#include "row.hpp"

namespace mortise::aicpu {

// Every operator that aicpu implements.
std::vector<Op> Operators();
// Those of ai.onnx.ml, which have a table of their own in ml/.
std::vector<Op> MlOperators();

Op ToOp(const Row& row);

}  // namespace mortise::aicpu
