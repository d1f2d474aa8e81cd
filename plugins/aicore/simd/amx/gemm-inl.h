// GEMMs of bfloat16 and of bytes on AMX. microkernels.cpp includes this once for each instruction set, whose vectors
// finish the sums.
#include <algorithm>

#include "simd/amx/unit.hpp"
#include "simd/common-inl.h"
#include "simd/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Up to kAmxRows rows that are each one run, times a panel of `columns`.
inline TileBlock BlockOfRows(const void* a, size_t row_stride, size_t rows, size_t steps, const void* panel,
                             size_t columns) {
  static constexpr size_t kOneRun[] = {0};
  const LeftRows top{static_cast<const uint8_t*>(a), std::min(rows, kTileHeight)};
  return {.top = top,
          .bottom = rows > top.count ? LeftRows{top.data + top.count * row_stride, rows - top.count} : LeftRows(),
          .row_stride = row_stride,
          .runs = kOneRun,
          .steps = steps,
          .panel = static_cast<const uint8_t*>(panel),
          .width = RoundUp(columns, kTileWords)};
}

// The part of the next panel that the rows from `row` up to `end`, of `rows`, are to fetch.
inline std::span<const uint8_t> ShareOfPrefetch(const void* next, size_t size, size_t row, size_t end, size_t rows) {
  if (next == nullptr) return {};
  const size_t share = size / rows;
  return {static_cast<const uint8_t*>(next) + row * share, (end - row) * share};
}

// Puts a block's sums over some of the depth into c. The first part brings the bias and the addend, and the last one
// the activation.
inline void FinishFloats(const GemmArgs& p, const BlockSums& sums, bool is_first, bool is_last) {
  const Vector low = Splat(is_last ? p.activation.low() : -kInfinity);
  const Vector high = Splat(is_last ? p.activation.high() : kInfinity);
  const float* const bias = is_first ? p.bias : nullptr;
  const float* const addend = is_first ? p.addend : p.c;
  float* const c = p.c;
  const size_t columns = p.columns;
  for (size_t row = 0, rows = p.rows, stride = p.c_stride; row < rows; ++row) {
    ForEachVector(columns, [&](size_t i, size_t lanes) {
      Vector sum = Read(&sums.rows[row][i]);
      if (bias != nullptr) sum = hn::Add(sum, Read(bias + i, lanes));
      if (addend != nullptr) sum = hn::Add(sum, Read(addend + row * stride + i, lanes));
      Write(Clamp(sum, low, high), c + row * stride + i, lanes);
    });
  }
}

// Sums stay in their tiles over the whole depth. Some rows stay in the second-level cache while the panels stream past.
template <Encoding kEncoding>
void AmxGemm(const GemmArgs& p) {
  if (p.rows == 0) return;
  constexpr size_t kCachedBytes = 512 << 10;
  const size_t depth_bytes = p.kernel->DepthBytes(p.depth);
  const size_t row_stride = p.a_stride * TermSize(kEncoding);
  const size_t height = EvenShare(p.rows, std::max(kCachedBytes / (depth_bytes + kTileBytes), kAmxRows), kAmxRows);
  TileScope tiles;
  BlockSums sums;
  for (size_t first = 0; first < p.rows; first += height) {
    const size_t rows = std::min(height, p.rows - first);
    for (size_t column = 0; column < p.columns; column += kAmxColumns) {
      const size_t columns = std::min(kAmxColumns, p.columns - column);
      const void* const next = column + columns < p.columns ? p.PanelAt(column + columns) : p.next_packed_b;
      for (size_t row = 0; row < rows; row += kAmxRows) {
        const GemmArgs part = p.Block(first + row, std::min(kAmxRows, rows - row), column, columns);
        TileBlock block = BlockOfRows(part.a, row_stride, part.rows, depth_bytes / kTileBytes, part.packed_b, columns);
        block.prefetch = ShareOfPrefetch(next, kAmxColumns * depth_bytes, row, row + part.rows, rows);
        if constexpr (IsInteger(kEncoding)) {
          tiles.Multiply(&TileUnit::multiply_int8, block, sums);
          FinishIntegers<kAmxColumns>(part, sums.rows[0], kAmxColumns);
        } else {
          tiles.Multiply(&TileUnit::multiply_bfloat16, block, sums);
          FinishFloats(part, sums, /*is_first=*/true, /*is_last=*/true);
        }
        ActivateUnlessClamp(part, 0, columns);
      }
    }
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
