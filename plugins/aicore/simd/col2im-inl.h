// The kernel of col2im.hpp. layers.cpp includes this once for each instruction set.
#include "simd/col2im.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

inline void AddScaledRows(StridedMatrix from, const float* factors, float* to, size_t to_stride) {
  // Masked vectors of such short rows would overlap, and each load would wait for the store before it.
  if (from.columns < 4) {
    for (size_t column = 0; column < from.columns; ++column) {
      const float factor = factors != nullptr ? factors[column] : 1;
      for (size_t row = 0; row < from.rows; ++row) {
        to[row * to_stride + column] += from.data[row * from.row_stride + column] * factor;
      }
    }
    return;
  }
  for (size_t row = 0; row < from.rows; ++row, from.data += from.row_stride, to += to_stride) {
    for (size_t at = 0; at < from.columns; at += kLanes) {
      const size_t lanes = from.columns - at;
      const Vector factor = factors != nullptr ? Read(factors + at, lanes) : Splat(1);
      WriteEnd(hn::MulAdd(Read(from.data + at, lanes), factor, ReadEnd(to + at, lanes)), to + at, lanes);
    }
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
