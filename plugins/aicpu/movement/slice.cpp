#include <algorithm>

#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

struct SliceRange {
  int64_t first;
  int64_t count;
};

SliceRange Select(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {0, 0};
  if (start < 0) start += size;
  if (end < 0) end += size;
  const int64_t last_start = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start, 0, last_start);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, last_start);
  const int64_t distance = step > 0 ? end - start : start - end;
  return {start, std::max<int64_t>(CeilDiv(distance, std::abs(step)), 0)};
}

}  // namespace

void Slice(const KernelContext& context) {
  const Value input = context.Input(0);
  const Ints starts = InputOrAttribute(context, 1, "starts");
  const Ints ends = InputOrAttribute(context, 2, "ends");
  const Ints named = InputOrAttribute(context, 3, "axes");
  const Ints axes = ResolveAxes(named.size() > 0 ? named : AllAxes(std::ssize(starts)), input.rank());
  const Ints steps = context.Input(4) ? ReadInts(context.Input(4)) : Ints::Filled(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    Fail("starts, ends, axes and steps differ in length");
  }

  Ints dims = input.dims();
  Ints strides = RowMajorStrides(dims);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) Fail("a step is 0");
    const int64_t axis = axes[i];
    // A longer step selects the same elements, and could overflow the stride.
    const int64_t step = std::clamp(steps[i], -dims[axis] - 1, dims[axis] + 1);
    const SliceRange range = Select(dims[axis], starts[i], ends[i], step);
    first += range.first * strides[axis];
    dims[axis] = range.count;
    strides[axis] *= step;
  }
  Walk walk;
  for (size_t axis = 0; axis < dims.size(); ++axis) walk.AddAxis(dims[axis], {strides[axis]});
  Rearrange(context, dims, walk, first);
}

}  // namespace mortise::aicpu
