// Windows that slide over channels-last images, and the kernels that reduce each channel of a window on its own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "mortise/window.hpp"
#include "simd/activation.hpp"

namespace mortise::aicore {

struct Range {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// How many taps of the window at `position` read below `limit`.
inline int64_t TapsBelow(const WindowAxis& axis, int64_t position, int64_t limit) {
  const int64_t room = limit - axis.Source(position, 0);
  return std::clamp<int64_t>(axis.dilation == 1 ? room : (room + axis.dilation - 1) / axis.dilation, 0, axis.kernel);
}
// The taps that fall on the input, and those that fall on it or its padding.
inline Range InputTaps(const WindowAxis& axis, int64_t position) {
  return {TapsBelow(axis, position, 0), TapsBelow(axis, position, axis.input)};
}
inline Range PaddedTaps(const WindowAxis& axis, int64_t position) {
  return {0, TapsBelow(axis, position, axis.input + axis.pad_end)};
}

// An image with one spatial axis uses only `width`, and one with two also `height`. A line is all the outputs along the
// width.
struct Window {
  int64_t batch = 1;
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;

  size_t taps() const { return depth.kernel * height.kernel * width.kernel; }
  size_t lines() const { return batch * depth.output * height.output; }
  size_t pixels() const { return lines() * width.output; }
  // The index of an input pixel.
  int64_t Pixel(int64_t image, int64_t z, int64_t y, int64_t x) const {
    return ((image * depth.input + z) * height.input + y) * width.input + x;
  }
};

struct Slide {
  enum class Kind { kWeightedSum, kMax, kMean, kMeanWithPadding };

  Kind kind;
  size_t channels;
  const float* x;
  size_t first_pixel = 0;  // The index of the input pixel that x points to.
  // For kWeightedSum, which is a depthwise convolution.
  const float* weights = nullptr;  // [taps, channels]
  const float* bias = nullptr;
  float low = -kInfinity;
  float high = kInfinity;
};

void SlideAlongLine(const Window& window, const Slide& slide, size_t line, float* y);

}  // namespace mortise::aicore
