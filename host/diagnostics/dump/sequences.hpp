#pragma once

#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// The tensors of a sequence, or else the one tensor that the value is.
std::vector<Tensor> TensorsIn(const Tensor& value);

// The numbers of all those tensors, as one vector of float64. Strings give none.
Tensor NumbersIn(const Tensor& value);

}  // namespace mortise::host
