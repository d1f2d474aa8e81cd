// What the kernels of blocks.hpp share. blocks.cpp includes this once for each instruction set.
#include "simd/blocks.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

using Words = hn::RebindToUnsigned<Floats>;
inline constexpr Words kWords;
inline constexpr size_t kBlockPanelWidth = kBlockPanelVectors * kLanes;
// The words of codes in one step of a panel.
template <size_t kBits>
inline constexpr size_t kStepWords = kStepCodes * kBits / 32 * kBlockPanelWidth;

// One number for each column of a panel.
struct PanelRow {
  Vector of[kBlockPanelVectors];
};

HWY_INLINE PanelRow ReadParameters(const float* from, Storage storage) {
  if (storage == Storage::kFloat32) return {Read(from), Read(from + kLanes)};
  const auto pairs = hn::BitCast(kWords, Read(from));
  return {hn::BitCast(kFloats, hn::ShiftLeft<16>(pairs)),
          hn::BitCast(kFloats, hn::And(pairs, hn::Set(kWords, 0xFFFF0000)))};
}

HWY_INLINE PanelRow ScalesOf(const BlockWeights& weights, const float* block) {
  return ReadParameters(block, weights.scales);
}

HWY_INLINE PanelRow ZeroPointsOf(const BlockWeights& weights, const float* block) {
  if (weights.zero_points == Storage::kShared)
    return {Splat(weights.shared_zero_point), Splat(weights.shared_zero_point)};
  return ReadParameters(block + static_cast<size_t>(weights.scales) * kLanes, weights.zero_points);
}

// The processor's own prefetcher does not run far enough ahead of a product with few rows.
template <size_t kWordCount>
HWY_INLINE void PrefetchWeights(const float* words) {
  constexpr size_t kDistance = 256;
  MORTISE_UNROLLED for (size_t at = 0; at < kWordCount; at += kCacheLineFloats) {
    __builtin_prefetch(words + kDistance + at);
  }
}

// Finishes one row of the panel that starts at `column`.
HWY_INLINE void WritePanelRow(const PanelRow& sums, const BlockResult& to, size_t row, size_t column, size_t columns) {
  MORTISE_UNROLLED for (size_t v = 0; v < kBlockPanelVectors; ++v) {
    const size_t at = column + v * kLanes;
    if (at >= columns) return;
    Vector sum = sums.of[v];
    if (to.bias != nullptr) sum = hn::Add(sum, Read(to.bias + at, columns - at));
    if (to.addend != nullptr) sum = hn::Add(sum, Read(to.addend + row * to.stride + at, columns - at));
    Write(sum, to.c + row * to.stride + at, columns - at);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
