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

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
