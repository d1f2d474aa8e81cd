#include "lengths/view.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "simd/movement.hpp"

namespace mortise::aicore {
namespace {

// The loops are innermost first, and at least the three of a block.
void CopyNest(std::span<const BlockCopy::Axis> loops, size_t element_size, const std::byte* from, std::byte* to) {
  if (loops.size() == 3) return CopyBlock({element_size, loops[1], loops[0], loops[2]}, from, to);
  const BlockCopy::Axis& outer = loops.back();
  for (size_t i = 0; i < outer.extent; ++i) {
    const auto bytes = static_cast<ptrdiff_t>(i * element_size);
    CopyNest(loops.first(loops.size() - 1), element_size, from + bytes * outer.from, to + bytes * outer.to);
  }
}

}  // namespace

View::Axes View::OrderOf(Dims permutation) {
  Axes order = kUnpermuted;
  const size_t rank = permutation.size();
  for (size_t axis = 0; axis < rank; ++axis) order[AxisOf(axis, rank)] = AxisOf(permutation[axis], rank);
  return order;
}

View::View(Value value)
    : data(value.has_data() ? const_cast<void*>(value.data()) : nullptr), element_size(BitsOf(value.type()) / 8) {
  const Dims dims = value.dims();
  if (dims.size() > kAxes) ThrowIfFailed(Refuse("rank is ", dims.size(), "; at most ", kAxes, " is implemented"));
  std::ranges::copy(dims, extents.end() - dims.size());
  const size_t outermost = IsCacheFormat(value.format()) ? AxisOf(value.format() - kFirstCacheFormat, dims.size()) : 0;
  size_t stride = 1;
  const auto place = [&](size_t axis) {
    strides[axis] = extents[axis] == 1 ? 0 : stride;
    stride *= extents[axis];
  };
  for (size_t axis = kAxes; axis-- > 0;) {
    if (axis != outermost) place(axis);
  }
  place(outermost);
}

size_t View::Count(size_t axes) const {
  return std::accumulate(extents.begin(), extents.begin() + axes, size_t{1}, std::multiplies());
}

View View::Permuted(const Axes& order) const {
  View view = *this;
  for (size_t axis = 0; axis < kAxes; ++axis) {
    view.extents[axis] = extents[order[axis]];
    view.strides[axis] = strides[order[axis]];
  }
  return view;
}

View View::Swapped(size_t axis, size_t other) const {
  Axes order = kUnpermuted;
  std::swap(order[axis], order[other]);
  return Permuted(order);
}

View View::Sliced(size_t axis, size_t first, size_t count, size_t step) const {
  View view = *this;
  view.offset += first * strides[axis];
  view.extents[axis] = count;
  view.strides[axis] *= step;
  return view;
}

size_t View::OffsetOf(size_t index, const View& whole, size_t axes) const {
  size_t result = offset;
  for (size_t axis = axes; index > 0; index /= whole.extents[axis]) {
    --axis;
    result += index % whole.extents[axis] * strides[axis];
  }
  return result;
}

void CopyView(const Team& team, ThreadPool pool, const View& from, const View& to) {
  const size_t size = to.Count();
  if (size == 0) return;
  // In the order of the target's memory, with the axes merged that continue one another.
  View::Axes order = View::kUnpermuted;
  std::ranges::sort(order, {}, [&](size_t axis) { return to.strides[axis]; });
  std::array<BlockCopy::Axis, View::kAxes> loops{};
  loops.fill({1, 1, 1});
  size_t count = 0;
  for (const size_t axis : order) {
    if (to.extents[axis] == 1) continue;
    const BlockCopy::Axis next{to.extents[axis], static_cast<ptrdiff_t>(from.strides[axis]),
                               static_cast<ptrdiff_t>(to.strides[axis])};
    const auto continues = [&](const BlockCopy::Axis& inner) {
      const auto extent = static_cast<ptrdiff_t>(inner.extent);
      return next.from == inner.from * extent && next.to == inner.to * extent;
    };
    if (count > 0 && continues(loops[count - 1])) {
      loops[count - 1].extent *= next.extent;
    } else {
      loops[count++] = next;
    }
  }

  const size_t outermost = std::max<size_t>(count, 1) - 1;
  const auto copy = [&](size_t begin, size_t end, size_t /*member*/) {
    auto share = loops;
    share[outermost].extent = end - begin;
    CopyNest(std::span(share).first(std::max<size_t>(count, 3)), to.element_size,
             static_cast<std::byte*>(from.data) + (from.offset + begin * loops[outermost].from) * to.element_size,
             static_cast<std::byte*>(to.data) + (to.offset + begin * loops[outermost].to) * to.element_size);
  };
  team.For(size * kElementWork).ForRanges(pool, loops[outermost].extent, copy);
}

void CopyZeros(const Team& team, ThreadPool pool, const View& to) {
  float zero = 0;
  CopyView(team, pool, View(&zero), to);
}

}  // namespace mortise::aicore
