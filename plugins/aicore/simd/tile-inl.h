// The vector microkernels of a GEMM. microkernels.cpp includes this once for each instruction set, after dot-inl.h.
#include <algorithm>
#include <array>
#include <utility>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The operands of a microkernel: a column of tiles of c, which all use the same panel of b. Whatever the encoding, a
// word is one lane of a vector of floats. The depth and the strides count words.
struct Strip {
  const float* a;
  size_t a_stride;
  const float* panel;
  size_t panel_stride;
  size_t depth;
  float* c;
  size_t c_stride;
  size_t last_lanes;
  const float* bias;
  const float* addend;
  float low;
  float high;
  // Weights come from main memory, so each tile fetches its share of those that come next.
  const char* prefetch;
  size_t prefetch_step;
};

template <Encoding kEncoding>
HWY_INLINE Vector AddSums(Vector a, Vector b) {
  if constexpr (!IsInteger(kEncoding)) return hn::Add(a, b);
  return hn::BitCast(kFloats, hn::Add(hn::BitCast(kIntegers, a), hn::BitCast(kIntegers, b)));
}

// Computes `count` tiles, and moves the strip past them. A tile may span several whole panels.
template <Encoding kEncoding, size_t kRows, size_t kVectors>
void GemmMicrokernel(Strip& strip, size_t count) {
  constexpr size_t kWidth = kVectors * kLanes;
  constexpr size_t kStep = std::min(kWidth, kPanelWidth);
  const size_t a_stride = strip.a_stride;
  const size_t panel_stride = strip.panel_stride;
  const size_t c_stride = strip.c_stride;
  const size_t last_lanes = strip.last_lanes;
  const size_t prefetch_step = strip.prefetch_step;
  const auto lanes = [last_lanes](size_t v) { return v + 1 < kVectors ? kLanes : last_lanes; };
  for (; count > 0; --count) {
    Vector sums[kRows][kVectors];
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      const Vector bias = strip.bias != nullptr ? Read(strip.bias + v * kLanes, lanes(v)) : Splat(0);
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) sums[r][v] = bias;
    }
    float* const c = strip.c;
    const float* const addend = strip.addend;
    MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
      MORTISE_UNROLLED for (size_t column = 0; column < kWidth; column += kCacheLineFloats) {
        __builtin_prefetch((addend != nullptr ? addend : c) + r * c_stride + column);
      }
    }

    const float* a = strip.a;
    const float* b = strip.panel;
    const char* prefetch = strip.prefetch;
    for (const float* const end = a + strip.depth; a != end; ++a, b += kStep, prefetch += prefetch_step) {
      if constexpr (kWidth == kStep) __builtin_prefetch(prefetch, 0, 2);
      Vector row[kVectors];
      MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
        row[v] = Read(b + v / kPanelVectors * panel_stride + v % kPanelVectors * kLanes);
      }
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        const Vector factor = Splat(a[r * a_stride]);
        MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = AddProducts<kEncoding>(factor, row[v], sums[r][v]);
        }
      }
    }

    if (addend != nullptr) {
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = AddSums<kEncoding>(sums[r][v], Read(addend + r * c_stride + v * kLanes, lanes(v)));
        }
      }
      strip.addend += kRows * c_stride;
    }
    const Vector low = Splat(strip.low);
    const Vector high = Splat(strip.high);
    MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
      MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
        const Vector result = IsInteger(kEncoding) ? sums[r][v] : Clamp(sums[r][v], low, high);
        Write(result, c + r * c_stride + v * kLanes, lanes(v));
      }
    }
    strip.a += kRows * a_stride;
    strip.c += kRows * c_stride;
    strip.prefetch = prefetch;
  }
}

// The height of a tile of floating-point sums.
inline constexpr size_t kFloatRows = 6;

using TileFunction = void (*)(Strip& strip, size_t count);

// For a tile of up to kRows rows. It is at most one panel wide, or exactly PanelsAtOnce(rows) panels.
template <Encoding kEncoding, size_t kRows>
TileFunction FindTile(size_t rows, size_t vectors) {
  static constexpr auto kKernels = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{&GemmMicrokernel<kEncoding, kIndex / kPanelVectors + 1, kIndex % kPanelVectors + 1>...};
  }(std::make_index_sequence<kRows * kPanelVectors>());
  if (vectors <= kPanelVectors) return kKernels[(rows - 1) * kPanelVectors + vectors - 1];
  return rows == 1 ? &GemmMicrokernel<kEncoding, 1, PanelsAtOnce(1) * kPanelVectors>
                   : &GemmMicrokernel<kEncoding, 2, PanelsAtOnce(2) * kPanelVectors>;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
