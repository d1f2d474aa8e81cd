// A tensor seen as a batch of matrices.
#pragma once

#include <algorithm>

#include "layout.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {

struct Matrices {
  // `shape` is that of an ND tensor. One with fewer than two axes is taken as a single row.
  explicit Matrices(Dims shape) : dims(shape.ToVector()) {
    if (dims.size() < 2) dims.insert(dims.begin(), 2 - dims.size(), 1);
    strides = StridesOf(dims);
  }

  // The same elements with axis i where axis permutation[i] was.
  Matrices Transposed(Dims permutation) const {
    Matrices result = *this;
    for (size_t axis = 0; axis < permutation.size(); ++axis) {
      result.dims[axis] = dims[permutation[axis]];
      result.strides[axis] = strides[permutation[axis]];
    }
    return result;
  }

  size_t rows() const { return dims[dims.size() - 2]; }
  size_t columns() const { return dims.back(); }
  size_t row_stride() const { return strides[dims.size() - 2]; }
  size_t column_stride() const { return strides.back(); }
  Dims batch() const { return Dims(dims).first(dims.size() - 2); }
  Strides batch_strides() const { return {strides.begin(), strides.end() - 2}; }
  StridedMatrix At(const float* data) const { return {data, rows(), columns(), row_stride(), column_stride()}; }

  Shape dims;
  Strides strides;
};

}  // namespace mortise::aicore
