// Operators that find the largest or smallest elements along an axis.
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/order.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// As in NumPy, a NaN is both the maximum and the minimum.
template <class T>
bool Beats(T a, T b, bool seeks_largest) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a)) return !std::isnan(b);
  }
  return seeks_largest ? a > b : a < b;
}

void FindExtremes(const KernelContext& context, bool seeks_largest) {
  const Node node = context.node();
  const Dims input = context.Input(0).dims();
  const int64_t axis = ResolveAxis(node.IntAttr("axis"), std::ssize(input));
  const Lanes lanes(input, axis);
  if (lanes.length == 0 && lanes.count() > 0) Fail("axis ", axis, " of shape ", input, " is empty");
  Ints dims = input.first(axis);
  if (Flag(node, "keepdims")) dims.Append(1);
  dims.Append(input.subspan(axis + 1));

  const bool last_wins = Flag(node, "select_last_index");
  const OutputElements<int64_t> y(context.Output(0, dims));
  DispatchNumber(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* start = x.data() + lanes.Start(lane);
      int64_t best = 0;
      for (int64_t i = 1; i < lanes.length; ++i) {
        const T leader = start[best * lanes.inner];
        const T rival = start[i * lanes.inner];
        if (last_wins ? !Beats(leader, rival, seeks_largest) : Beats(rival, leader, seeks_largest)) best = i;
      }
      y[lane] = best;
    }
  });
}

}  // namespace

void ArgMax(const KernelContext& context) { FindExtremes(context, true); }
void ArgMin(const KernelContext& context) { FindExtremes(context, false); }

// Always sorted, which is one of the orders that sorted = 0 allows.
void TopK(const KernelContext& context) {
  const Node node = context.node();
  const Value input = context.Input(0);
  const int64_t axis = ResolveAxis(node.IntAttr("axis"), input.rank());
  const auto k = Scalar<int64_t>(context.Input(1) ? context.Input(1) : node.Attr("k"), "K");
  if (k < 0 || k > input.dim(axis)) Fail("K is ", k, "; wanted 0 to ", input.dim(axis));
  const bool seeks_largest = node.IntAttr("largest", 1) != 0;
  const Ints dims = WithDim(input.dims(), axis, k);
  const Lanes from(input.dims(), axis);
  const Lanes to(dims, axis);

  std::vector<int64_t> order(from.length);
  const OutputElements<int64_t> indices(context.Output(1, dims));
  DispatchNumber(input.type(), [&]<class T> {
    const Elements<T> x(input);
    const OutputElements<T> values(context.Output(0, dims));
    for (int64_t lane = 0; lane < from.count(); ++lane) {
      const auto at = [&, start = from.Start(lane)](int64_t i) { return x[start + i * from.inner]; };
      SortPositions(order, k,
                    [&](int64_t a, int64_t b) { return seeks_largest ? Below(at(b), at(a)) : Below(at(a), at(b)); });
      for (int64_t i = 0; i < k; ++i) {
        const int64_t offset = to.Start(lane) + i * to.inner;
        if (!values.empty()) values[offset] = at(order[i]);
        if (!indices.empty()) indices[offset] = order[i];
      }
    }
  });
}

}  // namespace mortise::aicpu
