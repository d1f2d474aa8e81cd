#pragma once

#include "graph/tensor.hpp"

namespace mortise::host {

// The numbers of a tensor, or of all the tensors of a sequence, as one vector of float64. Strings give none.
Tensor NumbersIn(const Tensor& value);

}  // namespace mortise::host
