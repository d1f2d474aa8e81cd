// Tensors seen through strides, for tasks that learn their sizes at launch. Nothing here allocates.
#pragma once

#include <array>
#include <cstddef>

#include "layout.hpp"
#include "team.hpp"

namespace mortise::aicore {

// Every view has kAxes axes, of which a tensor's own are the last, as broadcasting aligns them. It owns nothing.
struct View {
  static constexpr size_t kAxes = 8;
  static constexpr size_t kRows = kAxes - 2;
  static constexpr size_t kColumns = kAxes - 1;
  using Axes = std::array<size_t, kAxes>;
  static constexpr Axes kUnpermuted{0, 1, 2, 3, 4, 5, 6, 7};

  // The view's axis for an axis of a tensor.
  static constexpr size_t AxisOf(size_t axis, size_t rank) { return kAxes - rank + axis; }
  // A Transpose's `perm`, for Permuted.
  static Axes OrderOf(Dims permutation);

  View() = default;
  // Until it is given strides, one element stands for all.
  explicit View(float* elements) : data(elements) {}
  // Of a value in a cache's format or else in ND. Before launch it has no data. Throws a refusal if it has too many
  // axes.
  explicit View(Value value);

  size_t rows() const { return extents[kRows]; }
  size_t columns() const { return extents[kColumns]; }
  // The product of the first `axes` extents.
  size_t Count(size_t axes = kAxes) const;

  // Axis i is what axis order[i] was.
  View Permuted(const Axes& order) const;
  View Swapped(size_t axis, size_t other) const;
  // A negative step is given modulo 2^64.
  View Sliced(size_t axis, size_t first, size_t count, size_t step = 1) const;

  // In elements from `data`. The first `axes` axes of `whole`, to which this view broadcasts, are counted as one.
  size_t OffsetOf(size_t index, const View& whole, size_t axes) const;
  template <class T = float>
  T* As() const {
    return static_cast<T*>(data) + offset;
  }

  void* data = nullptr;
  size_t element_size = sizeof(float);
  size_t offset = 0;
  Axes extents{1, 1, 1, 1, 1, 1, 1, 1};
  Axes strides{};  // In elements. An axis that the tensor has with extent 1 has stride 0, so it broadcasts.
};

// Fills `to`, to which `from` broadcasts. It uses as many of the team's threads as the size repays.
void CopyView(const Team& team, ThreadPool pool, const View& from, const View& to);
void CopyZeros(const Team& team, ThreadPool pool, const View& to);

}  // namespace mortise::aicore
