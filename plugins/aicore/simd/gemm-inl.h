// The loops around the vector microkernels of a GEMM. microkernels.cpp includes this once for each instruction set,
// after tile-inl.h.
#include <algorithm>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/gemm.hpp"
#include "simd/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// A block of `a` stays in the second-level cache while the panels stream past it.
constexpr size_t kBlockDepth = 1024;
constexpr size_t kBlockFloats = 64 << 10;
constexpr size_t kBlockTiles = 32;

// Finishes up to kWidest columns of an integer GEMM, whose sums may be in c already. It corrects them for the zero
// points, then applies the scales, the bias, the addend and a clamp. Any other activation is left to the caller.
template <size_t kWidest>
HWY_FLATTEN void FinishIntegers(const GemmArgs p, const float* sums, size_t sums_stride) {
  const size_t width = p.columns;
  const GemmQuantization& q = p.quantization;
  const Vector low = Splat(p.activation.low());
  const Vector high = Splat(p.activation.high());
  struct {
    hn::Vec<Integers> offset;
    hn::Vec<Integers> b_zero;
    Vector scale;
    Vector bias;
  } columns[kWidest / kLanes];
  ForEachVector(width, [&](size_t i, size_t lanes) {
    columns[i / kLanes] = {hn::Mul(hn::Set(kIntegers, q.a_zero), hn::LoadN(kIntegers, q.b_sums + i, lanes)),
                           hn::LoadN(kIntegers, q.b_zeros + i, lanes),
                           q.scales.data != nullptr ? ReadRow(q.scales, i, lanes) : Splat(1),
                           p.bias != nullptr ? Read(p.bias + i, lanes) : Splat(0)};
  });
  for (size_t row = 0; row < p.rows; ++row) {
    ForEachVector(width, [&](size_t i, size_t lanes) {
      const auto& [offset, b_zero, scale, bias] = columns[i / kLanes];
      const size_t at = row * p.c_stride + i;
      auto sum = hn::Sub(hn::BitCast(kIntegers, Read(sums + row * sums_stride + i, lanes)), offset);
      if (q.a_sums != nullptr) sum = hn::Sub(sum, hn::Mul(hn::Set(kIntegers, q.a_sums[row]), b_zero));
      Vector result = hn::MulAdd(hn::ConvertTo(kFloats, sum), scale, bias);
      if (p.addend != nullptr) result = hn::Add(result, Read(p.addend + at, lanes));
      Write(q.scales.data != nullptr ? Clamp(result, low, high) : hn::BitCast(kFloats, sum), p.c + at, lanes);
    });
  }
}

// Microkernels clamp in registers. Any other activation comes afterwards, while these columns of c are in cache.
inline void ActivateUnlessClamp(const GemmArgs& p, size_t column, size_t width) {
  if (!p.activation.is_clamp()) ActivateInPlace(p.activation, p.c + column, p.rows, width, p.c_stride);
}

using TileFinder = TileFunction (*)(size_t rows, size_t vectors);

// Adds to every element of c the part of its sum from depth `begin` up to `end`, counted in words.
inline void GemmBlock(TileFinder find, const GemmArgs& p, size_t begin, size_t end) {
  const Microkernel& kernel = *p.kernel;
  const size_t words = kernel.DepthSize(p.depth);
  const bool is_first = begin == 0;
  const bool is_last = end == words;
  const bool is_integer = IsInteger(kernel.encoding);
  // Tiles of nearly equal height, since a low one has too few sums to hide the latency of a multiply-add.
  const size_t tiles = DivideUp(p.rows, kernel.mr);
  const size_t height = p.rows / tiles;
  const size_t taller_tiles = p.rows % tiles;
  const size_t prefetch_step = std::min(DivideUp(kPanelWidth, tiles), kCacheLineFloats) * sizeof(float);
  const auto panel_at = [&](size_t column, size_t row) {
    const size_t width = std::min(kPanelWidth, RoundUp(p.columns - column, kLanes));
    return static_cast<const float*>(p.packed_b) + column * words + row * width;
  };
  const float* const next_block = is_last ? static_cast<const float*>(p.next_packed_b) : panel_at(0, end);

  const size_t widest = PanelsAtOnce(p.rows) * kPanelWidth;
  for (size_t column = 0, width = 0; column < p.columns; column += width) {
    width = column + widest <= p.columns ? widest : std::min(kPanelWidth, p.columns - column);
    const size_t vectors = DivideUp(width, kLanes);
    const float* const panel = panel_at(column, begin);
    const float* const next = column + width < p.columns ? panel_at(column + width, begin) : next_block;
    const float* const addend = is_first ? (is_integer ? nullptr : p.addend) : p.c;
    float* const c = p.c + column;
    Strip strip{.a = static_cast<const float*>(p.a) + begin,
                .a_stride = p.a_stride * kernel.term_size() / kWordSize,
                .panel = panel,
                .panel_stride = kPanelWidth * words,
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
    if (taller_tiles > 0) find(height + 1, vectors)(strip, taller_tiles);
    find(height, vectors)(strip, tiles - taller_tiles);
    for (size_t at = 0; is_last && is_integer && at < width; at += kPanelWidth) {
      FinishIntegers<kPanelWidth>(p.Block(0, p.rows, column + at, std::min(kPanelWidth, width - at)), c + at,
                                  p.c_stride);
    }
    if (is_last) ActivateUnlessClamp(p, column, width);
  }
}

inline void BlockedGemm(TileFinder find, const GemmArgs& p) {
  if (p.rows == 0) return;
  const Microkernel& kernel = *p.kernel;
  const size_t words = kernel.DepthSize(p.depth);
  const size_t depth = EvenShare(std::max<size_t>(words, 1), kBlockDepth, kCacheLineFloats);
  const size_t rows = EvenShare(p.rows, std::min(kBlockTiles * kernel.mr, kBlockFloats / depth), kernel.mr);
  for (size_t row = 0; row < p.rows; row += rows) {
    GemmArgs block = p.Block(row, std::min(rows, p.rows - row), 0, p.columns);
    if (row + rows < p.rows) block.next_packed_b = p.packed_b;
    size_t begin = 0;
    do {
      GemmBlock(find, block, begin, std::min(begin + depth, words));
    } while ((begin += depth) < words);
  }
}

template <Encoding kEncoding, size_t kRows>
void VectorGemm(const GemmArgs& p) {
  BlockedGemm(FindTile<kEncoding, kRows>, p);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
