// Operators that keep a tensor's shape, and clear or reverse a part of it.
#include <algorithm>

#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void Trilu(const KernelContext& context) {
  const Value x = context.Input(0);
  ExpectMinRank(x, "the input", 2);
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t diagonal = std::clamp(Scalar<int64_t>(context.Input(1), "k"), -rows, columns);
  const bool keeps_upper = Flag(context.node(), "upper");
  const Cells input(x);
  OutputCells output(context, 0, x.dims());
  output.Clear();
  for (int64_t row = 0; row * columns < output.size(); ++row) {
    const int64_t edge = std::clamp<int64_t>(row % rows + diagonal + (keeps_upper ? 0 : 1), 0, columns);
    const int64_t start = row * columns + (keeps_upper ? edge : 0);
    output.Copy(start, input.at(start), keeps_upper ? columns - edge : edge);
  }
  output.Finish();
}

void ReverseSequence(const KernelContext& context) {
  const Value x = context.Input(0);
  ExpectMinRank(x, "the input", 2);
  const int64_t time_axis = context.node().IntAttr("time_axis");
  const int64_t batch_axis = context.node().IntAttr("batch_axis");
  if ((time_axis != 0 && time_axis != 1) || batch_axis != 1 - time_axis) {
    Fail("time_axis and batch_axis are ", time_axis, " and ", batch_axis, "; wanted 0 and 1 in either order");
  }
  ExpectSize(context.Input(1), "sequence_lens", x.dim(batch_axis));
  const Elements<int64_t> lengths(context.Input(1));
  const Ints strides = RowMajorStrides(x.dims());
  const int64_t steps = x.dim(time_axis);
  const Cells input(x);
  OutputCells output(context, 0, x.dims());
  for (int64_t batch = 0; batch < lengths.size(); ++batch) {
    const int64_t length = lengths[batch];
    if (length < 0 || length > steps) Fail("sequence_lens holds ", length, "; wanted 0 to ", steps);
    const auto at = [&](int64_t time) { return batch * strides[batch_axis] + time * strides[time_axis]; };
    for (int64_t time = 0; time < steps; ++time) {
      output.Copy(at(time), input.at(at(time < length ? length - 1 - time : time)), strides[1]);
    }
  }
  output.Finish();
}

}  // namespace mortise::aicpu
