#include "common/cells.hpp"
#include "common/elements.hpp"
#include "indexing/take.hpp"
#include "indexing/targets.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void Take(const KernelContext& context, const Lanes& lanes, Span<const int64_t> positions, const Ints& dims) {
  const Cells data(context.Input(0));
  OutputCells output(context, 0, dims);
  for (int64_t outer = 0, to = 0; outer < lanes.outer; ++outer) {
    for (const int64_t position : positions) {
      output.Copy(to, data.at((outer * lanes.length + ResolveIndex(position, lanes.length)) * lanes.inner),
                  lanes.inner);
      to += lanes.inner;
    }
  }
  output.Finish();
}

void Gather(const KernelContext& context) {
  const Dims data = context.Input(0).dims();
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), std::ssize(data));
  Ints dims = data.first(axis);
  dims.Append(context.Input(1).dims());
  dims.Append(data.subspan(axis + 1));
  Take(context, Lanes(data, axis), Elements<int64_t>(context.Input(1)), dims);
}

void GatherElements(const KernelContext& context) {
  const Value indices = context.Input(1);
  const Cells data(context.Input(0));
  OutputCells output(context, 0, indices.dims());
  ForEachElement(context.Input(0).dims(), indices, context.node().IntAttr("axis"),
                 [&](int64_t from, int64_t to, int64_t count) { output.Copy(to, data.at(from), count); });
  output.Finish();
}

void GatherND(const KernelContext& context) {
  const Dims data_dims = context.Input(0).dims();
  const Value indices = context.Input(1);
  const int64_t batch_rank = context.node().IntAttr("batch_dims", 0);
  const Cells data(context.Input(0));
  OutputCells output(context, 0, SlicesDims(data_dims, indices, batch_rank));
  ForEachSlice(data_dims, indices, batch_rank,
               [&](int64_t from, int64_t to, int64_t count) { output.Copy(to, data.at(from), count); });
  output.Finish();
}

}  // namespace mortise::aicpu
