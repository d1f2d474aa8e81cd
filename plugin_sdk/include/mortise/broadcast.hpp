// NumPy's broadcasting, which ONNX's element-wise operators and MatMul's batches follow.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "mortise/status.hpp"

namespace mortise {

// Whether `dims` broadcasts to `result` without enlarging it.
inline bool BroadcastsTo(Dims dims, Dims result) {
  return dims.size() <= result.size() && std::equal(dims.begin(), dims.end(), result.end() - dims.size(),
                                                    [](int64_t dim, int64_t to) { return dim == to || dim == 1; });
}

// Says which element of each of `Count` dense operands goes into an element of a result:
//
//   const Broadcast<2> broadcast(y.dims(), {a.dims(), b.dims()});
//   broadcast.ForEach([&](size_t i, auto at) { sum[i] = left[at[0]] + right[at[1]]; });
template <size_t Count>
class Broadcast {
 public:
  // In elements, one for each operand.
  using Offsets = std::array<size_t, Count>;

  struct Axis {
    size_t extent = 1;
    Offsets strides{};  // 0 where an operand is repeated.
  };

  // Of scalars.
  Broadcast() = default;
  // Throws a refusal if an operand does not broadcast to the result.
  Broadcast(Dims result, const std::array<Dims, Count>& operands) : size_(ElementCount(result)) {
    for (const Dims& dims : operands) {
      if (!BroadcastsTo(dims, result)) ThrowIfFailed(Refuse("shape ", dims, " does not broadcast to ", result));
    }
    Offsets dense;
    dense.fill(1);
    for (size_t from_end = 1; from_end <= result.size(); ++from_end) {
      Axis axis{static_cast<size_t>(result[result.size() - from_end])};
      if (axis.extent == 1) continue;
      for (size_t i = 0; i < Count; ++i) {
        const Dims dims = operands[i];
        if (from_end <= dims.size() && dims[dims.size() - from_end] != 1)
          axis.strides[i] = std::exchange(dense[i], dense[i] * axis.extent);
      }
      AddOutermost(axis);
    }
  }

  size_t size() const { return size_; }
  // For a kernel that walks by itself: innermost first, and never none. Axes that every operand crosses as one are
  // merged, so operands of the result's shape give a single axis. The innermost strides are 0 or 1.
  const std::vector<Axis>& axes() const { return axes_; }

  Offsets At(size_t index) const {
    Offsets offsets{};
    for (auto axis = axes_.begin(); index > 0; index /= axis->extent, ++axis) {
      for (size_t i = 0; i < Count; ++i) offsets[i] += index % axis->extent * axis->strides[i];
    }
    return offsets;
  }

  // Calls body(index, offsets) for each element of the result, or for those from `begin` up to `end`.
  template <class Body>
  void ForEach(const Body& body) const {
    ForEach(0, size_, body);
  }
  template <class Body>
  void ForEach(size_t begin, size_t end, const Body& body) const {
    const Axis row = axes_[0];
    while (begin < end) {
      Offsets offsets = At(begin);
      for (const size_t stop = std::min(end, begin - begin % row.extent + row.extent); begin < stop; ++begin) {
        body(begin, std::as_const(offsets));
        for (size_t i = 0; i < Count; ++i) offsets[i] += row.strides[i];
      }
    }
  }

 private:
  void AddOutermost(const Axis& axis) {
    Axis& last = axes_.back();
    const auto continues = [&](size_t outer, size_t inner) { return outer == inner * last.extent; };
    if (last.extent == 1) {
      last = axis;
    } else if (std::equal(axis.strides.begin(), axis.strides.end(), last.strides.begin(), continues)) {
      last.extent *= axis.extent;
    } else {
      axes_.push_back(axis);
    }
  }

  size_t size_ = 1;
  std::vector<Axis> axes_{Axis()};
};

}  // namespace mortise
