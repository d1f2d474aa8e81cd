// The kernels of few_rows.hpp. attention.cpp includes this once for each instruction set.
#include <hwy/cache_control.h>

#include <algorithm>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/few_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// With kMostFewRows rows, that many sums for each and the operands fill AVX2's registers.
constexpr size_t kSumsInRow = 4;

using Quad = hn::FixedTag<float, 4>;

HWY_INLINE void PrefetchFloats(const float* from, size_t count) {
  for (size_t i = 0; i < count; i += kCacheLineFloats) hwy::Prefetch(from + i);
}

template <class Tag>
HWY_INLINE hn::Vec<Quad> SumOfBlocks(Tag /*tag*/, hn::Vec<Tag> x) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return x;
  } else {
    const hn::Half<Tag> half;
    return SumOfBlocks(half, hn::Add(hn::LowerHalf(half, x), hn::UpperHalf(half, x)));
  }
}

// Lane i is the sum of the lanes of x[i].
HWY_INLINE hn::Vec<Quad> SumsOfLanes(const Vector (&x)[kSumsInRow]) {
  const auto fold = [](Vector a, Vector b) {
    return hn::Add(hn::InterleaveLower(kFloats, a, b), hn::InterleaveUpper(kFloats, a, b));
  };
  return SumOfBlocks(kFloats, fold(fold(x[0], x[2]), fold(x[1], x[3])));
}

// For contiguous columns of b, as keys are.
template <size_t kRows>
HWY_INLINE void DotColumns(const FewRowsArgs& args) {
  const auto [a, b, c, c_stride, accumulates, upcoming] = args;
  for (size_t first = 0; first < b.columns; first += kSumsInRow) {
    const size_t count = std::min(kSumsInRow, b.columns - first);
    if (upcoming != nullptr) PrefetchFloats(upcoming + first * b.rows, count * b.rows);
    const float* columns[kSumsInRow];
    Vector sums[kRows][kSumsInRow];
    MORTISE_UNROLLED for (size_t j = 0; j < kSumsInRow; ++j) {
      columns[j] = b.data + (first + std::min(j, count - 1)) * b.column_stride;
      MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) sums[i][j] = Splat(0);
    }
    ForEachVector(b.rows, [&](size_t at, size_t lanes) {
      MORTISE_UNROLLED for (size_t j = 0; j < kSumsInRow; ++j) {
        const Vector terms = Read(columns[j] + at, lanes);
        MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) {
          sums[i][j] = hn::MulAdd(Read(a.data + i * a.row_stride + at, lanes), terms, sums[i][j]);
        }
      }
    });
    MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) {
      float* const to = c + i * c_stride + first;
      const auto dots = hn::Add(SumsOfLanes(sums[i]), accumulates ? hn::LoadN(Quad(), to, count) : hn::Zero(Quad()));
      count == kSumsInRow ? hn::StoreU(dots, Quad(), to) : hn::StoreN(dots, Quad(), to, count);
    }
  }
}

// For contiguous rows of b, as values are.
template <size_t kRows, size_t kVectors>
HWY_INLINE void AddWeightedRows(const FewRowsArgs& args, size_t first, size_t lanes) {
  const auto [a, b, c, c_stride, accumulates, upcoming] = args;
  Vector sums[kRows][kVectors];
  MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) {
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      sums[i][v] = accumulates ? Read(c + i * c_stride + first + v * kLanes, lanes) : Splat(0);
    }
  }
  for (size_t row = 0; row < b.rows; ++row) {
    const float* const from = b.data + row * b.row_stride + first;
    if (upcoming != nullptr) PrefetchFloats(upcoming + first * b.rows + row * kVectors * kLanes, kVectors * kLanes);
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      const Vector terms = Read(from + v * kLanes, lanes);
      MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) {
        sums[i][v] = hn::MulAdd(Splat(a.data[i * a.row_stride + row]), terms, sums[i][v]);
      }
    }
  }
  MORTISE_UNROLLED for (size_t i = 0; i < kRows; ++i) {
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      Write(sums[i][v], c + i * c_stride + first + v * kLanes, lanes);
    }
  }
}

template <size_t kRows>
HWY_NOINLINE HWY_FLATTEN void RowsTimesMatrix(const FewRowsArgs& args) {
  const StridedMatrix& b = args.b;
  if (b.column_stride != 1 && (b.columns > 1 || b.row_stride == 1)) return DotColumns<kRows>(args);
  size_t at = 0;
  for (; at + kSumsInRow * kLanes <= b.columns; at += kSumsInRow * kLanes) {
    AddWeightedRows<kRows, kSumsInRow>(args, at, kLanes);
  }
  for (; at < b.columns; at += kLanes) AddWeightedRows<kRows, 1>(args, at, b.columns - at);
}

inline void FewRowsTimesMatrix(const FewRowsArgs& args) {
  static_assert(kMostFewRows == 3);
  if (args.a.rows == 1) return RowsTimesMatrix<1>(args);
  args.a.rows == 2 ? RowsTimesMatrix<2>(args) : RowsTimesMatrix<3>(args);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
