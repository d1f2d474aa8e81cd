// Depthwise convolution with the common widths and strides, which reads each input once for all the outputs of a
// line that use it. dispatch.cpp includes this once for each instruction set.
#include <algorithm>
#include <utility>

#include "simd/common-inl.h"
#include "simd/window.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The rows of a line's windows that fall on the input.
struct DepthwiseRows {
  const float* x;  // The first of those rows, at column 0.
  size_t step;
  size_t count;
  const float* weights;
  float* y;
};

constexpr int64_t kDepthwisePixels = 8;

// Up to kDepthwisePixels outputs from `first`, in every channel. The last vector overlaps the one before it.
template <int64_t kTaps, int64_t kStride>
void ConvolveNeighbours(const WindowAxis& width, const Slide& slide, const DepthwiseRows rows, int64_t first) {
  constexpr int64_t kInputs = (kDepthwisePixels - 1) * kStride + kTaps;
  const size_t channels = slide.channels;
  const int64_t outputs = std::min(kDepthwisePixels, width.output - first);
  const int64_t left = width.Source(first, 0);
  // The input columns that are not padding. Every channel skips the same ones, so the branches are predicted.
  const int64_t begin = std::clamp<int64_t>(-left, 0, kInputs);
  const int64_t end = std::clamp<int64_t>(width.input - left, begin, kInputs);
  const Vector low = Splat(slide.low);
  const Vector high = Splat(slide.high);
  const float* const biases = slide.bias;

  for (size_t next = 0; next < channels; next += kLanes) {
    const size_t channel = std::min(next, channels - kLanes);
    Vector sums[kDepthwisePixels];
    MORTISE_UNROLLED for (Vector& sum : sums) sum = Read(biases + channel);
    const float* w = rows.weights + channel;
    for (size_t row = 0; row < rows.count; ++row) {
      Vector weights[kTaps];
      MORTISE_UNROLLED for (Vector& weight : weights) weight = Read(std::exchange(w, w + channels));
      const float* x = rows.x + row * rows.step + (left + begin) * channels + channel;
#pragma GCC unroll 32
      for (int64_t i = 0; i < kInputs; ++i) {
        if (i >= end) break;
        if (i < kTaps && i < begin) continue;
        const Vector input = Read(std::exchange(x, x + channels));
        MORTISE_UNROLLED for (int64_t tap = i % kStride; tap < kTaps; tap += kStride) {
          const int64_t pixel = (i - tap) / kStride;
          if (tap <= i && pixel < kDepthwisePixels) sums[pixel] = hn::MulAdd(input, weights[tap], sums[pixel]);
        }
      }
    }
    float* y = rows.y + first * channels + channel;
    MORTISE_UNROLLED for (int64_t pixel = 0; pixel < kDepthwisePixels; ++pixel) {
      if (pixel < outputs) Write(Clamp(sums[pixel], low, high), std::exchange(y, y + channels));
    }
  }
}

using NeighbourKernel = void (*)(const WindowAxis&, const Slide&, DepthwiseRows, int64_t);

// Null if no kernel is specialised for the window's width and stride.
inline NeighbourKernel NeighbourKernelFor(const WindowAxis& width, size_t channels) {
  if (channels < kLanes || width.dilation != 1 || width.stride > 2 || width.pad_begin > width.kernel) return nullptr;
  if (width.kernel == 3) return width.stride == 1 ? ConvolveNeighbours<3, 1> : ConvolveNeighbours<3, 2>;
  if (width.kernel == 5) return width.stride == 1 ? ConvolveNeighbours<5, 1> : ConvolveNeighbours<5, 2>;
  return width.kernel == 7 && width.stride == 1 ? ConvolveNeighbours<7, 1> : nullptr;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
