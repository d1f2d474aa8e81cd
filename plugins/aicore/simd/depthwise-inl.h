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

// Stands for a number of taps that is known only at run time.
constexpr int64_t kAnyTaps = 0;

// Adds kTaps neighbouring taps of one row, whose weights are `channels` apart. Of the inputs under them, which are
// `step` apart, only those in `inside` are not padding, and `x` is the first of those. Every channel skips the same
// ones, so the branches are predicted.
template <int64_t kTaps, int64_t kStride, int64_t kMostSkipped>
HWY_INLINE void AddDepthwiseTaps(const float* x, size_t step, Range inside, const float* w, size_t channels,
                                 Vector (&sums)[kDepthwisePixels]) {
  constexpr int64_t kInputs = (kDepthwisePixels - 1) * kStride + kTaps;
  Vector weights[kTaps];
  MORTISE_UNROLLED for (Vector& weight : weights) weight = Read(std::exchange(w, w + channels));
#pragma GCC unroll 32
  for (int64_t i = 0; i < kInputs; ++i) {
    if (i >= inside.end) break;
    if (i < kMostSkipped && i < inside.begin) continue;
    const Vector input = Read(std::exchange(x, x + step));
    MORTISE_UNROLLED for (int64_t tap = i % kStride; tap < kTaps; tap += kStride) {
      const int64_t pixel = (i - tap) / kStride;
      if (tap <= i && pixel < kDepthwisePixels) sums[pixel] = hn::MulAdd(input, weights[tap], sums[pixel]);
    }
  }
}

// A row of any length, with stride 1, in pieces whose weights fit in registers.
HWY_INLINE void AddDepthwiseRow(int64_t taps, const float* x, size_t step, Range inside, const float* w,
                                size_t channels, Vector (&sums)[kDepthwisePixels]) {
  constexpr int64_t kPiece = 6;
  for (int64_t tap = 0; tap < taps;) {
    const float* const from = x + std::max<int64_t>(tap - inside.begin, 0) * step;
    const Range rest{inside.begin - tap, inside.end - tap};
    if (tap + kPiece <= taps) {
      AddDepthwiseTaps<kPiece, 1, kPiece + kDepthwisePixels>(from, step, rest, w + tap * channels, channels, sums);
      tap += kPiece;
    } else {
      AddDepthwiseTaps<1, 1, kDepthwisePixels>(from, step, rest, w + tap * channels, channels, sums);
      ++tap;
    }
  }
}

// Up to kDepthwisePixels outputs from `first`, one dilation apart, in every channel. The last vector overlaps the one
// before it.
template <int64_t kTaps, int64_t kStride>
void ConvolveNeighbours(const WindowAxis& width, const Slide& slide, const DepthwiseRows rows, int64_t first) {
  const int64_t dilation = kStride == 1 ? width.dilation : 1;
  const auto steps_in = [=](int64_t distance) {
    return std::max<int64_t>(dilation == 1 ? distance : (distance + dilation - 1) / dilation, 0);
  };
  const int64_t taps = kTaps == kAnyTaps ? width.kernel : kTaps;
  const size_t channels = slide.channels;
  const size_t step = dilation * channels;
  const int64_t outputs = steps_in(width.output - first);
  const int64_t left = width.Source(first, 0);
  const Range inside{steps_in(-left), steps_in(width.input - left)};
  const Vector low = Splat(slide.low);
  const Vector high = Splat(slide.high);
  const float* const biases = slide.bias;

  for (size_t next = 0; next < channels; next += kLanes) {
    const size_t channel = std::min(next, channels - kLanes);
    Vector sums[kDepthwisePixels];
    MORTISE_UNROLLED for (Vector& sum : sums) sum = Read(biases + channel);
    const float* w = rows.weights + channel;
    const float* x = rows.x + (left + inside.begin * dilation) * channels + channel;
    for (size_t row = 0; row < rows.count; ++row, w += taps * channels, x += rows.step) {
      if constexpr (kTaps == kAnyTaps) {
        AddDepthwiseRow(taps, x, step, inside, w, channels, sums);
      } else {
        AddDepthwiseTaps<kTaps, kStride, kTaps>(x, step, inside, w, channels, sums);
      }
    }
    float* y = rows.y + first * channels + channel;
    MORTISE_UNROLLED for (int64_t pixel = 0; pixel < kDepthwisePixels; ++pixel) {
      if (pixel < outputs) Write(Clamp(sums[pixel], low, high), std::exchange(y, y + step));
    }
  }
}

using NeighbourKernel = void (*)(const WindowAxis&, const Slide&, DepthwiseRows, int64_t);

// Null if no kernel is specialised for the window's width and stride.
inline NeighbourKernel NeighbourKernelFor(const WindowAxis& width, size_t channels) {
  const bool is_dense = width.stride == 1;
  if (channels < kLanes || width.pad_begin > width.kernel * width.dilation) return nullptr;
  if (!is_dense && (width.stride > 2 || width.dilation > 1)) return nullptr;
  if (width.kernel == 3) return is_dense ? ConvolveNeighbours<3, 1> : ConvolveNeighbours<3, 2>;
  if (width.kernel == 5) return is_dense ? ConvolveNeighbours<5, 1> : ConvolveNeighbours<5, 2>;
  if (!is_dense || width.kernel < 7) return nullptr;
  return width.kernel == 7 ? ConvolveNeighbours<7, 1> : ConvolveNeighbours<kAnyTaps, 1>;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
