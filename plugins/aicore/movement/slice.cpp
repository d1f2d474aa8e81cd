// Slice. Its ends show in the output's shape, and its starts, which are often computed from shapes, are read at launch.
#include <algorithm>

#include "lengths/copy.hpp"
#include "movement/operands.hpp"
#include "movement/rearrange.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

struct SlicedAxis {
  size_t axis;
  int64_t size;
  int64_t count;
  int64_t step;
  size_t stride;
};

std::vector<SlicedAxis> SlicedAxesOf(Node node) {
  const Value x = node.Input(0);
  const size_t count = InputOrAttribute(node, 1, node, "starts").size();
  const Value listed = InputOrAttribute(node, 3, node, "axes");
  const Value steps = node.Input(4);
  const std::vector<size_t> axes = ResolveAxes(listed && listed.size() > 0 ? listed : Value(), count, x.rank());
  if (axes.size() != count || (steps && steps.size() != count)) Fail("starts, axes and steps differ in length");
  const Strides strides = StridesOf(x.dims(), x.format());
  std::vector<SlicedAxis> sliced;
  for (size_t i = 0; i < count; ++i) {
    const int64_t size = x.dims()[axes[i]];
    // A longer step selects the same elements, and could overflow.
    const int64_t step = std::clamp(steps ? IntegerAt(steps, i) : 1, -size - 1, size + 1);
    if (step == 0) Fail("a step is 0");
    sliced.push_back({axes[i], size, node.Output(0).dims()[axes[i]], step, strides[axes[i]]});
  }
  return sliced;
}

// Along the axis that the node lists at `index`.
size_t StartOfSlice(const KernelContext& context, size_t index, const SlicedAxis& axis) {
  const int64_t given = IntegerAt(InputOrAttribute(context, 1, context.node(), "starts"), index);
  const int64_t start = std::max<int64_t>(std::min(given < 0 ? given + axis.size : given, axis.size - 1), 0);
  const int64_t last = start + (axis.count - 1) * axis.step;
  if (last < 0 || last >= axis.size) Fail("a slice from ", given, " leaves an axis of size ", axis.size);
  return start;
}

class Slice final : public Rearrange {
 public:
  Slice(Node node, const Settings& settings) : Slice(node, SlicedAxesOf(node), settings) {}

  void Run(const KernelContext& context) const override {
    size_t first = 0;
    for (size_t i = 0; i < axes_.size(); ++i) first += StartOfSlice(context, i, axes_[i]) * axes_[i].stride;
    CopyFrom(context, first);
  }

 private:
  Slice(Node node, std::vector<SlicedAxis> axes, const Settings& settings)
      : Rearrange(node, LoopsOf(node, axes), node.Input(0).format(), node.Input(0).format(), settings),
        axes_(std::move(axes)) {}

  static Loops LoopsOf(Node node, const std::vector<SlicedAxis>& axes) {
    const Value x = node.Input(0);
    Strides source = StridesOf(x.dims(), x.format());
    for (const SlicedAxis& axis : axes) source[axis.axis] *= axis.step;
    return Along(node.Output(0).dims(), x.format(), source);
  }

  std::vector<SlicedAxis> axes_;
};

class SliceForLengths final : public ViewCopy {
 public:
  SliceForLengths(Node node, const Settings& settings) : ViewCopy(node, settings), axes_(SlicedAxesOf(node)) {}

 private:
  View Source(const KernelContext& context) const override {
    const Value x = context.Input(0);
    View source(x);
    for (size_t i = 0; i < axes_.size(); ++i) {
      SlicedAxis axis = axes_[i];
      axis.size = x.dims()[axis.axis];
      axis.count = context.Output(0).dims()[axis.axis];
      source = source.Sliced(View::AxisOf(axis.axis, x.rank()), StartOfSlice(context, i, axis), axis.count, axis.step);
    }
    return source;
  }

  std::vector<SlicedAxis> axes_;
};

Status CheckSlice(Node node) {
  if (Status status = CheckMovable(node); !status.ok()) return status;
  if (Status status = CheckKnownAtLoad(node.Input(3), "axes"); !status.ok()) return status;
  return CheckKnownAtLoad(node.Input(4), "steps");
}

const Registration kSliceRows([](Table& table) {
  table.Add({.type = "Slice",
             .since = 1,
             .make = Make<Slice>,
             .attributes = {"axes", "ends", "starts"},
             .check = CheckSlice,
             .checks_types = true,
             .make_for_lengths = Make<SliceForLengths>});
});

}  // namespace
}  // namespace mortise::aicore
