// CopyBlock of movement.hpp. movement.cpp includes this once for each instruction set.
#include <algorithm>
#include <utility>

#include "arithmetic.hpp"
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

HWY_NOINLINE inline void CopyContiguous(const BlockAxis& rows, size_t size, const void* from, void* to) {
  if (size > 0) CopyByteRows(rows, size, static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to));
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

// kHeight elements from every kHeight-th line. Loading them into place costs less than shuffling across blocks.
template <size_t kHeight, class Tag>
HWY_INLINE hn::Vec<Tag> LoadBlocks(Tag tag, const hn::TFromD<Tag>* from, ptrdiff_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == kHeight) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, LoadBlocks<kHeight>(half, Step(from, hn::MaxLanes(half), stride), stride),
                       LoadBlocks<kHeight>(half, from, stride));
  }
}

// Makes kHeight rows of kWidth, with a square in each 128-bit block. Interleaving the first half of the vectors with
// the second, once for each bit of their count, transposes the squares.
template <size_t kHeight, size_t kWidth, class T>
HWY_INLINE void TransposePatch(const T* from, ptrdiff_t from_stride, T* to, ptrdiff_t to_stride) {
  const hn::FixedTag<T, kWidth> tag;
  hn::Vec<decltype(tag)> lines[kHeight];
  MORTISE_UNROLLED for (size_t i = 0; i < kHeight; ++i) {
    lines[i] = LoadBlocks<kHeight>(tag, Step(from, i, from_stride), from_stride);
  }
  MORTISE_UNROLLED for (size_t bit = 0; bit < hwy::FloorLog2(kHeight); ++bit) {
    hn::Vec<decltype(tag)> mixed[kHeight];
    MORTISE_UNROLLED for (size_t i = 0; i < kHeight / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + kHeight / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + kHeight / 2]);
    }
    MORTISE_UNROLLED for (size_t i = 0; i < kHeight; ++i) lines[i] = mixed[i];
  }
  MORTISE_UNROLLED for (size_t i = 0; i < kHeight; ++i) hn::StoreU(lines[i], tag, Step(to, i, to_stride));
}

// Asks for the runs of a tile, at the pace at which another is worked through.
class TilePrefetcher {
 public:
  TilePrefetcher() = default;
  template <class T>
  TilePrefetcher(const T* start, size_t runs, ptrdiff_t stride, size_t length)
      : start_(reinterpret_cast<const uint8_t*>(start)),
        runs_(runs),
        stride_(stride * static_cast<ptrdiff_t>(sizeof(T))),
        size_(length * sizeof(T)) {}

  HWY_INLINE void Advance(size_t bytes) {
    for (due_ += bytes; due_ >= size_ && run_ < runs_; due_ -= size_, ++run_) {
      for (size_t offset = 0; offset < size_; offset += kCacheLineFloats * sizeof(float)) {
        __builtin_prefetch(Step(start_, run_, stride_) + offset, /*rw=*/0, /*locality=*/2);
      }
    }
  }

 private:
  const uint8_t* start_ = nullptr;
  size_t runs_ = 0;
  ptrdiff_t stride_ = 0;
  size_t size_ = 0;
  size_t run_ = 0;
  size_t due_ = 0;
};

// The source is contiguous down the rows, and the destination along the columns. One of the two is always more streams
// than the processor follows by itself, so while a tile is transposed, both sides of the next are prefetched. The
// patches at the far edges overlap their neighbours.
template <class T, size_t kWidth = hn::MaxLanes(hn::CappedTag<T, 16>())>
void TransposeTiles(BlockAxis rows, BlockAxis columns, const T* from, T* to) {
  constexpr size_t kHeight = std::min(kWidth, 16 / sizeof(T));
  if (rows.extent < kHeight || columns.extent < kWidth) {
    if constexpr (kWidth > 4) {
      return TransposeTiles<T, 4>(rows, columns, from, to);
    } else {
      return CopyEachElement(rows, columns, from, to);
    }
  }
  constexpr size_t kTileSide = 128;
  constexpr size_t kLargestCachedBlock = 2 << 20;
  const bool prefetches = rows.extent * columns.extent * sizeof(T) > kLargestCachedBlock;
  struct Tile {
    bool empty() const { return height == 0 || width == 0; }

    size_t top, left, height, width;
  };
  const auto tile_at = [&](size_t top, size_t left) {
    return Tile{top, left, std::min(kTileSide, rows.extent - top), std::min(kTileSide, columns.extent - left)};
  };
  // Across the shorter side first, where the runs of neighbouring tiles are likely to adjoin. After the last, a tile is
  // empty.
  const auto after = [&](const Tile& tile) {
    const size_t bottom = tile.top + tile.height;
    const size_t right = tile.left + tile.width;
    if (rows.extent > columns.extent) return right < columns.extent ? tile_at(tile.top, right) : tile_at(bottom, 0);
    return bottom < rows.extent ? tile_at(bottom, tile.left) : tile_at(0, right);
  };
  const auto source = [&](size_t row, size_t column) { return Step(from, column, columns.from) + row; };
  const auto target = [&](size_t row, size_t column) { return Step(to, row, rows.to) + column; };
  for (Tile tile = tile_at(0, 0); !tile.empty(); tile = after(tile)) {
    TilePrefetcher reads;
    TilePrefetcher writes;
    if (const Tile next = after(tile); prefetches && !next.empty()) {
      reads = {source(next.top, next.left), next.width, columns.from, next.height};
      writes = {target(next.top, next.left), next.height, rows.to, next.width};
    }
    for (size_t j = tile.left; j < tile.left + tile.width; j += kWidth) {
      const size_t column = std::min(j, columns.extent - kWidth);
      for (size_t i = tile.top; i < tile.top + tile.height; i += kHeight) {
        const size_t row = std::min(i, rows.extent - kHeight);
        if (prefetches) {
          reads.Advance(kHeight * kWidth * sizeof(T));
          writes.Advance(kHeight * kWidth * sizeof(T));
        }
        TransposePatch<kHeight, kWidth>(source(row, column), columns.from, target(row, column), rows.to);
      }
    }
  }
}

// The colours of an image, or the groups of a channel shuffle, are too few for a patch. These two need a vector's worth
// of pixels, and their last vector overlaps the one before it.
template <size_t kPlanes, class T>
void InterleavePlanes(const T* from, ptrdiff_t stride, size_t pixels, T* to) {
  const hn::ScalableTag<T> tag;
  for (size_t i = 0; i < pixels; i += hn::MaxLanes(tag)) {
    const size_t pixel = std::min(i, pixels - hn::MaxLanes(tag));
    const auto plane = [&](size_t index) { return hn::LoadU(tag, Step(from, index, stride) + pixel); };
    T* y = to + kPlanes * pixel;
    if constexpr (kPlanes == 2) hn::StoreInterleaved2(plane(0), plane(1), tag, y);
    if constexpr (kPlanes == 3) hn::StoreInterleaved3(plane(0), plane(1), plane(2), tag, y);
    if constexpr (kPlanes == 4) hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), tag, y);
  }
}

template <class T>
void SeparateThreePlanes(const T* from, size_t pixels, T* to, ptrdiff_t stride) {
  const hn::ScalableTag<T> tag;
  for (size_t i = 0; i < pixels; i += hn::MaxLanes(tag)) {
    const size_t pixel = std::min(i, pixels - hn::MaxLanes(tag));
    hn::Vec<decltype(tag)> planes[3];
    hn::LoadInterleaved3(tag, from + 3 * pixel, planes[0], planes[1], planes[2]);
    MORTISE_UNROLLED for (size_t k = 0; k < 3; ++k) hn::StoreU(planes[k], tag, Step(to, k, stride) + pixel);
  }
}

template <class T>
HWY_INLINE void TransposeBlock(const BlockAxis& rows, const BlockAxis& columns, const T* from, T* to) {
  constexpr size_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
  if (std::cmp_equal(columns.extent, rows.to) && rows.extent >= kWidth) {
    if (columns.extent == 2) return InterleavePlanes<2>(from, columns.from, rows.extent, to);
    if (columns.extent == 3) return InterleavePlanes<3>(from, columns.from, rows.extent, to);
    if (columns.extent == 4) return InterleavePlanes<4>(from, columns.from, rows.extent, to);
  }
  if (rows.extent == 3 && columns.from == 3 && columns.extent >= kWidth) {
    return SeparateThreePlanes(from, columns.extent, to, rows.to);
  }
  TransposeTiles(rows, columns, from, to);
}

template <class T>
void CopyLayers(const BlockCopy& block, const void* from, void* to) {
  const auto& [element_size, rows, columns, layers] = block;
  constexpr auto kSize = static_cast<ptrdiff_t>(sizeof(T));
  for (size_t layer = 0; layer < layers.extent; ++layer) {
    const T* x = Step(static_cast<const T*>(from), layer, layers.from);
    T* y = Step(static_cast<T*>(to), layer, layers.to);
    if (columns.to == 1 && columns.from == 1) {
      CopyContiguous({rows.extent, rows.from * kSize, rows.to * kSize}, columns.extent * kSize, x, y);
    } else if (columns.to == 1 && columns.from == 0) {
      FillRows(rows, columns.extent, x, y);
    } else if (columns.to == 1 && rows.from == 1) {
      TransposeBlock(rows, columns, x, y);
    } else {
      CopyEachElement(rows, columns, x, y);
    }
  }
}

inline void CopyAnyBlock(const BlockCopy& block, const void* from, void* to) {
  if (block.element_size == 1) return CopyLayers<uint8_t>(block, from, to);
  if (block.element_size == 2) return CopyLayers<uint16_t>(block, from, to);
  CopyLayers<float>(block, from, to);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
