// The kernel of narrow_groups.hpp. layers.cpp includes this once for each instruction set.
#include <algorithm>

#include "simd/common-inl.h"
#include "simd/narrow_groups.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Each pixel has a register for its sums and one for its inputs.
constexpr int64_t kNarrowPixels = kPanelVectors == 4 ? 8 : 6;

// Adds one row of the kernel. `x` is at column 0 of the input line, and at the first channel that the vector reads. A
// permutation gives each lane one input of its own group, so no lane multiplies by a weight that pads.
HWY_INLINE void AddNarrowRow(const WindowAxis& width, const NarrowGroups& conv, const float* x, size_t lanes,
                             hn::Vec<Integers> firsts, const float* weights, int64_t pixel,
                             Vector (&sums)[kNarrowPixels]) {
  for (int64_t tap = 0; tap < width.kernel; ++tap) {
    Vector inputs[kNarrowPixels];
    const int64_t left = width.Source(pixel, tap);
    if (lanes >= kLanes && left >= 0 && width.Source(pixel + kNarrowPixels - 1, tap) < width.input) {
      const float* from = x + left * conv.inputs;
      MORTISE_UNROLLED for (int64_t p = 0; p < kNarrowPixels; ++p, from += width.stride * conv.inputs) {
        inputs[p] = Read(from);
      }
    } else {
      MORTISE_UNROLLED for (int64_t p = 0; p < kNarrowPixels; ++p) {
        const int64_t column = left + p * width.stride;
        inputs[p] = column >= 0 && column < width.input ? Read(x + column * conv.inputs, lanes) : Splat(0);
      }
    }
    hn::Vec<Integers> sources = firsts;
    for (size_t input = 0; input < conv.group_inputs; ++input, weights += kLanes) {
      const auto permutation = hn::IndicesFromVec(kFloats, sources);
      const Vector weight = Read(weights);
      MORTISE_UNROLLED for (int64_t p = 0; p < kNarrowPixels; ++p) {
        sums[p] = hn::MulAdd(hn::TableLookupLanes(inputs[p], permutation), weight, sums[p]);
      }
      sources = hn::Add(sources, hn::Set(kIntegers, 1));
    }
  }
}

inline void NarrowGroupsLine(const Window& window, const NarrowGroups& conv, size_t line, Range pixels, float* to) {
  const auto& [batch, depth, height, width] = window;
  const int64_t y = line % height.output;
  const int64_t z = line / height.output % depth.output;
  const int64_t image = line / height.output / depth.output;
  const Range planes = InputTaps(depth, z);
  const Range rows = InputTaps(height, y);
  const size_t row_size = width.kernel * conv.group_inputs * kLanes;
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += kNarrowPixels, to += kNarrowPixels * conv.outputs) {
    const float* weights = conv.weights;
    for (size_t output = 0; output < conv.outputs;
         output += kLanes, weights += depth.kernel * height.kernel * row_size) {
      const int32_t first = conv.first_inputs[output];
      const auto firsts = hn::Sub(hn::LoadU(kIntegers, conv.first_inputs + output), hn::Set(kIntegers, first));
      const Vector bias = Read(conv.bias + output, conv.outputs - output);
      Vector sums[kNarrowPixels];
      MORTISE_UNROLLED for (Vector& sum : sums) sum = bias;
      for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          const int64_t start = window.Pixel(image, depth.Source(z, plane), height.Source(y, row), 0);
          AddNarrowRow(width, conv, conv.x + start * conv.inputs + first, conv.inputs - first, firsts,
                       weights + (plane * height.kernel + row) * row_size, pixel, sums);
        }
      }
      MORTISE_UNROLLED for (int64_t p = 0; p < kNarrowPixels; ++p) {
        if (pixel + p < pixels.end) Write(sums[p], to + p * conv.outputs + output, conv.outputs - output);
      }
    }
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
