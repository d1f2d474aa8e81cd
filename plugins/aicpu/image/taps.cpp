#include "image/taps.hpp"

#include <algorithm>
#include <cmath>

namespace mortise::aicpu {
namespace {

// A bound on coordinates: far outside any image, yet small enough to convert to an integer exactly.
constexpr double kFarAway = 0x1p50;

// Keys's kernel for cubic convolution.
double CubicWeight(double distance, double a) {
  if (distance >= 2) return 0;
  if (distance >= 1) return a * (distance - 1) * (distance - 2) * (distance - 2);
  return 1 - distance * distance * (a + 3 - (a + 2) * distance);
}

}  // namespace

Taps Filter::At(double center) const {
  center = std::isnan(center) ? -kFarAway : std::clamp(center, -kFarAway, kFarAway);
  if (interpolation == Interpolation::kNearest) return {{std::llrint(center), 1}};

  const bool is_cubic = interpolation == Interpolation::kCubic;
  const double radius = (is_cubic ? 2 : 1) * stretch;
  Taps taps;
  double total = 0;
  for (int64_t index = std::llrint(std::ceil(center - radius)); static_cast<double>(index) < center + radius; ++index) {
    const double distance = std::abs(static_cast<double>(index) - center) / stretch;
    const double weight = is_cubic ? CubicWeight(distance, cubic_coefficient) : 1 - distance;
    if (weight != 0) taps.push_back({index, weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

Taps Cross(const Taps& outer, const Taps& inner, int64_t size) {
  Taps crossed;
  for (const Tap& a : outer) {
    for (const Tap& b : inner) {
      if (b.index >= 0 && b.index < size) crossed.push_back({a.index * size + b.index, a.weight * b.weight});
    }
  }
  return crossed;
}

}  // namespace mortise::aicpu
