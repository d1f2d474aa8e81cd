// Sizes and how they are divided.
#pragma once

#include <cstddef>

namespace mortise::aicore {

inline constexpr size_t kCacheLineFloats = 16;

constexpr size_t DivideUp(size_t total, size_t part) { return (total + part - 1) / part; }
constexpr size_t RoundUp(size_t total, size_t unit) { return DivideUp(total, unit) * unit; }

// Cuts `total`, which must not be 0, into the fewest parts of at most `limit`, all of about one size. Returns that
// size, rounded up to a multiple of `unit`.
constexpr size_t EvenShare(size_t total, size_t limit, size_t unit = 1) {
  return RoundUp(DivideUp(total, DivideUp(total, limit)), unit);
}

}  // namespace mortise::aicore
