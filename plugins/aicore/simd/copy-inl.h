// The kernels of copy.hpp. dispatch.cpp includes this once for each instruction set.
#include <algorithm>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/copy.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Transposes a 4x4 matrix within each 128-bit block of four vectors.
HWY_INLINE void TransposeBlocks(Vector (&rows)[4]) {
  const Vector ac_low = hn::InterleaveLower(kFloats, rows[0], rows[2]);
  const Vector ac_high = hn::InterleaveUpper(kFloats, rows[0], rows[2]);
  const Vector bd_low = hn::InterleaveLower(kFloats, rows[1], rows[3]);
  const Vector bd_high = hn::InterleaveUpper(kFloats, rows[1], rows[3]);
  rows[0] = hn::InterleaveLower(kFloats, ac_low, bd_low);
  rows[1] = hn::InterleaveUpper(kFloats, ac_low, bd_low);
  rows[2] = hn::InterleaveLower(kFloats, ac_high, bd_high);
  rows[3] = hn::InterleaveUpper(kFloats, ac_high, bd_high);
}

// Four floats from every fourth row, a block each. Loading them there costs less than shuffling across blocks.
template <class Tag>
HWY_INLINE hn::Vec<Tag> ReadBlocks(Tag tag, const float* from, size_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, ReadBlocks(half, from + hn::MaxLanes(half) * stride, stride),
                       ReadBlocks(half, from, stride));
  }
}

// Transposes kLanes rows of four floats into four vectors.
HWY_INLINE void TransposeVectors(const float* from, size_t from_stride, float* to, size_t to_stride) {
  Vector rows[4];
  MORTISE_UNROLLED for (size_t i = 0; i < 4; ++i) rows[i] = ReadBlocks(kFloats, from + i * from_stride, from_stride);
  TransposeBlocks(rows);
  MORTISE_UNROLLED for (size_t i = 0; i < 4; ++i) Write(rows[i], to + i * to_stride);
}

inline void CopyElements(StridedMatrix from, float* to, size_t to_stride) {
  for (size_t column = 0; column < from.columns; ++column) {
    for (size_t row = 0; row < from.rows; ++row) {
      to[row * to_stride + column] = from.data[row * from.row_stride + column * from.column_stride];
    }
  }
}

// For the three planes of a colour image, which are too few for a 4x4 transpose.
inline void InterleaveThree(StridedMatrix from, float* to) {
  size_t row = 0;
  for (; row + kLanes <= from.rows; row += kLanes) {
    const auto plane = [&](size_t index) { return Read(from.data + index * from.column_stride + row); };
    hn::StoreInterleaved3(plane(0), plane(1), plane(2), kFloats, to + 3 * row);
  }
  CopyElements(from.Rows(row, from.rows - row), to + 3 * row, 3);
}

// In bands of rows one cache line high, so that each line read is used up at once. The last vector of a row, and the
// last four rows, overlap those before them.
inline void CopyTransposed(StridedMatrix from, float* to, size_t to_stride) {
  if (from.columns == 3 && to_stride == 3) return InterleaveThree(from, to);
  if (from.rows < 4 || from.columns < kLanes) return CopyElements(from, to, to_stride);
  for (size_t band = 0; band < from.rows; band += kCacheLineFloats) {
    for (size_t j = 0; j < from.columns; j += kLanes) {
      const size_t column = std::min(j, from.columns - kLanes);
      for (size_t i = band; i < std::min(from.rows, band + kCacheLineFloats); i += 4) {
        const size_t row = std::min(i, from.rows - 4);
        TransposeVectors(from.data + column * from.column_stride + row, from.column_stride,
                         to + row * to_stride + column, to_stride);
      }
    }
  }
}

inline void CopyStrided(StridedMatrix from, float* to, size_t to_stride) {
  if (from.column_stride == 1) {
    for (size_t row = 0; row < from.rows; ++row, from.data += from.row_stride, to += to_stride) {
      ForEachVector(from.columns, [&](size_t i, size_t lanes) { Write(Read(from.data + i, lanes), to + i, lanes); });
    }
  } else if (from.row_stride == 1) {
    CopyTransposed(from, to, to_stride);
  } else {
    CopyElements(from, to, to_stride);
  }
}

// The elements of `first` and then those of `second`, rounded to nearest even.
HWY_INLINE Vector ToBFloat16(Vector first, Vector second) {
#if MORTISE_AVX512
  asm("vcvtne2ps2bf16 %0, %1, %0" : "+v"(first.raw) : "v"(second.raw));
  return first;
#else
  return hn::BitCast(kFloats, hn::OrderedDemote2To(hn::Repartition<hwy::bfloat16_t, Floats>(), first, second));
#endif
}

inline void RoundToBFloat16(StridedMatrix from, float* to, size_t to_stride) {
  for (size_t row = 0; row < from.rows; ++row, from.data += from.row_stride, to += to_stride) {
    size_t i = 0;
    for (; i + 2 * kLanes <= from.columns; i += 2 * kLanes) {
      Write(ToBFloat16(Read(from.data + i), Read(from.data + i + kLanes)), to + i / 2);
    }
    if (const size_t rest = from.columns - i; rest > 0) {
      const Vector second = rest > kLanes ? Read(from.data + i + kLanes, rest - kLanes) : Splat(0);
      Write(ToBFloat16(Read(from.data + i, rest), second), to + i / 2, DivideUp(rest, 2));
    }
  }
}

// Each pair of rows, `width` long, becomes one row of words.
inline void RoundRowPairs(const float* from, size_t rows, size_t width, float* to) {
  for (size_t row = 0; row < rows; row += 2, from += 2 * width, to += width) {
    for (size_t i = 0; i < width; i += kLanes) {
      const Vector even = Read(from + i);
      const Vector odd = row + 1 < rows ? Read(from + width + i) : Splat(0);
      Write(ToBFloat16(hn::InterleaveWholeLower(kFloats, even, odd), hn::InterleaveWholeUpper(kFloats, even, odd)),
            to + i);
    }
  }
}

inline void PackPanels(const StridedMatrix& from, float* packed, Encoding encoding) {
  for (size_t column = 0; column < from.columns; column += kPanelWidth) {
    const StridedMatrix panel = from.Columns(column, std::min(kPanelWidth, from.columns - column));
    const size_t width = RoundUp(panel.columns, kLanes);
    const auto copy = [width](const StridedMatrix& rows, float* to) {
      for (size_t row = 1; row <= rows.rows && rows.columns < width; ++row) Write(Splat(0), to + row * width - kLanes);
      CopyStrided(rows, to, width);
    };
    if (encoding == Encoding::kFloat32) copy(panel, packed);
    for (size_t row = 0; encoding == Encoding::kBFloat16 && row < from.rows; row += kCacheLineFloats) {
      HWY_ALIGN float band[kCacheLineFloats * kPanelWidth];
      const size_t rows = std::min(kCacheLineFloats, from.rows - row);
      copy(panel.Rows(row, rows), band);
      RoundRowPairs(band, rows, width, packed + row / 2 * width);
    }
    packed += CountWords(encoding, from.rows) * width;
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
