// Block weights as float32. blocks.cpp includes this once for each instruction set, after blocks-inl.h.
#include <algorithm>

#include "simd/blocks.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Code `k` of a step, less the zero point. A code is converted where it lies in its word, since the multiply-add that
// subtracts the zero point can also undo its place. Only the top one, which would be taken as signed, is shifted.
template <size_t kBits>
HWY_INLINE Vector CentredCode(const float* step, size_t k, Vector zero_point) {
  const auto word = hn::BitCast(kWords, Read(kBits == 8 ? step + k / 4 * kBlockPanelWidth : step));
  const size_t place = k % 4 * 8 + (kBits == 4 ? k / 4 * 4 : 0);
  const auto convert = [](auto code) { return hn::ConvertTo(kFloats, hn::BitCast(kIntegers, code)); };
  if (place + kBits == 32) return hn::Sub(convert(hn::ShiftRight<32 - kBits>(word)), zero_point);
  const Vector code = convert(hn::And(word, hn::Set(kWords, ((1U << kBits) - 1) << place)));
  return place == 0 ? hn::Sub(code, zero_point)
                    : hn::MulSub(code, Splat(1.0F / static_cast<float>(1U << place)), zero_point);
}

// One panel, with each weight made before it is multiplied, as the operator is defined.
template <size_t kBits>
HWY_NOINLINE PanelRow RowTimesDequantized(const float* a, const BlockWeights& panel) {
  PanelRow totals{Splat(0), Splat(0)};
  for (size_t k = 0; k < panel.depth; ++k) {
    const float* const block = panel.words + k / panel.block_size * panel.block_vectors() * kLanes;
    const float* const step =
        block + panel.parameter_vectors() * kLanes + k % panel.block_size / kStepCodes * kStepWords<kBits>;
    for (size_t v = 0; v < kBlockPanelVectors; ++v) {
      const Vector code = CentredCode<kBits>(step + v * kLanes, k % kStepCodes, ZeroPointsOf(panel, block).of[v]);
      totals.of[v] = hn::MulAdd(hn::Mul(code, ScalesOf(panel, block).of[v]), Splat(a[k]), totals.of[v]);
    }
  }
  return totals;
}

template <size_t kBits>
void RowTimesCodes(const float* a, const BlockWeights weights, const BlockResult& result) {
  const float* words = weights.words;
  const float* const end = a + weights.padded_depth();
  for (size_t column = 0; column < weights.columns; column += kBlockPanelWidth) {
    PanelRow totals{Splat(0), Splat(0)};
    for (const float* terms = a; terms != end;) {
      const float* const block = words;
      const PanelRow zero_points = ZeroPointsOf(weights, block);
      words += weights.parameter_vectors() * kLanes;
      // Two sums for each column hide the latency of a multiply-add.
      PanelRow sums[2] = {{Splat(0), Splat(0)}, {Splat(0), Splat(0)}};
      for (const float* const last = terms + weights.block_size; terms != last; terms += kStepCodes) {
        PrefetchWeights<kStepWords<kBits>>(words);
        MORTISE_UNROLLED for (size_t k = 0; k < kStepCodes; ++k) {
          MORTISE_UNROLLED for (size_t v = 0; v < kBlockPanelVectors; ++v) {
            const Vector code = CentredCode<kBits>(words + v * kLanes, k, zero_points.of[v]);
            sums[k % 2].of[v] = hn::MulAdd(code, Splat(terms[k]), sums[k % 2].of[v]);
          }
        }
        words += kStepWords<kBits>;
      }
      const PanelRow scales = ScalesOf(weights, block);
      MORTISE_UNROLLED for (size_t v = 0; v < kBlockPanelVectors; ++v) {
        totals.of[v] = hn::MulAdd(hn::Add(sums[0].of[v], sums[1].of[v]), scales.of[v], totals.of[v]);
      }
    }
    // A sum may have overflowed before it was scaled, and an infinite scale does not distribute over one.
    if (HWY_UNLIKELY(!hn::AllTrue(kFloats, hn::IsFinite(hn::Add(totals.of[0], totals.of[1])))))
      totals = RowTimesDequantized<kBits>(a, weights.Columns(column, kBlockPanelWidth));
    WritePanelRow(totals, result, 0, column, weights.columns);
  }
}

inline void RowTimesBlocks(const float* a, const BlockWeights& weights, const BlockResult& result) {
  (weights.bits == 4 ? RowTimesCodes<4> : RowTimesCodes<8>)(a, weights, result);
}

template <size_t kBits>
void CodesToPanels(const BlockWeights weights, float* packed) {
  static_assert(kPanelWidth % kBlockPanelWidth == 0);
  const float* words = weights.words;
  for (size_t column = 0; column < weights.columns; column += kBlockPanelWidth) {
    // The GEMM's panels may be wider than these, and its last is only as wide as it must be.
    const size_t first = column / kPanelWidth * kPanelWidth;
    const size_t width = std::min(kPanelWidth, RoundUp(weights.columns - first, kLanes));
    const bool has_second_vector = column + kLanes < weights.columns;
    float* const panel = packed + first * weights.depth + (column - first);
    for (size_t row = 0; row < weights.depth;) {
      const PanelRow scales = ScalesOf(weights, words);
      const PanelRow zero_points = ZeroPointsOf(weights, words);
      words += weights.parameter_vectors() * kLanes;
      for (const size_t end = row + weights.block_size; row != end; row += kStepCodes, words += kStepWords<kBits>) {
        PrefetchWeights<kStepWords<kBits>>(words);
        MORTISE_UNROLLED for (size_t k = 0; k < kStepCodes; ++k) {
          if (row + k >= weights.depth) break;
          const auto weight = [&](size_t v) HWY_ATTR {
            return hn::Mul(CentredCode<kBits>(words + v * kLanes, k, zero_points.of[v]), scales.of[v]);
          };
          Write(weight(0), panel + (row + k) * width);
          if (has_second_vector) Write(weight(1), panel + (row + k) * width + kLanes);
        }
      }
    }
  }
}

inline void BlocksToPanels(const BlockWeights& weights, float* packed) {
  (weights.bits == 4 ? CodesToPanels<4> : CodesToPanels<8>)(weights, packed);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
