// Weights in blocks as a model's nodes hold them: a matrix of codes, with scales and zero points for blocks of each
// column.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mortise/node.hpp"

namespace mortise::aicore {

// A matrix of constants. Its strides count elements, several of which may share a byte.
struct BlockOperand {
  Value value;
  size_t column_stride = 0;
  size_t row_stride = 1;

  size_t IndexOf(size_t column, size_t row) const { return column * column_stride + row * row_stride; }
};

// Making one reads no data, so a loaded task can.
struct BlockSource {
  size_t depth;
  size_t columns;
  size_t bits;
  size_t block_size;
  BlockOperand codes;
  BlockOperand scales;
  BlockOperand zero_points;
  // The zero point of weights that have none, once signed codes are made unsigned by adding half of their range.
  float default_zero_point;
};

// Each of these needs a node that passed the check beside it.
Status CheckNBitWeights(Node matmul);
BlockSource NBitWeights(Node matmul);
// The rows of GatherBlockQuantized's table are the columns.
Status CheckBlockTable(Node gather);
BlockSource BlockTable(Node gather);
// The right side of a MatMul, with or without a Transpose between the two.
bool DequantizesByBlocks(Node dequantize, bool is_transposed);
BlockSource DequantizedWeights(Node dequantize, bool is_transposed);

}  // namespace mortise::aicore
