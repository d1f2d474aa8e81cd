// How microkernels' float32 and bfloat16 operands are packed. microkernels.cpp includes this once for each instruction
// set.
#include <algorithm>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Into rows of `width`, a whole number of vectors, which are padded with zeros.
inline void CopyPadded(const StridedMatrix& from, size_t width, float* to) {
  for (size_t column = from.columns / kLanes * kLanes; column < width; column += kLanes) {
    for (size_t row = 0; row < from.rows; ++row) Write(Splat(0), to + row * width + column);
  }
  CopyMatrix(from, to, width);
}

inline void PackFloat32(const StridedMatrix& from, void* panels) {
  for (size_t column = 0; column < from.columns; column += kPanelWidth) {
    const StridedMatrix panel = from.Columns(column, std::min(kPanelWidth, from.columns - column));
    CopyPadded(panel, RoundUp(panel.columns, kLanes), static_cast<float*>(panels) + column * from.rows);
  }
}

// Makes one vector of bfloat16 of the elements of `first` and then those of `second`, rounded to nearest even.
class BFloat16Rounder {
 public:
  HWY_INLINE Vector operator()(Vector first, Vector second) const {
#if MORTISE_AVX512
    if (HWY_LIKELY(has_instruction_)) {
      // Volatile, so that it is never moved out of its branch.
      asm volatile("vcvtne2ps2bf16 %0, %1, %0" : "+v"(first.raw) : "v"(second.raw));
      return first;
    }
#endif
    return hn::BitCast(kFloats, hn::OrderedDemote2To(hn::Repartition<hwy::bfloat16_t, Floats>(), first, second));
  }

 private:
  [[maybe_unused]] bool has_instruction_ = MORTISE_AVX512 && HasExtension(Extension::kBFloat16);
};

// The vector at `offset` of a row of `count` elements, which goes on with zeros.
HWY_INLINE Vector ReadOrZero(const float* row, size_t offset, size_t count) {
  return offset < count ? Read(row + offset, count - offset) : Splat(0);
}

template <size_t kDepthStep>
void RoundRows(StridedMatrix from, void* to, size_t to_stride) {
  const BFloat16Rounder round;
  const size_t depth = RoundUp(from.columns, kDepthStep);
  auto* words = static_cast<float*>(to);
  for (size_t row = 0; row < from.rows; ++row, from.data += from.row_stride, words += to_stride / 2) {
    size_t i = 0;
    for (; i + 2 * kLanes <= from.columns; i += 2 * kLanes) {
      Write(round(Read(from.data + i), Read(from.data + i + kLanes)), words + i / 2);
    }
    for (; i < depth; i += 2 * kLanes) {
      const Vector last =
          round(ReadOrZero(from.data, i, from.columns), ReadOrZero(from.data, i + kLanes, from.columns));
      Write(last, words + i / 2, (depth - i) / 2);
    }
  }
}

// Each pair of rows becomes one row of words.
template <size_t kWidest, size_t kDepthStep, size_t kWidthStep>
void PackBFloat16(const StridedMatrix& from, void* panels) {
  const BFloat16Rounder round;
  auto* words = static_cast<float*>(panels);
  for (size_t column = 0; column < from.columns; column += kWidest) {
    const StridedMatrix panel = from.Columns(column, std::min(kWidest, from.columns - column));
    const size_t width = RoundUp(panel.columns, kWidthStep);
    for (size_t first = 0; first < from.rows; first += kCacheLineFloats) {
      HWY_ALIGN float band[kCacheLineFloats * kWidest];
      const size_t rows = std::min(kCacheLineFloats, from.rows - first);
      CopyPadded(panel.Rows(first, rows), width, band);
      for (size_t row = 0; row < rows; row += 2, words += width) {
        for (size_t i = 0; i < width; i += kLanes) {
          const Vector even = Read(band + row * width + i);
          const Vector odd = row + 1 < rows ? Read(band + (row + 1) * width + i) : Splat(0);
          Write(round(hn::InterleaveWholeLower(kFloats, even, odd), hn::InterleaveWholeUpper(kFloats, even, odd)),
                words + i);
        }
      }
    }
    words = std::fill_n(words, (RoundUp(from.rows, kDepthStep) - RoundUp(from.rows, 2)) / 2 * width, 0.0F);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
