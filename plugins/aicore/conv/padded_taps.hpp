// The sliding windows skip the taps that fall on padding. But zero times a weight that is not finite is NaN, so with
// such weights they add those taps afterwards.
#pragma once

#include <cmath>

#include "simd/fold.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

inline bool PaddedTapsMatter(const Window& window, const float* weights, size_t count) {
  const auto is_padded = [](const WindowAxis& axis) { return axis.pad_begin > 0 || axis.pad_end > 0; };
  if (!is_padded(window.depth) && !is_padded(window.height) && !is_padded(window.width)) return false;
  Tally sum{};
  FoldRow(Fold::kSum, weights, count, sum);
  return !std::isfinite(sum.total);
}

// Calls add(tap, outputs) for each such tap of the `pixels` of a line. `y` has `channels` outputs for each of those.
template <class Add>
void ForEachPaddedTap(const Window& window, int64_t line, Range pixels, float* y, size_t channels, const Add& add) {
  const auto& [batch, depth, height, width] = window;
  const auto is_padding = [](const WindowAxis& axis, int64_t position, int64_t tap) {
    const int64_t source = axis.Source(position % axis.output, tap % axis.kernel);
    return source < 0 || source >= axis.input;
  };
  for (int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel, y += channels) {
    for (int64_t tap = 0; tap < depth.kernel * height.kernel * width.kernel; ++tap) {
      if (is_padding(width, pixel, tap) || is_padding(height, line, tap / width.kernel) ||
          is_padding(depth, line / height.output, tap / width.kernel / height.kernel))
        add(tap, y);
    }
  }
}

}  // namespace mortise::aicore
