#include "conv/transposed.hpp"

#include <algorithm>
#include <vector>

#include "simd/col2im.hpp"

namespace mortise::aicore {
namespace {

// A GEMM's products should stay in the second-level cache, but it needs enough rows to repay reading the weights.
constexpr size_t kColumnFloats = 32 << 10;
constexpr size_t kFewestColumnRows = 72;
constexpr size_t kMostColumnRows = 384;

// The input positions from which a tap reaches the outputs in `reached`.
Range PositionsReaching(const WindowAxis& axis, int64_t tap, Range reached) {
  const auto first_from = [&](int64_t output) {
    return std::clamp<int64_t>((output - axis.Source(0, tap) + axis.stride - 1) / axis.stride, 0, axis.output);
  };
  return {first_from(reached.begin), first_from(reached.end)};
}

// Each group has a matrix for each GEMM, with a row for each input and a column for each tap and output.
void PackTransposedFilters(const FilterShape& filters, size_t gemm_taps, const float* weights, float* packed) {
  const size_t outputs = filters.group_outputs();
  const size_t columns = gemm_taps * outputs;
  std::vector<float> matrix(filters.group_inputs * columns);
  for (size_t group = 0; group < filters.groups; ++group) {
    for (size_t first_tap = 0; first_tap < filters.taps; first_tap += gemm_taps) {
      for (size_t input = 0; input < filters.group_inputs; ++input) {
        const float* filter = weights + (group * filters.group_inputs + input) * outputs * filters.taps;
        CopyMatrix({filter + first_tap, gemm_taps, outputs, 1, filters.taps}, &matrix[input * columns], outputs);
      }
      Pack({matrix.data(), filters.group_inputs, columns, columns, 1}, packed);
      packed += PackedSize(filters.group_inputs, columns);
    }
  }
}

}  // namespace

size_t KernelRowsAtOnce(const FilterShape& filters, const WindowAxis& height, const WindowAxis& width) {
  if (filters.is_depthwise() || height.dilation > 1) return 1;
  // No two of the rows within one stride reach the same line, so a box of one line still needs one line of input.
  auto rows = std::min<size_t>(height.stride, VectorWidth() / (width.kernel * filters.group_outputs()));
  while (rows > 1 && height.kernel % rows != 0) --rows;
  return std::max<size_t>(rows, 1);
}

WeightLayout TransposedLayout(const FilterShape& filters, size_t gemm_taps) {
  if (filters.is_depthwise()) return DepthwiseLayout(filters);
  return {StrCat("columns in ", filters.groups, " groups of ", gemm_taps, " taps"),
          filters.groups * (filters.taps / gemm_taps) *
              PackedSize(filters.group_inputs, gemm_taps * filters.group_outputs()),
          [=](const float* weights, float* packed) { PackTransposedFilters(filters, gemm_taps, weights, packed); }};
}

TransposedConv::TransposedConv(const ConvShape& shape, size_t threads)
    : filters_(shape.filters),
      window_(shape.window),
      kernel_rows_(static_cast<int64_t>(KernelRowsAtOnce(filters_, window_.height, window_.width))),
      columns_(RoundUp(kernel_rows_ * window_.width.kernel * filters_.group_outputs(), VectorWidth())),
      box_pixels_(window_.width.input) {
  const auto& [batch, depth, height, width] = window_;
  // Boxes that share a line both multiply the input pixels that reach across their border, so those must be few.
  const size_t shared = (width.kernel - 1) * width.dilation / width.stride + 1;
  const size_t rows = std::max(std::clamp(kColumnFloats / columns_, kFewestColumnRows, kMostColumnRows), 8 * shared);
  const auto line = static_cast<size_t>(std::max<int64_t>(width.output, 1));
  if (line > rows) {
    box_pixels_ = static_cast<int64_t>(EvenShare(width.input, rows * width.stride));
  } else {
    box_lines_ = static_cast<int64_t>(EvenShare(height.input, rows / line * height.stride));
  }
  boxes_ = batch * depth.input * DivideUp(height.input, box_lines_) * DivideUp(width.input, box_pixels_);
  const size_t most_rows = DivideUp(box_lines_ + kernel_rows_ - 1, height.stride) * std::min(line, rows + shared);
  columns_size_ = filters_.is_depthwise() ? 0 : RoundUp(most_rows * columns_, kCacheLineFloats);
  const Team whole(threads, shape.multiply_adds() + window_.pixels() * filters_.taps * filters_.outputs * kElementWork);
  (boxes_ >= 2 * whole.size() || filters_.is_depthwise() ? team_ : gemm_team_) = whole;
}

void TransposedConv::Run(ThreadPool pool, const ConvOperands& operands) const {
  const auto across = static_cast<int64_t>(DivideUp(window_.width.input, box_pixels_));
  const auto down = static_cast<int64_t>(DivideUp(window_.height.input, box_lines_));
  team_.ForEach(pool, boxes_, [&](int64_t index, size_t member) {
    const int64_t pixel = index % across * box_pixels_;
    const int64_t line = index / across % down * box_lines_;
    const int64_t plane = index / across / down;
    ConvOperands own = operands;
    own.scratch += member * columns_size_;
    RunBox(pool, own,
           {plane / window_.depth.input,
            plane % window_.depth.input,
            {line, std::min(line + box_lines_, window_.height.input)},
            {pixel, std::min(pixel + box_pixels_, window_.width.input)}});
  });
}

void TransposedConv::RunBox(ThreadPool pool, const ConvOperands& operands, const Box& box) const {
  const size_t first = OutputOffset(box, box.lines.begin, box.pixels.begin);
  const size_t size = box.lines.size() * box.pixels.size() * filters_.outputs;
  // Doubling what is written fills the box with few, long copies, however few the channels are.
  float* const y = operands.to.y + first;
  std::copy_n(operands.bias, filters_.outputs, y);
  for (size_t done = filters_.outputs; done < size; done *= 2) std::copy_n(y, std::min(done, size - done), y + done);

  for (int64_t plane_tap = 0; plane_tap < window_.depth.kernel; ++plane_tap) {
    const Range planes = PositionsReaching(window_.depth, plane_tap, {box.plane, box.plane + 1});
    for (int64_t tap = 0; planes.size() > 0 && tap < window_.height.kernel; tap += kernel_rows_) {
      AddKernelRows(pool, operands, box, planes.begin, plane_tap, tap);
    }
  }
  operands.to.Finish(first, first + size);
}

void TransposedConv::AddKernelRows(ThreadPool pool, const ConvOperands& operands, const Box& box, int64_t input_plane,
                                   int64_t plane_tap, int64_t first_tap) const {
  const auto& [batch, depth, height, width] = window_;
  const Range lines{PositionsReaching(height, first_tap + kernel_rows_ - 1, box.lines).begin,
                    PositionsReaching(height, first_tap, box.lines).end};
  // Whole lines follow one another in memory, so one GEMM takes several.
  const Range pixels = lines.size() > 1 ? Range{0, width.output}
                                        : Range{PositionsReaching(width, width.kernel - 1, box.pixels).begin,
                                                PositionsReaching(width, 0, box.pixels).end};
  const size_t rows = lines.size() * pixels.size();
  if (rows == 0) return;
  const size_t first_line = (box.image * depth.output + input_plane) * height.output + lines.begin;
  const float* const x = operands.x + (first_line * width.output + pixels.begin) * filters_.inputs();
  const size_t kernel_row = plane_tap * height.kernel + first_tap;

  // `products` has a row for each input pixel. Each tap's products or factors follow those of the tap before it.
  const auto col2im = [&](StridedMatrix products, const float* factors, float* y) {
    for (int64_t tap = 0; tap < kernel_rows_ * width.kernel; ++tap) {
      const int64_t line_tap = first_tap + tap / width.kernel;
      const int64_t pixel_tap = tap % width.kernel;
      const Range reaching = PositionsReaching(height, line_tap, box.lines);
      const Range sources = PositionsReaching(width, pixel_tap, box.pixels);
      for (int64_t line = reaching.begin; sources.size() > 0 && line < reaching.end; ++line) {
        StridedMatrix part =
            products.Rows((line - lines.begin) * pixels.size() + sources.begin - pixels.begin, sources.size());
        if (factors == nullptr) part.data += tap * part.columns;
        AccumulateRows(part, factors != nullptr ? factors + tap * part.columns : nullptr,
                       y + OutputOffset(box, height.Source(line, line_tap), width.Source(sources.begin, pixel_tap)),
                       width.stride * filters_.outputs);
      }
    }
  };
  if (filters_.is_depthwise()) {
    return col2im({x, rows, filters_.outputs, filters_.outputs, 1},
                  operands.packed + kernel_row * width.kernel * filters_.outputs, operands.to.y);
  }
  const size_t outputs = filters_.group_outputs();
  for (size_t group = 0; group < filters_.groups; ++group) {
    const size_t matrix = (group * depth.kernel * height.kernel + kernel_row) / kernel_rows_;
    gemm_team_.For(rows * columns_ * filters_.group_inputs)
        .RunGemm(pool, {.rows = rows,
                        .columns = columns_,
                        .depth = filters_.group_inputs,
                        .a = x + group * filters_.group_inputs,
                        .a_stride = filters_.inputs(),
                        .packed_b = operands.packed + matrix * PackedSize(filters_.group_inputs, columns_),
                        .c = operands.scratch,
                        .c_stride = columns_});
    col2im({operands.scratch, rows, outputs, columns_, 1}, nullptr, operands.to.y + group * outputs);
  }
}

}  // namespace mortise::aicore
