#include "conv/direct.hpp"

#include <algorithm>

#include "simd/copy.hpp"

namespace mortise::aicore {

// A pixel needs ten floats for each channel: one for each of its nine taps, and one while a tap is being transposed.
size_t DirectPixelsAtOnce(size_t floats_per_channel) {
  return std::min(floats_per_channel / 10 / VectorWidth() * VectorWidth(), PanelWidth());
}

void ConvolveDirectly(ThreadPool pool, const Team& team, const FilterShape& filters, const ConvOperands& operands,
                      std::span<const DirectPixel> pixels, float* input_scratch, float* output_scratch) {
  const size_t inputs = filters.inputs();
  const size_t outputs = filters.outputs;
  const size_t width = RoundUp(pixels.size(), VectorWidth());

  // One panel, with a column for each pixel and its rows in the order of a filter's weights.
  float* const panel = input_scratch;
  float* const by_pixel = panel + filters.filter_size() * width;
  std::fill(by_pixel + pixels.size() * inputs, by_pixel + width * inputs, 0.0F);
  for (size_t tap = 0; tap < filters.taps; ++tap) {
    for (size_t i = 0; i < pixels.size(); ++i) std::copy_n(pixels[i].taps[tap], inputs, by_pixel + i * inputs);
    CopyMatrix({by_pixel, inputs, width, 1, inputs}, panel + tap * width, filters.taps * width);
  }

  float* const sums = output_scratch;
  float* const sums_by_pixel = sums + outputs * width;
  team.RunGemm(pool, {.rows = outputs,
                      .columns = width,
                      .depth = filters.filter_size(),
                      .a = operands.weights,
                      .a_stride = filters.filter_size(),
                      .packed_b = panel,
                      .c = sums,
                      .c_stride = width});
  CopyMatrix({sums, width, outputs, 1, width}, sums_by_pixel, outputs);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t offset = pixels[i].offset;
    Combine(Arithmetic::kMulAdd, {sums_by_pixel + i * outputs}, {operands.scale}, {operands.bias},
            operands.to.y + offset, outputs);
    operands.to.Finish(offset, offset + outputs);
  }
}

}  // namespace mortise::aicore
