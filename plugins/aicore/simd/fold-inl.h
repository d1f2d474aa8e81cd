// The kernels of fold.hpp. elementary.cpp includes this once for each instruction set.
#include <algorithm>

#include "simd/common-inl.h"
#include "simd/fold.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

constexpr hn::Repartition<double, Floats> kWide;
constexpr hn::Half<Floats> kHalfFloats;
constexpr size_t kWideLanes = kLanes / 2;
using WideVector = hn::Vec<decltype(kWide)>;

// One tally in each lane.
template <Fold kFold>
struct LaneTallies {
  static constexpr bool kIsExtreme = kFold == Fold::kMax || kFold == Fold::kMin;

  HWY_INLINE void Take(WideVector x) {
    if constexpr (kIsExtreme) {
      total = kFold == Fold::kMax ? hn::Max(total, x) : hn::Min(total, x);
      extra = hn::IfThenElse(hn::IsNaN(x), x, extra);
    } else if constexpr (kFold == Fold::kMoments) {
      const WideVector difference = hn::Sub(x, pivot);
      total = hn::Add(total, difference);
      extra = hn::MulAdd(difference, difference, extra);
    } else if constexpr (kFold == Fold::kSquares) {
      total = hn::MulAdd(x, x, total);
    } else {
      total = hn::Add(total, kFold == Fold::kMagnitudes ? hn::Abs(x) : x);
    }
  }

  WideVector total;
  WideVector extra;
  WideVector pivot;
};

HWY_INLINE WideVector ReadWide(const float* x) { return hn::PromoteTo(kWide, hn::LoadU(kHalfFloats, x)); }
HWY_INLINE WideVector ReadWide(const float* x, size_t count) {
  return hn::PromoteTo(kWide, hn::LoadN(kHalfFloats, x, count));
}

template <Fold kFold>
HWY_NOINLINE void FoldAlong(const float* x, size_t count, Tally& tally) {
  using Lanes = LaneTallies<kFold>;
  const WideVector start = hn::Set(kWide, Lanes::kIsExtreme ? tally.total : 0);
  const WideVector pivot = hn::Set(kWide, tally.pivot);
  // Two, so that an addition does not wait for the one before.
  Lanes even{start, hn::Zero(kWide), pivot};
  Lanes odd = even;
  size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    even.Take(ReadWide(x + at));
    odd.Take(ReadWide(x + at + kWideLanes));
  }
  const WideVector neutral = kFold == Fold::kMoments ? pivot : start;
  for (; at < count; at += kWideLanes) {
    even.Take(hn::IfThenElse(hn::FirstN(kWide, count - at), ReadWide(x + at, count - at), neutral));
  }
  if constexpr (kFold == Fold::kMax) {
    tally.total = hn::ReduceMax(kWide, hn::Max(even.total, odd.total));
  } else if constexpr (kFold == Fold::kMin) {
    tally.total = hn::ReduceMin(kWide, hn::Min(even.total, odd.total));
  } else {
    tally.total += hn::ReduceSum(kWide, hn::Add(even.total, odd.total));
  }
  if constexpr (Lanes::kIsExtreme || kFold == Fold::kMoments) {
    tally.extra += hn::ReduceSum(kWide, hn::Add(even.extra, odd.extra));
  }
}

// A few rows at a time, so that memory is read nearly in order, and the tallies are loaded once for them all.
template <Fold kFold>
HWY_NOINLINE void FoldDown(const float* x, size_t rows, size_t columns, size_t row_stride, ColumnTallies& tallies) {
  constexpr size_t kBand = 8;
  for (size_t first = 0; first < rows; first += kBand, x += kBand * row_stride) {
    const size_t height = std::min(kBand, rows - first);
    for (size_t at = 0; at < columns; at += kWideLanes) {
      LaneTallies<kFold> lanes{hn::LoadU(kWide, &tallies.total[at]), hn::LoadU(kWide, &tallies.extra[at]),
                               hn::LoadU(kWide, &tallies.pivot[at])};
      if (HWY_LIKELY(height == kBand && at + kWideLanes <= columns)) {
        MORTISE_UNROLLED for (size_t row = 0; row < kBand; ++row) lanes.Take(ReadWide(x + row * row_stride + at));
      } else {
        for (size_t row = 0; row < height; ++row) lanes.Take(ReadWide(x + row * row_stride + at, columns - at));
      }
      hn::StoreU(lanes.total, kWide, &tallies.total[at]);
      hn::StoreU(lanes.extra, kWide, &tallies.extra[at]);
    }
  }
}

// Calls body<fold>().
template <class Body>
HWY_INLINE void WithFold(Fold fold, const Body& body) {
  using enum Fold;
  switch (fold) {
    case kSum:
      return body.template operator()<kSum>();
    case kMagnitudes:
      return body.template operator()<kMagnitudes>();
    case kSquares:
      return body.template operator()<kSquares>();
    case kMax:
      return body.template operator()<kMax>();
    case kMin:
      return body.template operator()<kMin>();
    case kMoments:
      return body.template operator()<kMoments>();
  }
}

inline void RowFold(Fold fold, const float* x, size_t count, Tally& tally) {
  WithFold(fold, [&]<Fold kFold> { FoldAlong<kFold>(x, count, tally); });
}

inline void ColumnFold(Fold fold, const float* x, size_t rows, size_t columns, size_t row_stride,
                       ColumnTallies& tallies) {
  WithFold(fold, [&]<Fold kFold> { FoldDown<kFold>(x, rows, columns, row_stride, tallies); });
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
