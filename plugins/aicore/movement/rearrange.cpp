#include "movement/rearrange.hpp"

#include <algorithm>
#include <functional>

#include "movement/operands.hpp"

namespace mortise::aicore {
namespace {

// In the order of the output, and with the loops merged that continue one another.
Walk NestOf(Rearrange::Loops loops) {
  std::ranges::sort(loops, std::greater(), &Rearrange::Loop::to);
  Shape extents;
  Strides from;
  Strides to;
  for (const Rearrange::Loop& loop : loops) {
    extents.push_back(loop.extent);
    from.push_back(loop.from);
    to.push_back(loop.to);
  }
  return {extents, kNd, {from, to}};
}

bool IsOneRun(const Walk& nest) {
  return nest.axes().empty() || (nest.axes().size() == 1 && nest.axes()[0].strides[0] == 1);
}

BlockCopy::Axis AsBlockAxis(const Walk::Axis& axis) {
  return {axis.extent, static_cast<ptrdiff_t>(axis.strides[0]), static_cast<ptrdiff_t>(axis.strides[1])};
}

}  // namespace

Rearrange::Rearrange(Node node, Loops loops, int32_t from_format, int32_t to_format, const Settings& settings)
    : from_format_(from_format),
      to_format_(to_format),
      blocks_(NestOf(std::move(loops))),
      is_view_(IsOneRun(blocks_) && node.Input(0).size() == node.Output(0).size()),
      team_(settings.threads, node.Output(0).size() * kElementWork) {
  block_.element_size = ElementSize(node.Input(0));
  // The columns are contiguous in the output. If they are not in the input, the rows are the axis that is.
  block_.columns = AsBlockAxis(blocks_.TakeInnermost());
  const std::vector<Walk::Axis>& axes = blocks_.axes();
  const auto contiguous = std::ranges::find(axes, 1, [](const Walk::Axis& axis) { return axis.strides[0]; });
  block_.rows =
      AsBlockAxis(contiguous == axes.end() ? blocks_.TakeInnermost() : blocks_.Take(contiguous - axes.begin()));

  block_.layers = AsBlockAxis(blocks_.TakeInnermost());

  const size_t wanted = DivideUp(team_.pieces(), matrices());
  const bool has_whole_rows = block_.columns.from == 1 && block_.rows.extent >= wanted;
  cuts_rows_ = has_whole_rows || block_.rows.extent > block_.columns.extent;
  const size_t extent = cuts_rows_ ? block_.rows.extent : block_.columns.extent;
  part_size_ = RoundUp(DivideUp(extent, wanted), has_whole_rows ? 1 : kCacheLineFloats);
  parts_ = DivideUp(extent, part_size_);
}

Rearrange::Loops Rearrange::Along(Dims dims, int32_t format, const Strides& source) {
  const Strides dense = StridesOf(dims, format);
  Loops loops;
  for (size_t axis = 0; axis < dims.size(); ++axis) loops.push_back({dims[axis], source[axis], dense[axis]});
  return loops;
}

bool Rearrange::IsIdentity(Loops loops) { return IsOneRun(NestOf(std::move(loops))); }

void Rearrange::Plan(const RunningParam& param) const {
  param.input(0).format = from_format_;
  param.output(0).format = to_format_;
  if (is_view_) param.View(0, 0);
}

void Rearrange::CopyFrom(const KernelContext& context, size_t first) const {
  const std::byte* x = InputBytes(context);
  std::byte* y = OutputBytes(context);
  const BlockCopy::Axis& layers = block_.layers;
  team_.ForRanges(context.pool(), matrices() * parts_, [&](size_t begin, size_t end, size_t /*member*/) {
    for (size_t item = begin; item < end;) {
      const Walk::Offsets offsets = blocks_.At(item / parts_ / layers.extent);
      const size_t layer = item / parts_ % layers.extent;
      const size_t skipped = item % parts_ * part_size_;
      BlockCopy part = block_;
      part.layers.extent = parts_ == 1 ? std::min(layers.extent - layer, end - item) : 1;
      BlockCopy::Axis& cut = cuts_rows_ ? part.rows : part.columns;
      cut.extent = std::min(part_size_, cut.extent - skipped);
      CopyBlock(part, x + (first + offsets[0] + layer * layers.from + skipped * cut.from) * part.element_size,
                y + (offsets[1] + layer * layers.to + skipped * cut.to) * part.element_size);
      item += part.layers.extent;
    }
  });
}

}  // namespace mortise::aicore
