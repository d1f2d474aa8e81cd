// Operators that copy a tensor, and change the elements that indices name. Updates apply in the order listed.
#include <type_traits>
#include <vector>

#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "common/elements.hpp"
#include "indexing/targets.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

enum class Reduction { kNone, kAdd, kMultiply, kMax, kMin, kMean };

using TargetList = FunctionRef<void(TargetVisitor)>;

template <class T>
T Combine(Reduction reduction, T old, T update) {
  if (reduction == Reduction::kAdd) return old + update;
  if (reduction == Reduction::kMultiply) return old * update;
  return reduction == Reduction::kMax ? kLarger(old, update) : kSmaller(old, update);
}

void Overwrite(const KernelContext& context, Value updates_value, TargetList for_each_target) {
  const Cells data(context.Input(0));
  const Cells updates(updates_value);
  OutputCells output(context, 0, context.Input(0).dims());
  output.StartWith(data, output.size());
  for_each_target([&](int64_t to, int64_t from, int64_t count) { output.Copy(to, updates.at(from), count); });
  output.Finish();
}

// Of each element and its updates. No sum overflows, and the mean of integers rounds down.
template <class T>
void Average(const OutputElements<T>& y, const Elements<T>& updates, TargetList for_each_target) {
  using Sum = std::conditional_t<std::is_integral_v<T>, __int128_t, long double>;
  std::vector<Sum> sums(y.begin(), y.end());
  std::vector<int64_t> counts(y.size(), 1);
  for_each_target([&](int64_t to, int64_t from, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      sums[to + i] += updates[from + i];
      ++counts[to + i];
    }
  });
  for (int64_t i = 0; i < y.size(); ++i) {
    if (counts[i] == 1) continue;
    y[i] = static_cast<T>(sums[i] / counts[i]);
    if constexpr (std::is_integral_v<T>) y[i] -= sums[i] % counts[i] < 0 ? 1 : 0;
  }
}

Reduction ReductionOf(Node node) {
  const auto reduction = Choice<Reduction>(node, "reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction != Reduction::kMean) return reduction;
  if (node.version() < 29) Fail("reduction is 'mean', which needs opset 29");
  if (node.Input(0).type() == DataType::kBool) Fail("reduction is 'mean', which bool does not have");
  return reduction;
}

void Update(const KernelContext& context, TargetList for_each_target) {
  const Reduction reduction = ReductionOf(context.node());
  if (reduction == Reduction::kNone) return Overwrite(context, context.Input(2), for_each_target);
  const Value data = context.Input(0);
  DispatchNumber(data.type(), [&]<class T> {
    const Elements<T> updates(context.Input(2));
    const OutputElements<T> y(context.Output(0, data.dims()));
    Convert(data.type(), data.data(), kTypeOf<T>, y.data(), y.size());
    if (reduction == Reduction::kMean) return Average(y, updates, for_each_target);
    for_each_target([&](int64_t to, int64_t from, int64_t count) {
      for (int64_t i = 0; i < count; ++i) y[to + i] = Combine(reduction, y[to + i], updates[from + i]);
    });
  });
}

}  // namespace

// A cache of a fixed size gets each step's keys and values this way, at a cost that must not grow with the cache.
void PlanScatter(StoreSession& /*session*/, Node node, const RunningParam& param) {
  if (node.StringAttr("reduction", "none") != "none" || BitsOf(node.Input(0).type()) < 8) return;
  const bool fills_unused_part = node.Is("TensorScatter") && node.StringAttr("mode", "linear") == "linear";
  fills_unused_part ? param.Append(0, 0) : param.InPlace(0, 0);
}

void ScatterElements(const KernelContext& context) {
  const Value indices = context.Input(1);
  ExpectDims(context.Input(2), "updates", indices.dims());
  Update(context, [&](TargetVisitor visit) {
    ForEachElement(context.Input(0).dims(), indices, context.node().IntAttr("axis"), visit);
  });
}

void ScatterND(const KernelContext& context) {
  const Dims data = context.Input(0).dims();
  const Value indices = context.Input(1);
  ExpectDims(context.Input(2), "updates", SlicesDims(data, indices, 0));
  Update(context, [&](TargetVisitor visit) { ForEachSlice(data, indices, 0, visit); });
}

void TensorScatter(const KernelContext& context) {
  enum class Mode { kLinear, kCircular };
  const bool wraps = Choice<Mode>(context.node(), "mode", {"linear", "circular"}) == Mode::kCircular;
  const Value cache = context.Input(0);
  const Value update = context.Input(1);
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), cache.rank());
  if (axis == 0) Fail("axis is 0, which is the batch");
  ExpectRank(update, "update", cache.rank());
  const int64_t steps = update.dim(axis);
  ExpectDims(update, "update", WithDim(cache.dims(), axis, std::min(steps, cache.dim(axis))));
  ExpectSize(context.Input(2), "write_indices", cache.dim(0));

  const Lanes lanes(cache.dims(), axis);
  const Elements<int64_t> starts(context.Input(2));
  // Before any write, since the output may be the cache itself.
  for (int64_t batch = 0; !wraps && batch < starts.size() && lanes.outer > 0; ++batch) {
    if (starts[batch] < 0 || starts[batch] > lanes.length - steps)
      Fail("write index ", starts[batch], " is out of range for ", steps, " steps in a cache of ", lanes.length);
  }
  Overwrite(context, update, [&](TargetVisitor visit) {
    for (int64_t outer = 0; outer < lanes.outer; ++outer) {
      const int64_t start = starts.empty() ? 0 : starts[outer / (lanes.outer / cache.dim(0))];
      for (int64_t step = 0; step < steps; ++step) {
        visit((outer * lanes.length + Wrap(start + step, lanes.length)) * lanes.inner,
              (outer * steps + step) * lanes.inner, lanes.inner);
      }
    }
  });
}

}  // namespace mortise::aicpu
