// All the numbers between two ends, either of which may be infinite.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace mortise::host::bounds {

// It holds every int64 exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

inline constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

struct Interval {
  Number low = -kInfinity;
  Number high = kInfinity;

  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool Contains(Number number) const { return low <= number && number <= high; }
};

inline Interval Hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

// The results of an operation that is monotonic in each operand while the other is fixed, as a product is.
template <class Operation>
Interval AtCorners(Interval a, Interval b, const Operation& operation) {
  const auto [low, high] = std::minmax<Number>(
      {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

}  // namespace mortise::host::bounds
