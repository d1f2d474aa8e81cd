// The filters of Winograd's algorithm along one axis. Transformed, they are about twice as large, and transforming them
// costs as much as a few tiles do. So they are kept in Im2colLayout, and transformed in each launch.
#pragma once

#include "conv/algorithm.hpp"
#include "simd/winograd_1d.hpp"

namespace mortise::aicore {

struct FilterPieces {
  explicit FilterPieces(size_t filter_taps)
      : taps(filter_taps <= 5 ? filter_taps : kStrandTile), count(DivideUp(filter_taps, taps)) {}

  size_t points() const { return taps + kStrandTile - 1; }
  // The inputs in the patches of so many neighbouring tiles.
  size_t InputsOf(size_t tiles) const { return (tiles + count - 2) * kStrandTile + points(); }

  size_t taps;
  size_t count;
};

// A block of tiles. At each point, its patches and its products are a matrix with a row for each tile.
struct StrandProducts {
  size_t tiles;
  const float* patches;
  size_t patch_stride;  // Between points.
  float* products;
  size_t product_stride;
};

// It uses the start of the operands' scratch memory.
class StrandFilters {
 public:
  // `team` is the largest that will be passed in.
  StrandFilters(const FilterShape& filters, size_t blocks, const Team& team);

  size_t scratch_size() const { return pieces_.points() * point_stride_ * (is_whole_ ? 1 : members_); }
  // Once in a launch, before any Multiply.
  void Prepare(ThreadPool pool, const Team& team, const ConvOperands& operands) const;
  // Calls may overlap if there are several blocks.
  void Multiply(ThreadPool pool, const Team& team, const ConvOperands& operands, const StrandProducts& block) const;

 private:
  // Some inputs of one piece, in the panel that starts at `column`.
  struct Slice {
    size_t column;
    size_t piece;
    size_t first_input;
    size_t inputs;
  };

  size_t panels() const { return DivideUp(filters_.outputs, PanelWidth()); }
  size_t ColumnsOf(size_t column) const { return std::min(PanelWidth(), filters_.outputs - column); }
  Slice SliceAt(size_t index) const;
  // Null past the last tap of the piece or the filter, and past the last panel.
  const float* TapOf(const float* packed, const Slice& slice, size_t tap) const;
  void Transform(const float* packed, const Slice& slice, float* to) const;
  GemmArgs GemmAt(const StrandProducts& block, size_t point, const float* transformed) const;

  FilterShape filters_;
  FilterPieces pieces_;
  // Several blocks share one transformation of all the filters. A lone block takes slices, which stay in cache.
  bool is_whole_;
  size_t members_;
  size_t slice_inputs_;
  size_t slices_per_panel_;
  size_t point_stride_;
};

}  // namespace mortise::aicore
