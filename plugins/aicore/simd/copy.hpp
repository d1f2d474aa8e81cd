// Copies of matrices into another layout.
#pragma once

#include <cstddef>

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

}  // namespace mortise::aicore
