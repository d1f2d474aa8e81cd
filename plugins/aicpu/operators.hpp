#pragma once

#include <vector>

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

// Every operator that aicpu implements.
std::vector<Op> Operators();

}  // namespace mortise::aicpu
