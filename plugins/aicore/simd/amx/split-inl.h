// A float32 GEMM on AMX. Each operand is split into three bfloat16 parts that add up to it exactly, and six of their
// products give float32's precision. Weights are split as they are used, so they keep the float32 layout, and are read
// from memory at four bytes each and not six. microkernels.cpp includes this once for each instruction set.
#include <algorithm>
#include <array>

#include "simd/amx/unit.hpp"
#include "simd/common-inl.h"
#include "simd/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The parts of a block of each operand stay in the second-level cache.
inline constexpr size_t kSplitRows = 6 * kAmxRows;
inline constexpr size_t kSplitDepth = 512;
inline constexpr size_t kSplitStep = kAmxDepth<Encoding::kBFloat16>;
// In floats. One more cache line keeps the rows of a tile out of each other's cache sets.
inline constexpr size_t kSplitRowStride = kSplitParts * kSplitDepth / 2 + kCacheLineFloats;
inline constexpr size_t kSplitScratchSize = (kSplitRows + kAmxColumns) * kSplitRowStride;
static_assert(kAmxColumns % kPanelWidth == 0);

// Splits numbers, and remembers the largest.
class Splitter {
 public:
  using Halves = hn::Repartition<uint16_t, Floats>;
  using Parts = std::array<hn::Vec<Halves>, kSplitParts>;

  // Each part is in the upper half of its word. Infinity and NaN leave a NaN among them.
  HWY_INLINE Parts operator()(Vector x) {
    peak_ = hn::Max(peak_, hn::Abs(x));
    const Vector high = Round(x);
    const Vector rest = hn::Sub(x, high);
    const Vector middle = Round(rest);
    return {hn::BitCast(Halves(), high), hn::BitCast(Halves(), middle), hn::BitCast(Halves(), hn::Sub(rest, middle))};
  }

  HWY_INLINE float peak() const { return hn::ReduceMax(kFloats, peak_); }

 private:
  // Truncating would give the three products that are left out one sign, and they would add up.
  static HWY_INLINE Vector Round(Vector x) {
    const auto bits = hn::Add(hn::BitCast(kIntegers, x), hn::Set(kIntegers, 0x8000));
    return hn::BitCast(kFloats, hn::And(bits, hn::Set(kIntegers, ~0xFFFF)));
  }

  Vector peak_ = Splat(0);
};

// These two split the terms from `begin` up to `end` as TileUnit::multiply_split wants them, and return their peak.
inline float SplitLeft(const GemmArgs& p, size_t begin, size_t end, float* to) {
  Splitter split;
  const size_t count = end - begin;
  for (size_t row = 0; row < p.rows; ++row, to += kSplitRowStride) {
    const float* const terms = static_cast<const float*>(p.a) + row * p.a_stride + begin;
    for (size_t i = 0; i < RoundUp(count, kSplitStep); i += 2 * kLanes) {
      const auto first = split(ReadOrZero(terms, i, count));
      const auto second = split(ReadOrZero(terms, i + kLanes, count));
      float* const words = to + i / kSplitStep * kSplitParts * kTileWords + i % kSplitStep / 2;
      MORTISE_UNROLLED for (size_t part = 0; part < kSplitParts; ++part) {
        const auto terms_of_part = hn::ConcatOdd(Splitter::Halves(), second[part], first[part]);
        Write(hn::BitCast(kFloats, terms_of_part), words + part * kTileWords);
      }
    }
  }
  return split.peak();
}

inline float SplitRight(const GemmArgs& p, size_t begin, size_t end, float* to) {
  Splitter split;
  const size_t count = end - begin;
  const size_t width = RoundUp(p.columns, kTileWords);
  const size_t packed_columns = RoundUp(p.columns, kLanes);
  const auto* const panels = static_cast<const float*>(p.packed_b);
  const size_t depth = p.depth;
  for (size_t row = 0; row < RoundUp(count, kSplitStep); row += 2) {
    float* const words = to + (row / kSplitStep * kSplitParts * kTileHeight + row % kSplitStep / 2) * width;
    for (size_t column = 0; column < width; column += kLanes) {
      const auto read = [&](size_t at) {
        if (at >= count || column >= packed_columns) return Splat(0);
        const size_t first = column / kPanelWidth * kPanelWidth;
        return Read(panels + first * depth + (begin + at) * std::min(kPanelWidth, packed_columns - first) + column -
                    first);
      };
      const auto even = split(read(row));
      const auto odd = split(read(row + 1));
      MORTISE_UNROLLED for (size_t part = 0; part < kSplitParts; ++part) {
        const auto pairs = hn::InterleaveOdd(Splitter::Halves(), even[part], odd[part]);
        Write(hn::BitCast(kFloats, pairs), words + part * kTileHeight * width + column);
      }
    }
  }
  return split.peak();
}

// Whether sums are as good as float32's. They are not finite if an operand was not, or if anything overflowed. AMX also
// flushes subnormal parts and results, each of which loses less than 2^-126 of the other operand, or of 1. A sum has
// fewer than 2^13 of those, so they are below its last bit if it is 2^-89 of the operands' peak or more.
inline bool AreSound(const BlockSums& sums, size_t rows, size_t columns, float peak) {
  const Vector least = Splat(std::max(peak, 1.0F) * 0x1p-89F);
  auto is_unsound = hn::MaskFalse(kFloats);
  ForEachVector(columns, [&](size_t i, size_t lanes) {
    for (size_t row = 0; row < rows; ++row) {
      const Vector size = hn::Abs(Read(&sums.rows[row][i]));
      const auto is_sound = hn::And(hn::Ge(size, least), hn::Lt(size, Splat(kInfinity)));
      is_unsound = hn::Or(is_unsound, hn::AndNot(is_sound, hn::FirstN(kFloats, lanes)));
    }
  });
  return hn::AllFalse(kFloats, is_unsound);
}

// Adds to up to kSplitRows rows of c the part of their sums from depth `begin` up to `end`.
inline void SplitGemmBlock(TileScope& tiles, const GemmArgs& p, size_t begin, size_t end) {
  float* const left = p.scratch;
  float* const right = left + kSplitRows * kSplitRowStride;
  const size_t steps = DivideUp(end - begin, kSplitStep);
  const float left_peak = SplitLeft(p, begin, end, left);
  BlockSums sums;
  for (size_t column = 0; column < p.columns; column += kAmxColumns) {
    const size_t columns = std::min(kAmxColumns, p.columns - column);
    const float peak = std::max(left_peak, SplitRight(p.Block(0, 0, column, columns), begin, end, right));
    const bool has_next = column + 2 * kAmxColumns <= p.columns;
    const float* const next =
        has_next ? static_cast<const float*>(p.PanelAt(column + kAmxColumns)) + begin * kPanelWidth : nullptr;
    for (size_t row = 0; row < p.rows; row += kAmxRows) {
      GemmArgs part = p.Block(row, std::min(kAmxRows, p.rows - row), column, columns);
      TileBlock block =
          BlockOfRows(left + row * kSplitRowStride, kSplitRowStride * sizeof(float), part.rows, steps, right, columns);
      block.prefetch = ShareOfPrefetch(next, (end - begin) * kPanelWidth * sizeof(float), row, row + part.rows, p.rows);
      tiles.Multiply(&TileUnit::multiply_split, block, sums);
      if (AreSound(sums, part.rows, columns, peak)) {
        FinishFloats(part, sums, begin == 0, end == p.depth);
        if (end == p.depth) ActivateUnlessClamp(part, 0, columns);
      } else {
        part.kernel = &Float32Kernel();
        GemmBlock(FindTile<Encoding::kFloat32, kFloatRows>, part, begin, end);
      }
    }
  }
}

inline void SplitGemm(const GemmArgs& p) {
  if (p.rows == 0) return;
  const size_t depth = EvenShare(p.depth, kSplitDepth, kSplitStep);
  const size_t rows = EvenShare(p.rows, kSplitRows, kAmxRows);
  TileScope tiles;
  for (size_t row = 0; row < p.rows; row += rows) {
    const GemmArgs block = p.Block(row, std::min(rows, p.rows - row), 0, p.columns);
    for (size_t begin = 0; begin < p.depth; begin += depth) {
      SplitGemmBlock(tiles, block, begin, std::min(begin + depth, p.depth));
    }
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
