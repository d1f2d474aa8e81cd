// The kernels of window.hpp. dispatch.cpp includes this once for each instruction set.
#include <algorithm>

#include "simd/common-inl.h"
#include "simd/window.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

using Kind = Slide::Kind;

// The part of a line's windows that falls on the input, along the depth and the height.
struct Line {
  const float* x;  // The input at the first such tap, in column 0.
  const float* weights;
  float* y;
  int64_t planes;
  int64_t rows;
  int64_t counted;  // The taps of those two axes that a mean divides by.
};

template <Kind kKind>
HWY_INLINE Vector Accumulate(Vector sum, Vector x, [[maybe_unused]] Vector weight) {
  if constexpr (kKind == Kind::kWeightedSum) return hn::MulAdd(x, weight, sum);
  if constexpr (kKind == Kind::kMax) return hn::IfThenElse(hn::Or(hn::Gt(x, sum), hn::IsNaN(x)), x, sum);
  return hn::Add(sum, x);
}

// Channels `begin` to `end` of kPixels neighbours whose windows have the same taps. Unless kWhole, the channels are
// less than one vector.
template <Kind kKind, size_t kPixels, size_t kVectors, bool kWhole = true>
void ReduceBlock(const Window& window, const Slide& slide, const Line& line, int64_t pixel, size_t begin, size_t end) {
  const size_t lanes = kWhole ? kLanes : end - begin;
  const size_t channels = slide.channels;
  const WindowAxis& width = window.width;
  const Range taps = InputTaps(width, pixel);
  const size_t pixel_step = width.stride * channels;
  const size_t tap_step = width.dilation * channels;
  const size_t row_step = window.height.dilation * width.input * channels;
  const size_t plane_step = window.depth.dilation * window.height.input * width.input * channels;
  const Range counted = slide.kind == Kind::kMeanWithPadding ? PaddedTaps(width, pixel) : taps;
  const Vector count = Splat(static_cast<float>(std::max<int64_t>(line.counted * counted.size(), 1)));
  const Vector low = Splat(slide.low);
  const Vector high = Splat(slide.high);
  const float* const corner = line.x + width.Source(pixel, taps.begin) * channels;
  float* const y = line.y + pixel * channels;

  for (size_t channel = begin; channel < end; channel += kVectors * kLanes) {
    Vector sums[kPixels][kVectors];
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
      const Vector start = kKind == Kind::kWeightedSum ? Read(slide.bias + channel + v * kLanes, lanes)
                                                       : Splat(kKind == Kind::kMax ? -kInfinity : 0);
      MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) sums[p][v] = start;
    }
    for (int64_t plane = 0; plane < line.planes; ++plane) {
      for (int64_t row = 0; row < line.rows; ++row) {
        const float* x = corner + plane * plane_step + row * row_step + channel;
        size_t w = ((plane * window.height.kernel + row) * width.kernel + taps.begin) * channels + channel;
        for (int64_t tap = taps.size(); tap > 0; --tap, x += tap_step, w += channels) {
          MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
            const Vector weight = kKind == Kind::kWeightedSum ? Read(line.weights + w + v * kLanes, lanes) : count;
            MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) {
              sums[p][v] = Accumulate<kKind>(sums[p][v], Read(x + p * pixel_step + v * kLanes, lanes), weight);
            }
          }
        }
      }
    }
    MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) {
      MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
        if constexpr (kKind == Kind::kWeightedSum) sums[p][v] = Clamp(sums[p][v], low, high);
        if constexpr (kKind == Kind::kMean) sums[p][v] = hn::Div(sums[p][v], count);
        Write(sums[p][v], y + p * channels + channel + v * kLanes, lanes);
      }
    }
  }
}

template <Kind kKind, size_t kPixels, size_t kVectors>
void ReducePixels(const Window& window, const Slide& slide, const Line& line, int64_t pixel) {
  const size_t blocks = slide.channels / (kVectors * kLanes) * (kVectors * kLanes);
  const size_t vectors = slide.channels / kLanes * kLanes;
  if (blocks > 0) ReduceBlock<kKind, kPixels, kVectors>(window, slide, line, pixel, 0, blocks);
  if (blocks < vectors) ReduceBlock<kKind, kPixels, 1>(window, slide, line, pixel, blocks, vectors);
  if (vectors < slide.channels)
    ReduceBlock<kKind, kPixels, 1, false>(window, slide, line, pixel, vectors, slide.channels);
}

template <Kind kKind>
void ReduceLine(const Window& window, const Slide& slide, const Line& line) {
  constexpr int64_t kPixels = 4;
  const WindowAxis& width = window.width;
  for (int64_t pixel = 0; pixel < width.output;) {
    const int64_t last = pixel + kPixels - 1;
    if (last < width.output && width.Source(pixel, 0) >= 0 && width.Source(last, width.kernel - 1) < width.input) {
      ReducePixels<kKind, kPixels, 2>(window, slide, line, pixel);
      pixel += kPixels;
    } else {
      ReducePixels<kKind, 1, 8>(window, slide, line, pixel++);
    }
  }
}

inline void ConvolveLine(const Window& window, const Slide& slide, const Line& line) {
  const NeighbourKernel kernel = line.planes == 1 ? NeighbourKernelFor(window.width, slide.channels) : nullptr;
  if (kernel == nullptr) return ReduceLine<Kind::kWeightedSum>(window, slide, line);
  const DepthwiseRows rows{line.x, window.height.dilation * window.width.input * slide.channels,
                           static_cast<size_t>(line.rows), line.weights, line.y};
  const WindowAxis& width = window.width;
  for (int64_t span = 0; span < width.output; span += kDepthwisePixels * width.dilation) {
    for (int64_t first = span; first < std::min(span + width.dilation, width.output); ++first) {
      kernel(width, slide, rows, first);
    }
  }
}

inline void SlideAlong(const Window& window, const Slide& slide, size_t index, float* to) {
  const WindowAxis& depth = window.depth;
  const WindowAxis& height = window.height;
  const int64_t y = index % height.output;
  const int64_t z = index / height.output % depth.output;
  const int64_t image = index / height.output / depth.output;
  const Range planes = InputTaps(depth, z);
  const Range rows = InputTaps(height, y);
  const int64_t first_pixel = window.Pixel(image, depth.Source(z, planes.begin), height.Source(y, rows.begin), 0);
  Line line{.x = slide.x + (first_pixel - static_cast<int64_t>(slide.first_pixel)) * slide.channels,
            .y = to,
            .planes = planes.size(),
            .rows = rows.size(),
            .counted = planes.size() * rows.size()};
  switch (slide.kind) {
    case Kind::kWeightedSum:
      line.weights = slide.weights + (planes.begin * height.kernel + rows.begin) * window.width.kernel * slide.channels;
      return ConvolveLine(window, slide, line);
    case Kind::kMax:
      return ReduceLine<Kind::kMax>(window, slide, line);
    case Kind::kMeanWithPadding:
      line.counted = PaddedTaps(depth, z).size() * PaddedTaps(height, y).size();
      [[fallthrough]];
    case Kind::kMean:
      return ReduceLine<Kind::kMean>(window, slide, line);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
