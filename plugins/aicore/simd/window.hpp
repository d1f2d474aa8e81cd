// Windows that slide over channels-last images, and the kernels that reduce each channel of a window on its own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "simd/activation.hpp"

namespace mortise::aicore {

struct Range {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  // The input that a tap of the window at `position` reads.
  int64_t Source(int64_t position, int64_t tap) const { return position * stride + tap * dilation - pad_begin; }
  // The taps that fall on the input, and those that fall on it or its padding.
  Range Taps(int64_t position) const { return {TapsBelow(position, 0), TapsBelow(position, input)}; }
  Range PaddedTaps(int64_t position) const { return {0, TapsBelow(position, input + pad_end)}; }

 private:
  int64_t TapsBelow(int64_t position, int64_t limit) const {
    const int64_t room = limit - Source(position, 0);
    return std::clamp<int64_t>(dilation == 1 ? room : (room + dilation - 1) / dilation, 0, kernel);
  }
};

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
