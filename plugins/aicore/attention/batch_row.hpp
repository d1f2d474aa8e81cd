// One row of the batch in a launch of attention.
#pragma once

#include "attention/tiling.hpp"
#include "simd/attention.hpp"

namespace mortise::aicore {

// It borrows its members.
struct BatchRow {
  // Both ends grow with the query.
  Range Visible(size_t query) const {
    const int64_t position = std::min(sequence.first_position + static_cast<int64_t>(query), sequence.last_position);
    const int64_t keys = std::min(sequence.keys, static_cast<int64_t>(tiling.keys));
    const int64_t end = std::clamp<int64_t>(position + scoring.after + 1, 0, keys);
    return {std::clamp<int64_t>(position - scoring.before, 0, end), end};
  }

  template <class T = float>
  T* At(const View& x, size_t head, size_t row, size_t column = 0) const {
    return static_cast<T*>(x.data) + x.OffsetOf(index, operands.y, kHeadAxis) + head * x.strides[kHeadAxis] +
           row * x.strides[View::kRows] + column * x.strides[View::kColumns];
  }

  // The keys or values that a head of the queries reads.
  StridedMatrix Cached(const View& x, size_t head, Range keys) const {
    return {At(x, head / (tiling.heads / x.extents[kHeadAxis]), keys.begin), static_cast<size_t>(keys.size()),
            x.columns(), x.strides[View::kRows], x.strides[View::kColumns]};
  }

  // Settles the result of a query, if the sum over all its keys shows that its softmax is undefined.
  void Finish(size_t head, size_t query, float sum) const;
  // Makes the result of a query from the softmax and the mean of the values that each part of the keys left.
  void Merge(size_t head, size_t query, const RunningSoftmax* parts, const float* means) const;

  const AttentionOperands& operands;
  const Scoring& scoring;
  const Tiling& tiling;
  size_t index;
  Sequence sequence;
};

}  // namespace mortise::aicore
