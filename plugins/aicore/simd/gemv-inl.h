// GEMV: one row times a matrix that is not packed. dispatch.cpp includes this once for each instruction set.
#include "simd/common-inl.h"
#include "simd/copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// For contiguous rows.
template <size_t kVectors>
HWY_INLINE void SumWeightedRows(const float* a, const StridedMatrix& b, size_t lanes, float* c) {
  Vector sums[kVectors];
  MORTISE_UNROLLED for (Vector& sum : sums) sum = Splat(0);
  for (size_t row = 0; row < b.rows; ++row) {
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(Splat(a[row]), Read(b.data + row * b.row_stride + v * kLanes, lanes), sums[v]);
    }
  }
  MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) Write(sums[v], c + v * kLanes, lanes);
}

inline void Gemv(const float* a, const StridedMatrix& b, float* c) {
  if (b.column_stride == 1 || b.columns == 1) {
    size_t at = 0;
    for (; at + 4 * kLanes <= b.columns; at += 4 * kLanes) SumWeightedRows<4>(a, b.Columns(at, 0), kLanes, c + at);
    for (; at < b.columns; at += kLanes) SumWeightedRows<1>(a, b.Columns(at, 0), b.columns - at, c + at);
    return;
  }
  for (size_t column = 0; column < b.columns; ++column) {
    const float* terms = b.data + column * b.column_stride;
    Vector sum = Splat(0);
    ForEachVector(b.rows,
                  [&](size_t i, size_t lanes) { sum = hn::MulAdd(Read(a + i, lanes), Read(terms + i, lanes), sum); });
    c[column] = hn::ReduceSum(kFloats, sum);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
