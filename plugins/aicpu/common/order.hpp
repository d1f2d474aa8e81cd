// Sorting by a comparison function, so that std::sort is compiled once for all kernels and types.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "common/function_ref.hpp"
#include "mortise/span.hpp"

namespace mortise::aicpu {

// Like <, but a strict weak order for floats too: NaN is above every number.
template <class T>
bool Below(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

// Fills `order` with 0, 1, 2..., and sorts the `count` that come first to its front. Ties keep their order.
void SortPositions(Span<int64_t> order, int64_t count, FunctionRef<bool(int64_t, int64_t)> comes_first);

}  // namespace mortise::aicpu
