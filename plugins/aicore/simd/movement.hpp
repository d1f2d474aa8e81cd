// Kernels that move elements of one, two or four bytes, and that interpolate between floats.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mortise::aicore {

// A stack of matrices to copy. Strides are in elements, and those of the source may be zero or negative.
struct BlockCopy {
  struct Axis {
    size_t extent;
    ptrdiff_t from;
    ptrdiff_t to;
  };

  size_t element_size;
  Axis rows;
  Axis columns;
  Axis layers{1, 0, 0};
};
void CopyBlock(const BlockCopy& block, const std::byte* from, std::byte* to);

// Contiguous rows, with all sizes in bytes.
inline void CopyRows(const std::byte* from, size_t from_stride, std::byte* to, size_t to_stride, size_t rows,
                     size_t width) {
  CopyBlock({1, {rows, static_cast<ptrdiff_t>(from_stride), static_cast<ptrdiff_t>(to_stride)}, {width, 1, 1}}, from,
            to);
}

// y = the sum of weights[i] * lines[i], for i below `taps`.
void BlendLines(const float* const* lines, const float* weights, size_t taps, float* y, size_t count);

// The most source pixels that one pixel is interpolated from along an axis, as it is by a cubic.
inline constexpr size_t kMostPixelTaps = 4;

// How a line of pixels is resampled. The tables have `taps` rows of `stride` entries, one for each output pixel.
struct LineFilter {
  size_t taps;
  size_t pixels;
  size_t channels;
  size_t source_size;  // In elements.
  size_t stride;       // A multiple of the vector width.
  const int32_t* sources;
  const float* weights;
  // With one channel, an entry for each vector of `sources`: the least of them if all lie within one vector's width of
  // it, so that a shuffle can stand in for a gather. Otherwise -1.
  const int32_t* windows;
};
// A single tap is copied whatever its weight, and needs a single channel.
void ResampleLine(const LineFilter& filter, const float* x, float* y);

}  // namespace mortise::aicore
