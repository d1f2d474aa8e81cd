#include "conv/strand_filters.hpp"

#include <algorithm>
#include <array>

namespace mortise::aicore {
namespace {

// At one point. A slice at all points then fits in the second-level cache, beside the next one's taps.
constexpr size_t kSliceFloats = 8192;

}  // namespace

StrandFilters::StrandFilters(const FilterShape& filters, size_t blocks, const Team& team)
    : filters_(filters),
      pieces_(filters.taps),
      is_whole_(blocks > 1),
      members_(team.size()),
      slice_inputs_(EvenShare(filters.inputs(), kSliceFloats / PanelWidth(), kCacheLineFloats)),
      slices_per_panel_(pieces_.count * DivideUp(filters.inputs(), slice_inputs_)),
      point_stride_(PointStride(is_whole_ ? PackedSize(pieces_.count * filters.inputs(), filters.outputs)
                                          : PackedSize(slice_inputs_, PanelWidth()))) {}

StrandFilters::Slice StrandFilters::SliceAt(size_t index) const {
  const size_t per_piece = slices_per_panel_ / pieces_.count;
  const size_t first = index % per_piece * slice_inputs_;
  return {index / slices_per_panel_ * PanelWidth(), index % slices_per_panel_ / per_piece, first,
          std::min(slice_inputs_, filters_.inputs() - first)};
}

const float* StrandFilters::TapOf(const float* packed, const Slice& slice, size_t tap) const {
  const size_t in_filter = slice.piece * pieces_.taps + tap;
  if (tap >= pieces_.taps || in_filter >= filters_.taps || slice.column >= filters_.outputs) return nullptr;
  return packed + slice.column * filters_.filter_size() +
         PackedSize(in_filter * filters_.inputs() + slice.first_input, ColumnsOf(slice.column));
}

void StrandFilters::Transform(const float* packed, const Slice& slice, float* to) const {
  std::array<const float*, kMostStrandPoints> taps{};
  for (size_t tap = 0; tap < pieces_.taps; ++tap) taps[tap] = TapOf(packed, slice, tap);
  TransformStrandFilters(pieces_.points(), taps.data(), PackedSize(slice.inputs, ColumnsOf(slice.column)), to,
                         point_stride_);
}

// Each point is a matrix with a row for each piece and input, and a column for each output.
void StrandFilters::Prepare(ThreadPool pool, const Team& team, const ConvOperands& operands) const {
  if (!is_whole_) return;
  team.ForEach(pool, panels() * slices_per_panel_, [&](size_t index, size_t /*member*/) {
    const Slice slice = SliceAt(index);
    const size_t row = slice.piece * filters_.inputs() + slice.first_input;
    float* const panel = operands.scratch + slice.column * pieces_.count * filters_.inputs();
    Transform(operands.packed, slice, panel + PackedSize(row, ColumnsOf(slice.column)));
  });
}

GemmArgs StrandFilters::GemmAt(const StrandProducts& block, size_t point, const float* transformed) const {
  return {.rows = block.tiles,
          .columns = filters_.outputs,
          .depth = pieces_.count * filters_.inputs(),
          .a = block.patches + point * block.patch_stride,
          .a_stride = filters_.inputs(),
          .packed_b = transformed + point * point_stride_,
          .c = block.products + point * block.product_stride,
          .c_stride = filters_.outputs};
}

void StrandFilters::Multiply(ThreadPool pool, const Team& team, const ConvOperands& operands,
                             const StrandProducts& block) const {
  const size_t points = pieces_.points();
  if (is_whole_) {
    for (size_t point = 0; point < points; ++point) {
      GemmArgs gemm = GemmAt(block, point, operands.scratch);
      gemm.next_packed_b = operands.scratch + (point + 1) % points * point_stride_;
      team.RunGemm(pool, gemm);
    }
    return;
  }
  team.ForEach(pool, panels(), [&](size_t panel, size_t member) {
    float* const transformed = operands.scratch + member * points * point_stride_;
    for (size_t i = 0; i < slices_per_panel_; ++i) {
      const Slice slice = SliceAt(panel * slices_per_panel_ + i);
      const Slice next = SliceAt(panel * slices_per_panel_ + i + 1);
      Transform(operands.packed, slice, transformed);
      StrandProducts part = block;
      part.patches += slice.piece * filters_.inputs() + slice.first_input;
      part.products += slice.column;
      for (size_t point = 0; point < points; ++point) {
        GemmArgs gemm = GemmAt(part, point, transformed);
        gemm.columns = ColumnsOf(slice.column);
        gemm.depth = slice.inputs;
        gemm.addend = i > 0 ? gemm.c : nullptr;
        // The GEMM of each point fetches one of the taps that are transformed next.
        gemm.next_packed_b = TapOf(operands.packed, next, point);
        RunGemm(gemm);
      }
    }
  });
}

}  // namespace mortise::aicore
