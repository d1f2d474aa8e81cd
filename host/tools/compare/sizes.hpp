// The sizes that open dimensions get when compare makes up inputs. One size would hide most faults.
#pragma once

#include <span>
#include <vector>

#include "graph/model_io.hpp"

namespace mortise::host {

// The model's inputs, several times over, with other shapes for those that `given` has no data for. They are the gears,
// if there are any. The first is the smallest, and the only one if nothing is open.
std::vector<std::vector<Port>> SizesToTry(const ModelDesc& desc, std::span<const Tensor> given);

}  // namespace mortise::host
