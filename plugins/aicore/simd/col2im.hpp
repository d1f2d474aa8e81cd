// The step of a transposed convolution that spreads one tap's products over the image.
#pragma once

#include "simd/copy.hpp"

namespace mortise::aicore {

// Adds the contiguous rows of `from` to rows that are `to_stride` apart. `factors` is null, or has one for each column.
void AccumulateRows(const StridedMatrix& from, const float* factors, float* to, size_t to_stride);

}  // namespace mortise::aicore
