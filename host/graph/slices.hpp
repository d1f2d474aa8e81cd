// Taking tensors apart along an axis and putting them together, as loops do with their inputs and outputs.
#pragma once

#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// One tensor for each position on `axis`, without that axis.
std::vector<Tensor> Unstack(const Tensor& tensor, size_t axis);

// The reverse. Throws unless every slice is of `slice_type`.
Tensor Stack(const std::vector<Tensor>& slices, const ValueType& slice_type, size_t axis);

// The tensors of a sequence, or else the one tensor that the value is.
std::vector<Tensor> TensorsIn(const Tensor& value);

Tensor ZerosLike(const Tensor& tensor);

// The elements of a type that is narrower than a byte, with a byte for each, and back.
std::string UnpackBits(std::string_view packed, size_t count, size_t bits);
std::string PackBits(std::string_view bytes, size_t bits);

}  // namespace mortise::host
