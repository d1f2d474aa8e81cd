#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>

#include "graph/model_io.hpp"

namespace mortise::host {

// What an open dimension is taken to be when nothing says more: 1, or the nearest that its range allows.
inline int64_t SmallSize(DimRange range) { return range.high == 0 ? 0 : std::max<int64_t>(range.low, 1); }

// The sizes that the tensors which have data, and the fixed shapes of the others, give to names of dimensions.
std::map<std::string, int64_t> NamedSizes(std::span<const Port> inputs, std::span<const Tensor> tensors);

// Gives the inputs the shapes of the first gear that agrees with them and with the tensors that have data, if any does.
bool ChooseGear(std::span<const Gear> gears, std::span<const Tensor> tensors, std::span<Port> inputs);

// Fills the tensors that have no data: floats from [-1, 1), and 0 or 1 for integers, which then serve as indices and
// masks too. An open dimension takes its size from one of the same name, and is otherwise small.
void FillRandomInputs(std::span<const Port> inputs, uint64_t seed, std::span<Tensor> tensors);

}  // namespace mortise::host
