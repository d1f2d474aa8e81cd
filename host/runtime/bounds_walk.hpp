// Proves ranges for a model's outputs, from those of its inputs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/compile.hpp"
#include "graph/model_io.hpp"

namespace mortise::host::bounds {

// For each output, ranges that hold in every run whose inputs are within theirs. Absent if the rank is unknown.
// It visits each node once, on symbolic sizes, so a wide range costs neither time nor memory.
std::vector<std::optional<std::vector<DimRange>>> OutputRanges(const CompiledModel& compiled,
                                                               std::span<const Port> inputs);

}  // namespace mortise::host::bounds
