// CopyBlock of movement.hpp. movement.cpp includes this once for each instruction set.
#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

#include "simd/common-inl.h"
#include "simd/movement.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

using BlockAxis = BlockCopy::Axis;

template <class T>
HWY_INLINE T* Step(T* start, size_t count, ptrdiff_t stride) {
  return start + static_cast<ptrdiff_t>(count) * stride;
}

// With the widest vectors that fit. The last of a row overlaps the one before it.
template <size_t kWidth = hn::MaxLanes(hn::ScalableTag<uint8_t>())>
HWY_INLINE void CopyByteRows(BlockAxis rows, size_t size, const uint8_t* from, uint8_t* to) {
  if constexpr (kWidth > 1) {
    if (size < kWidth) return CopyByteRows<kWidth / 2>(rows, size, from, to);
  }
  const hn::FixedTag<uint8_t, kWidth> tag;
  for (size_t row = 0; row < rows.extent; ++row) {
    const uint8_t* x = Step(from, row, rows.from);
    uint8_t* y = Step(to, row, rows.to);
    for (size_t i = 0; i + kWidth < size; i += kWidth) hn::StoreU(hn::LoadU(tag, x + i), tag, y + i);
    hn::StoreU(hn::LoadU(tag, x + size - kWidth), tag, y + size - kWidth);
  }
}

template <class T>
void CopyEachElement(BlockAxis rows, BlockAxis columns, const T* from, T* to) {
  // A short inner loop would spend its time starting and ending.
  if (columns.extent < 8 && rows.extent > columns.extent) std::swap(rows, columns);
  for (size_t row = 0; row < rows.extent; ++row) {
    const T* x = Step(from, row, rows.from);
    T* y = Step(to, row, rows.to);
    for (size_t i = 0; i < columns.extent; ++i) *Step(y, i, columns.to) = *Step(x, i, columns.from);
  }
}

template <class T>
void FillRows(BlockAxis rows, size_t count, const T* from, T* to) {
  const hn::ScalableTag<T> tag;
  for (size_t row = 0; row < rows.extent; ++row) {
    const auto value = hn::Set(tag, *Step(from, row, rows.from));
    T* y = Step(to, row, rows.to);
    size_t i = 0;
    for (; i + hn::MaxLanes(tag) <= count; i += hn::MaxLanes(tag)) hn::StoreU(value, tag, y + i);
    std::fill(y + i, y + count, hn::GetLane(value));
  }
}

// Interleaving the first half of the vectors with the second, once for each bit of their count, transposes them.
template <size_t kSide, class T>
HWY_INLINE void TransposeSquare(const T* from, ptrdiff_t from_stride, T* to, ptrdiff_t to_stride) {
  const hn::FixedTag<T, kSide> tag;
  hn::Vec<decltype(tag)> lines[kSide];
  MORTISE_UNROLLED for (size_t i = 0; i < kSide; ++i) lines[i] = hn::LoadU(tag, Step(from, i, from_stride));
  MORTISE_UNROLLED for (size_t bit = 0; bit < hwy::FloorLog2(kSide); ++bit) {
    hn::Vec<decltype(tag)> mixed[kSide];
    MORTISE_UNROLLED for (size_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(tag, lines[i], lines[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(tag, lines[i], lines[i + kSide / 2]);
    }
    MORTISE_UNROLLED for (size_t i = 0; i < kSide; ++i) lines[i] = mixed[i];
  }
  MORTISE_UNROLLED for (size_t i = 0; i < kSide; ++i) hn::StoreU(lines[i], tag, Step(to, i, to_stride));
}

// The source is contiguous down the rows, and the destination along the columns. The squares at the far edges overlap
// their neighbours.
template <class T, size_t kSide = hn::MaxLanes(hn::CappedTag<T, 16>())>
void TransposeTiles(BlockAxis rows, BlockAxis columns, const T* from, T* to) {
  if (std::min(rows.extent, columns.extent) < kSide) {
    if constexpr (kSide > 4) {
      return TransposeTiles<T, 4>(rows, columns, from, to);
    } else {
      return CopyEachElement(rows, columns, from, to);
    }
  }
  // Both sides of a tile stay in the cache, and each is read or written in runs of several cache lines.
  constexpr size_t kTile = 256 / sizeof(T);
  for (size_t top = 0; top < rows.extent; top += kTile) {
    for (size_t left = 0; left < columns.extent; left += kTile) {
      for (size_t i = top; i < std::min(top + kTile, rows.extent); i += kSide) {
        const size_t row = std::min(i, rows.extent - kSide);
        for (size_t j = left; j < std::min(left + kTile, columns.extent); j += kSide) {
          const size_t column = std::min(j, columns.extent - kSide);
          TransposeSquare<kSide>(Step(from, column, columns.from) + row, columns.from, Step(to, row, rows.to) + column,
                                 rows.to);
        }
      }
    }
  }
}

// The three channels of a colour image are too few for a square.
template <class T>
void TransposeBlock(BlockAxis rows, BlockAxis columns, const T* from, T* to) {
  const hn::ScalableTag<T> tag;
  constexpr size_t kWidth = hn::MaxLanes(tag);
  if (columns.extent == 3 && rows.to == 3 && rows.extent >= kWidth) {
    for (size_t i = 0; i < rows.extent; i += kWidth) {
      const size_t pixel = std::min(i, rows.extent - kWidth);
      const T* x = from + pixel;
      hn::StoreInterleaved3(hn::LoadU(tag, x), hn::LoadU(tag, x + columns.from), hn::LoadU(tag, x + 2 * columns.from),
                            tag, to + 3 * pixel);
    }
  } else if (rows.extent == 3 && columns.from == 3 && columns.extent >= kWidth) {
    for (size_t i = 0; i < columns.extent; i += kWidth) {
      const size_t pixel = std::min(i, columns.extent - kWidth);
      hn::Vec<decltype(tag)> planes[3];
      hn::LoadInterleaved3(tag, from + 3 * pixel, planes[0], planes[1], planes[2]);
      MORTISE_UNROLLED for (size_t k = 0; k < 3; ++k) hn::StoreU(planes[k], tag, Step(to, k, rows.to) + pixel);
    }
  } else {
    TransposeTiles(rows, columns, from, to);
  }
}

template <class T>
void CopyScattered(const BlockCopy& block, const T* from, T* to) {
  if (block.columns.to == 1 && block.columns.from == 0) return FillRows(block.rows, block.columns.extent, from, to);
  if (block.columns.to == 1 && block.rows.from == 1) return TransposeBlock(block.rows, block.columns, from, to);
  CopyEachElement(block.rows, block.columns, from, to);
}

inline void CopyAnyBlock(const BlockCopy& block, const void* from, void* to) {
  if (block.columns.extent == 0) return;
  if (block.columns.from == 1 && block.columns.to == 1) {
    const auto size = static_cast<ptrdiff_t>(block.element_size);
    CopyByteRows({block.rows.extent, block.rows.from * size, block.rows.to * size}, block.columns.extent * size,
                 static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to));
  } else if (block.element_size == 1) {
    CopyScattered(block, static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to));
  } else if (block.element_size == 2) {
    CopyScattered(block, static_cast<const uint16_t*>(from), static_cast<uint16_t*>(to));
  } else {
    CopyScattered(block, static_cast<const float*>(from), static_cast<float*>(to));
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
