// What one thread does at a time: some heads and queries of one row of the batch, over one part of the keys.
#pragma once

#include <array>

#include "attention/batch_row.hpp"

namespace mortise::aicore {

class AttentionItem {
 public:
  // The means of the values go to `y`, which is indexed like the operands' y.
  AttentionItem(const BatchRow& row, Range heads, Range queries, const View& y, float* scratch);

  void Attend(size_t key_part);
  RunningSoftmax& SoftmaxOf(size_t head, size_t query);

 private:
  // Rows that go through a tile together: queries of one head if it is packed, and otherwise heads of one query.
  struct Block {
    size_t head;
    size_t query;
    size_t rows;
  };

  // The first tile of an item sets y, and the others add to it.
  struct Tile {
    Range keys;
    bool is_first;
  };

  size_t StrideOfBlock(const View& x) const { return x.strides[tiling_.packs ? View::kRows : kHeadAxis]; }
  Range KeysOf(size_t part) const;
  Range QueriesThatSee(const Tile& tile) const;

  void AttendPacked(const Tile& tile, Range queries);
  void AttendInPlace(const Tile& tile, size_t query);
  template <class Multiply>
  void StreamThrough(const View& x, Range keys, const Multiply& multiply) const;
  void Weigh(const Tile& tile, const Block& block);

  const BatchRow& row_;
  const Tiling& tiling_;
  Range heads_;
  Range queries_;
  const View& y_;
  float* scores_;
  float* operand_;  // The packed keys and then the packed values, or else the scaled queries.
  std::array<RunningSoftmax, Tiling::kMostItemRows> softmaxes_;
};

}  // namespace mortise::aicore
