// The three transforms of Winograd's 3x3 convolution. A tile of `side` x `side` outputs (2 or 4) is computed from a
// patch of (side + 2)^2 inputs, with one multiplication for each point of the patch.
#pragma once

#include <cstddef>

namespace mortise::aicore {

inline constexpr size_t kLargestPatch = 36;

constexpr size_t PatchPoints(size_t side) { return (side + 2) * (side + 2); }

// `pixels` points to the channels of each point, row by row. The results go to rows that are `point_stride` apart.
void TransformPatch(size_t side, const float* const* pixels, size_t channels, float* points, size_t point_stride);
// The largest magnitude in `count` pixels, each channel times its gain. `gains` may be null, for 1. NaN may be missed.
float PeakOfPixels(const float* const* pixels, size_t count, const float* gains, size_t channels);
// TransformPatch for the nine taps of `count` filters.
void TransformFilters(size_t side, const float* const* taps, size_t count, float* points, size_t point_stride);

struct OutputTile {
  size_t rows;  // Those inside the image.
  size_t columns;
  size_t channels;
  size_t row_stride;
  float* y;
  const float* addend;  // Laid out like y, or null.
  const float* bias;
  float low;
  float high;
};

// False if a sum was not finite.
bool TransformProducts(size_t side, const float* points, size_t point_stride, const OutputTile& tile);

}  // namespace mortise::aicore
