// Copies of matrices into another layout.
#pragma once

#include <cstddef>

#include "simd/encoding.hpp"

namespace mortise::aicore {

struct StridedMatrix {
  const float* data;
  size_t rows;
  size_t columns;
  size_t row_stride;
  size_t column_stride;

  StridedMatrix Rows(size_t first, size_t count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  StridedMatrix Columns(size_t first, size_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
};

// Into rows that are `to_stride` apart.
void CopyMatrix(const StridedMatrix& from, float* to, size_t to_stride);

// Rounds contiguous rows to bfloat16, as the left side of a product. `to` may be `from.data`, with the same stride.
void RoundRows(const StridedMatrix& from, float* to, size_t to_stride);

// Into the panels that RunGemm reads, as float32 or bfloat16. The size is in words.
size_t PackedSize(size_t rows, size_t columns, Encoding encoding = Encoding::kFloat32);
void Pack(const StridedMatrix& from, float* packed, Encoding encoding = Encoding::kFloat32);

}  // namespace mortise::aicore
