#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "common/shapes.hpp"

namespace mortise::aicpu {

// Nested loops over up to three strided operands, in row-major order. Axes that can be one loop are merged, so the
// innermost loop, a row, is as long as it can be. Offsets and strides count elements.
class Walk {
 public:
  using Offsets = std::array<int64_t, 3>;

  // Over `dims`, to which each operand must broadcast.
  static Walk Broadcast(Dims dims, std::initializer_list<Dims> operands);

  // Adds a loop inside all the others.
  void AddAxis(int64_t size, Offsets strides);

  int64_t size() const { return row_count_ * row_.size; }
  int64_t row_count() const { return row_.size == 0 ? 0 : row_count_; }
  int64_t row_length() const { return row_.size; }
  int64_t step(size_t operand) const { return row_.strides[operand]; }
  Offsets RowStart(int64_t row) const;
  Offsets At(int64_t index) const;

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  std::array<Axis, 2 * kMaxRank> outer_;  // Tile has two loops per axis.
  size_t outer_count_ = 0;
  int64_t row_count_ = 1;
  Axis row_{1, {}};
};

// For reductions. The elements whose positions differ only along `axes` form a group. `groups` walks over the first
// element of each group, `members` over the elements of one group, and `dims` is the shape of the reduced tensor.
struct Grouping {
  Grouping(Dims input, AxisSet axes, bool keeps_dims) {
    const Ints strides = RowMajorStrides(input);
    for (size_t axis = 0; axis < input.size(); ++axis) {
      (axes[axis] ? members : groups).AddAxis(input[axis], {strides[axis]});
      if (!axes[axis] || keeps_dims) dims.Append(axes[axis] ? 1 : input[axis]);
    }
  }

  Walk groups;
  Walk members;
  Ints dims;
};

}  // namespace mortise::aicpu
