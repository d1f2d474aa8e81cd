// The AMX microkernels. `Tiles` has a function for each tile instruction: those of hardware.cpp or of model.cpp.
#pragma once

#include <algorithm>

#include "simd/amx/unit.hpp"

namespace mortise::aicore {

enum class TileOperands { kInt8, kBFloat16, kSplit };

// Two by two tiles of sums, or fewer at an edge. Each tile that is loaded then serves two products.
template <class Tiles, TileOperands kOperands, bool kIsTall, bool kIsWide>
class TileQuad {
 public:
  static void Multiply(const TileBlock& block, size_t column, std::span<const uint8_t> prefetch, BlockSums& sums) {
    constexpr size_t kParts = kOperands == TileOperands::kSplit ? kSplitParts : 1;
    const size_t steps = std::max<size_t>(block.runs.size() * block.steps, 1);
    const size_t prefetch_step = RoundUp(DivideUp(prefetch.size(), steps), kTileBytes);
    ForEachSum([]<Tile kSum>(size_t /*row*/, size_t /*column*/) { Tiles::template Zero<kSum>(); });
    TileQuad quad(block, column);
    for (const size_t run : block.runs) {
      quad.at_ = run;
      for (size_t step = block.steps; step > 0; --step) {
        quad.Step();
        quad.at_ += kParts * kTileBytes;
        quad.b_ += kParts * kTileHeight * quad.b_stride_;
        const size_t size = std::min(prefetch_step, prefetch.size());
        for (size_t line = 0; line < size; line += kTileBytes) __builtin_prefetch(&prefetch[line], 0, 2);
        prefetch = prefetch.subspan(size);
      }
    }
    ForEachSum([&]<Tile kSum>(size_t row, size_t offset) {
      Tiles::template Store<kSum>(&sums.rows[row][column + offset], sizeof sums.rows[0]);
    });
  }

 private:
  // For an operand whose tiles stay as they are.
  static constexpr size_t kKeep = SIZE_MAX;

  TileQuad(const TileBlock& block, size_t column)
      : top_(block.top.data),
        bottom_(block.bottom.data),
        a_stride_(block.row_stride),
        b_(block.panel + column * kWordSize),
        b_stride_(block.width * kWordSize) {}

  template <class Visit>
  static void ForEachSum(const Visit& visit) {
    visit.template operator()<kTopLeft>(0, 0);
    if constexpr (kIsWide) visit.template operator()<kTopRight>(0, kTileWords);
    if constexpr (kIsTall) visit.template operator()<kBottomLeft>(kTileHeight, 0);
    if constexpr (kIsTall && kIsWide) visit.template operator()<kBottomRight>(kTileHeight, kTileWords);
  }

  // Of the nine products of split operands, three are below float32's precision. In this order, each of the other six
  // keeps one operand of the product before it.
  [[gnu::always_inline]] void Step() const {
    if constexpr (kOperands == TileOperands::kSplit) {
      MultiplyParts<2, 0>();
      MultiplyParts<1, kKeep>();
      MultiplyParts<kKeep, 1>();
      MultiplyParts<0, kKeep>();
      MultiplyParts<kKeep, 2>();
      MultiplyParts<kKeep, 0>();
    } else {
      MultiplyParts<0, 0>();
    }
  }

  // Tiles are not renamed, so a load waits for the last product that reads its tile. Loads therefore come as late as
  // they can, between the products.
  template <size_t kPartOfA, size_t kPartOfB>
  [[gnu::always_inline]] void MultiplyParts() const {
    constexpr bool kLoadsA = kPartOfA != kKeep;
    constexpr bool kLoadsB = kPartOfB != kKeep;
    const size_t at = kLoadsA ? at_ + kPartOfA * kTileBytes : 0;
    const uint8_t* const b = kLoadsB ? b_ + kPartOfB * kTileHeight * b_stride_ : nullptr;
    if constexpr (kLoadsA) Tiles::template Load<kTopA>(top_ + at, a_stride_);
    if constexpr (kLoadsB) Tiles::template Load<kLeftB>(b, b_stride_);
    Dot<kTopLeft, kTopA, kLeftB>();
    if constexpr (kIsWide) {
      if constexpr (kLoadsB) Tiles::template Load<kRightB>(b + kTileBytes, b_stride_);
      Dot<kTopRight, kTopA, kRightB>();
    }
    if constexpr (kIsTall) {
      if constexpr (kLoadsA) Tiles::template Load<kBottomA>(bottom_ + at, a_stride_);
      Dot<kBottomLeft, kBottomA, kLeftB>();
      if constexpr (kIsWide) Dot<kBottomRight, kBottomA, kRightB>();
    }
  }

  template <Tile kSum, Tile kA, Tile kB>
  static void Dot() {
    if constexpr (kOperands == TileOperands::kInt8) {
      Tiles::template DotBytes<kSum, kA, kB>();
    } else {
      Tiles::template DotBFloat16<kSum, kA, kB>();
    }
  }

  const uint8_t* top_;
  const uint8_t* bottom_;
  size_t a_stride_;
  size_t at_ = 0;
  const uint8_t* b_;
  size_t b_stride_;
};

template <class Tiles, TileOperands kOperands, bool kIsTall>
void MultiplyQuads(const TileBlock& block, BlockSums& sums) {
  const size_t share = block.prefetch.size() / DivideUp(block.width, 2 * kTileWords);
  for (size_t quad = 0, column = 0; column < block.width; ++quad, column += 2 * kTileWords) {
    const std::span<const uint8_t> prefetch = block.prefetch.subspan(quad * share, share);
    if (column + kTileWords < block.width) {
      TileQuad<Tiles, kOperands, kIsTall, true>::Multiply(block, column, prefetch, sums);
    } else {
      TileQuad<Tiles, kOperands, kIsTall, false>::Multiply(block, column, prefetch, sums);
    }
  }
}

template <class Tiles, TileOperands kOperands>
void MultiplyBlock(const TileBlock& block, BlockSums& sums) {
  if (block.bottom.count > 0) return MultiplyQuads<Tiles, kOperands, true>(block, sums);
  MultiplyQuads<Tiles, kOperands, false>(block, sums);
}

template <class Tiles>
inline constexpr TileUnit kTileUnit{.name = Tiles::kName,
                                    .read_config = Tiles::ReadConfig,
                                    .configure = Tiles::Configure,
                                    .release = Tiles::Release,
                                    .multiply_int8 = MultiplyBlock<Tiles, TileOperands::kInt8>,
                                    .multiply_bfloat16 = MultiplyBlock<Tiles, TileOperands::kBFloat16>,
                                    .multiply_split = MultiplyBlock<Tiles, TileOperands::kSplit>};

}  // namespace mortise::aicore
