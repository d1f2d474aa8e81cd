#include "layout.hpp"

#include <algorithm>
#include <numeric>

namespace mortise::aicore {

std::vector<size_t> StorageOrder(size_t rank, int32_t format) {
  if (format != kNd && format != kNhwc)
    ThrowIfFailed(Refuse("format is ", format, "; only ND and NHWC are implemented"));
  std::vector<size_t> order(rank);
  std::ranges::iota(order, 0);
  if (format == kNhwc && rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Strides StridesOf(Dims dims, int32_t format) {
  const std::vector<size_t> order = StorageOrder(dims.size(), format);
  Strides strides(dims.size());
  size_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); stride *= dims[*axis++]) {
    strides[*axis] = dims[*axis] == 1 ? 0 : stride;
  }
  return strides;
}

bool IsSameInBothFormats(Dims dims) { return dims.size() <= 2 || dims[1] == 1 || ElementCount(dims.subspan(2)) == 1; }

Walk::Walk(Dims dims, int32_t format, std::initializer_list<Strides> operands) {
  for (const size_t position : StorageOrder(dims.size(), format)) {
    if (dims[position] == 1) continue;
    Axis axis{.extent = static_cast<size_t>(dims[position])};
    const size_t from_end = dims.size() - position;
    std::ranges::transform(operands, axis.strides.begin(), [&](const Strides& strides) {
      return from_end <= strides.size() ? strides[strides.size() - from_end] : 0;
    });
    const auto continues = [&](size_t outer, size_t inner) { return outer == inner * axis.extent; };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, axis.strides, continues)) {
      axis.extent *= TakeInnermost().extent;
    }
    axes_.push_back(axis);
  }
}

Walk::Axis Walk::TakeInnermost() { return axes_.empty() ? Axis() : Take(axes_.size() - 1); }

Walk::Axis Walk::Take(size_t position) {
  const Axis axis = axes_[position];
  axes_.erase(axes_.begin() + position);
  return axis;
}

size_t Walk::size() const {
  size_t size = 1;
  for (const Axis& axis : axes_) size *= axis.extent;
  return size;
}

}  // namespace mortise::aicore
