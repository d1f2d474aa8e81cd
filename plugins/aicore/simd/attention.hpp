// The kernels of attention, besides the GEMM.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/copy.hpp"
#include "simd/rows.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

// A query's softmax over the keys so far: the largest logit, and the sum of exp(logit - largest).
struct RunningSoftmax {
  float largest;
  float sum;
};

// The scores of some queries for some keys. A logit is score * scale + bias, or minus infinity more where a flag is 0.
struct ScoreTile {
  float* scores;
  size_t rows;
  size_t keys;
  size_t stride;         // Whole cache lines.
  const Range* visible;  // For each row. The other keys get no weight, whatever their scores.
  float scale;
  Row bias;
  const uint8_t* flags;  // Null, or laid out like a bias and in its place.
  bool zero_if_nan;
  RunningSoftmax* running;  // For each row.
  float* y;                 // For each row, the weighted mean of the values so far.
  size_t y_stride;
  size_t y_columns;
};
// One step of an online softmax. It turns the scores into weights among all the keys so far, and shrinks y to the share
// that the earlier keys now have. So y is always a mean, and never overflows where the values do not.
void WeighScores(const ScoreTile& tile);

// One token's angles. The first 2 * pairs features of a head turn: neighbours with each other if they are interleaved,
// or else the first half with the second.
struct Rotation {
  const float* cosines;
  const float* sines;
  size_t pairs;
  bool is_interleaved;
};
// The heads are the rows of `x`, which are contiguous.
void RotateHeads(const Rotation& rotation, const StridedMatrix& x, float* y, size_t y_stride);

}  // namespace mortise::aicore
