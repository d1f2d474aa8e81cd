// TensorScatter, which writes new tokens into a cache of fixed size.
#include <algorithm>

#include "attention/cache.hpp"
#include "movement/operands.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class TensorScatter final : public Operation {
 public:
  TensorScatter(Node node, const Settings& settings)
      : batch_axis_(View::AxisOf(0, node.Input(0).rank())),
        axis_(batch_axis_ + ResolveAxis(node.IntAttr("axis"), node.Input(0).rank())),
        wraps_(node.StringAttr("mode") == "circular"),
        team_(settings.threads, View(node.Output(0)).Count() * kElementWork) {
    if (axis_ == batch_axis_) Fail("axis is 0, which is the batch");
  }

  // Unless it wraps round, it writes to the cache's unused part, and an index past the end leaves the cache usable.
  void Plan(const RunningParam& param) const override { wraps_ ? param.InPlace(0, 0) : param.Append(0, 0); }

  void Run(const KernelContext& context) const override {
    CheckOperands(context);
    const View cache(context.Output(0));
    const View update(context.Input(1));
    const size_t length = cache.extents[axis_];
    const size_t steps = update.extents[axis_];
    CopyPast(team_, context.pool(), View(context.Input(0)), cache, axis_, length);
    for (size_t row = 0; row < cache.extents[batch_axis_]; ++row) {
      const auto write = [&](size_t first_step, size_t start, size_t count) {
        CopyView(team_, context.pool(), update.Sliced(batch_axis_, row, 1).Sliced(axis_, first_step, count),
                 cache.Sliced(batch_axis_, row, 1).Sliced(axis_, start, count));
      };
      const int64_t remainder = StartOf(context, row) % static_cast<int64_t>(length);
      const size_t start = remainder < 0 ? remainder + length : remainder;
      const size_t before_end = std::min(steps, length - start);
      write(0, start, before_end);
      write(before_end, 0, steps - before_end);
    }
  }

 private:
  static int64_t StartOf(const KernelContext& context, size_t row) {
    return context.Input(2) ? context.Input(2).data<int64_t>()[row] : 0;
  }

  // Before anything is written, so that a bad index leaves the cache as it was.
  void CheckOperands(const KernelContext& context) const {
    const Value cache = context.Input(0);
    const Value update = context.Input(1);
    const size_t axis = axis_ - batch_axis_;
    bool fits = update.rank() == cache.rank();
    for (size_t i = 0; fits && i < cache.dims().size(); ++i) {
      fits = i == axis ? update.dims()[i] <= cache.dims()[i] : update.dims()[i] == cache.dims()[i];
    }
    if (!fits) Fail("update has shape ", update.dims(), ", which does not fit a cache of ", cache.dims());
    const auto batch = static_cast<size_t>(cache.dim(0));
    if (const Value starts = context.Input(2); starts && starts.size() != batch) {
      Fail("write_indices has ", starts.size(), " elements; wanted ", batch);
    }
    const int64_t length = cache.dims()[axis];
    const int64_t steps = update.dims()[axis];
    for (size_t row = 0; !wraps_ && row < batch; ++row) {
      if (const int64_t start = StartOf(context, row); start < 0 || start > length - steps) {
        Fail("write index ", start, " is out of range for ", steps, " steps in a cache of ", length);
      }
    }
  }

  size_t batch_axis_;
  size_t axis_;
  bool wraps_;
  Team team_;
};

Status CheckTensorScatter(Node node) {
  const std::string_view mode = node.StringAttr("mode");
  if (mode != "linear" && mode != "circular") {
    return Refuse("mode is '", mode, "'; only 'linear' and 'circular' are implemented");
  }
  return CheckMovable(node);
}

const Registration kTensorScatterRows([](Table& table) {
  table.Add({.type = "TensorScatter",
             .since = 24,
             .make = Make<TensorScatter>,
             .attributes = {"axis", "mode"},
             .check = CheckTensorScatter,
             .checks_types = true,
             .make_for_lengths = Make<TensorScatter>});
});

}  // namespace
}  // namespace mortise::aicore
