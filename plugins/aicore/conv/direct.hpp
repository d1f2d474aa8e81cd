// A 3x3 convolution by its definition, at a few scattered pixels: those that Winograd's algorithm would get wrong.
#pragma once

#include <array>
#include <span>

#include "conv/algorithm.hpp"

namespace mortise::aicore {

struct DirectPixel {
  // For each tap of the filter, the channels of the input pixel under it.
  std::array<const float*, 9> taps;
  size_t offset;  // Where this pixel's channels start in the destination.
};

// The most pixels for one call, given so many floats of scratch memory for each input and for each
// output channel.
size_t DirectPixelsAtOnce(size_t floats_per_channel);
// The smallest `floats_per_channel` for which DirectPixelsAtOnce is not 0.
inline constexpr size_t kLeastDirectScratch = 160;

// The filters are the left side of a matrix product, which is read in place. So it needs ONNX's weights, and no second
// packed copy of them.
void ConvolveDirectly(ThreadPool pool, const Team& team, const FilterShape& filters, const ConvOperands& operands,
                      std::span<const DirectPixel> pixels, float* input_scratch, float* output_scratch);

}  // namespace mortise::aicore
