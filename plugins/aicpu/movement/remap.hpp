#pragma once

#include <vector>

#include "common/cells.hpp"

namespace mortise::aicpu {

// For each position along an axis of the output, the position in the input that it shows, or kNowhere.
using AxisMap = std::vector<int64_t>;
inline constexpr int64_t kNowhere = -1;

// Fills `output` from input 0, with one map per axis. It leaves alone the cells that a map sends to kNowhere.
void Remap(const KernelContext& context, const std::vector<AxisMap>& maps, OutputCells& output);

}  // namespace mortise::aicpu
