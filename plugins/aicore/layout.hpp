// Where the elements of a tensor lie, and loops over several tensors at once.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include "mortise/broadcast.hpp"
#include "mortise/value.hpp"

namespace mortise::aicore {

inline constexpr int32_t kNd = MORTISE_FORMAT_ND;
inline constexpr int32_t kNhwc = MORTISE_FORMAT_NHWC;

// ND with one axis moved outermost, so that a cache grows along it in place. Only a View reads these formats.
inline constexpr int32_t kFirstCacheFormat = MORTISE_FORMAT_PRIVATE;
constexpr int32_t CacheFormat(size_t axis) { return kFirstCacheFormat + static_cast<int32_t>(axis); }
constexpr bool IsCacheFormat(int64_t format) { return format >= kFirstCacheFormat; }

// In elements, for each axis in ONNX's order. An axis of extent 1 has stride 0, so it broadcasts.
using Strides = std::vector<size_t>;

// The axes, outermost first.
std::vector<size_t> StorageOrder(size_t rank, int32_t format);
Strides StridesOf(Dims dims, int32_t format = kNd);
// Whether ND and NHWC are the same bytes.
bool IsSameInBothFormats(Dims dims);

// A loop nest over the elements of `dims` in the order of `format`. Axes that all operands cross as one are merged.
class Walk {
 public:
  static constexpr size_t kMostOperands = 5;
  using Offsets = std::array<size_t, kMostOperands>;
  struct Axis {
    size_t extent = 1;
    Offsets strides{};
  };

  Walk() = default;
  // An operand with fewer strides than `dims` has axes is aligned with the last axes, as in NumPy's broadcasting.
  Walk(Dims dims, int32_t format, std::initializer_list<Strides> operands);

  const std::vector<Axis>& axes() const { return axes_; }
  // These remove an axis from the nest and return it, for the caller to loop over. If no axis is left, TakeInnermost
  // returns one of extent 1.
  Axis TakeInnermost();
  Axis Take(size_t position);

  size_t size() const;
  Offsets At(size_t step) const {
    Offsets offsets{};
    for (auto axis = axes_.rbegin(); axis != axes_.rend() && step > 0; step /= axis->extent, ++axis) {
      for (size_t i = 0; i < kMostOperands; ++i) offsets[i] += step % axis->extent * axis->strides[i];
    }
    return offsets;
  }

 private:
  std::vector<Axis> axes_;
};

}  // namespace mortise::aicore
