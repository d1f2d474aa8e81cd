// The kernels of gemm.hpp. dispatch.cpp includes this once for each instruction set, after the kernels that
// it calls.
#include <algorithm>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// A block of `a` stays in the second-level cache while the panels stream past it.
constexpr size_t kBlockDepth = 1024;
constexpr size_t kBlockFloats = 64 << 10;
constexpr size_t kBlockTiles = 32;

// Adds to every element of c the part of its sum from depth `begin` up to `end`, counted in words.
inline void GemmBlock(const GemmKernel& kernel, const GemmArgs& p, size_t begin, size_t end) {
  const bool is_first = begin == 0;
  const bool is_last = end == p.depth;
  const bool is_integer = IsInteger(p.encoding);
  // Tiles of nearly equal height, since a low one has too few sums to hide the latency of a multiply-add.
  const size_t tiles = DivideUp(p.rows, kernel.tile_rows);
  const size_t height = p.rows / tiles;
  const size_t taller_tiles = p.rows % tiles;
  const size_t prefetch_step = std::min(DivideUp(kPanelWidth, tiles), kCacheLineFloats) * sizeof(float);
  const auto panel_at = [&](size_t column, size_t row) {
    return p.packed_b + column * p.depth + row * std::min(kPanelWidth, RoundUp(p.columns - column, kLanes));
  };
  const float* const next_block = is_last ? p.next_packed_b : panel_at(0, end);

  const size_t widest = PanelsAtOnce(p.rows) * kPanelWidth;
  for (size_t column = 0, width = 0; column < p.columns; column += width) {
    width = column + widest <= p.columns ? widest : std::min(kPanelWidth, p.columns - column);
    const size_t vectors = DivideUp(width, kLanes);
    const float* const panel = panel_at(column, begin);
    const float* const next = column + width < p.columns ? panel_at(column + width, begin) : next_block;
    const float* const addend = is_first ? (is_integer ? nullptr : p.addend) : p.c;
    float* const c = p.c + column;
    Strip strip{.a = p.a + begin,
                .a_stride = p.a_stride,
                .panel = panel,
                .panel_stride = kPanelWidth * p.depth,
                .depth = end - begin,
                .c = c,
                .c_stride = p.c_stride,
                .last_lanes = width - (vectors - 1) * kLanes,
                .bias = is_first && !is_integer && p.bias != nullptr ? p.bias + column : nullptr,
                .addend = addend != nullptr ? addend + column : nullptr,
                .low = is_last ? p.activation.low() : -kInfinity,
                .high = is_last ? p.activation.high() : kInfinity,
                .prefetch = reinterpret_cast<const char*>(next != nullptr ? next : panel),
                .prefetch_step = next != nullptr ? prefetch_step : 0};
    if (taller_tiles > 0) kernel.find(height + 1, vectors)(strip, taller_tiles);
    kernel.find(height, vectors)(strip, tiles - taller_tiles);
    for (size_t at = 0; is_last && is_integer && at < width; at += kPanelWidth) {
      FinishIntegers(p, column + at, std::min(kPanelWidth, width - at));
    }
    if (is_last && !p.activation.is_clamp()) ActivateRows(p.activation, c, c, p.rows, width, p.c_stride);
  }
}

inline void BlockedGemm(const GemmArgs& p) {
  if (p.rows == 0) return;
  const GemmKernel& kernel = *FindGemmKernel(p.encoding);
  const size_t depth = EvenShare(std::max<size_t>(p.depth, 1), kBlockDepth, kCacheLineFloats);
  const size_t rows =
      EvenShare(p.rows, std::min(kBlockTiles * kernel.tile_rows, kBlockFloats / depth), kernel.tile_rows);
  for (size_t row = 0; row < p.rows; row += rows) {
    GemmArgs block = p.Block(row, std::min(rows, p.rows - row), 0, p.columns);
    if (row + rows < p.rows) block.next_packed_b = p.packed_b;
    size_t begin = 0;
    do {
      GemmBlock(kernel, block, begin, std::min(begin + depth, p.depth));
    } while ((begin += depth) < p.depth);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
