// Range, EyeLike and OneHot: operators that generate a tensor from a few numbers.
#include <algorithm>
#include <cmath>

#include "common/cells.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

template <class T>
int64_t RangeLength(T start, T limit, T delta) {
  if (delta == 0) Fail("delta is 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  long double length = 0;
  if constexpr (std::is_integral_v<T>) {
    // The distance may fit only an unsigned type.
    const auto distance = static_cast<uint64_t>(delta > 0 ? limit - start : start - limit);
    const uint64_t whole_steps = (distance - 1) / static_cast<uint64_t>(delta > 0 ? delta : -delta);
    length = whole_steps + 1;
  } else {
    length = std::ceil(static_cast<double>(limit - start) / delta);
  }
  if (std::isnan(length) || length > 0x1p56)
    Fail("the range from ", start, " to ", limit, " by ", delta, " is too long");
  return static_cast<int64_t>(length);
}

}  // namespace

void Range(const KernelContext& context) {
  DispatchNumber(context.Input(0).type(), [&]<class T> {
    const T start = Scalar<T>(context.Input(0), "start");
    const T delta = Scalar<T>(context.Input(2), "delta");
    const int64_t length = RangeLength(start, Scalar<T>(context.Input(1), "limit"), delta);
    // Whether a last element fits can depend on rounding. If the host has inferred the length, that one is used.
    const bool is_inferred = context.node().Output(0).has_static_shape();
    const OutputElements<T> y(is_inferred ? context.Output(0) : context.Output(0, Ints{length}));
    for (int64_t i = 0; i < y.size(); ++i) y[i] = start + static_cast<T>(i) * delta;
  });
}

void EyeLike(const KernelContext& context) {
  const Value input = context.Input(0);
  ExpectRank(input, "the input", 2);
  const int64_t diagonal = context.node().IntAttr("k");
  const OutputElements<Bool> y(context.Output(0, input.dims()));
  for (int64_t i = 0; i < y.size(); ++i) y[i] = i % input.dim(1) - i / input.dim(1) == diagonal;
}

void OneHot(const KernelContext& context) {
  const Dims index_dims = context.Input(0).dims();
  const auto depth = Scalar<int64_t>(context.Input(1), "depth");
  ExpectPositive(depth, "depth");
  ExpectSize(context.Input(2), "values", 2);
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), std::ssize(index_dims) + 1);
  Ints dims = index_dims.first(axis);
  dims.Append(depth);
  dims.Append(index_dims.subspan(axis));

  const Lanes lanes(dims, axis);
  const Elements<int64_t> indices(context.Input(0));
  const Cells values(context.Input(2));
  OutputCells output(context, 0, dims);
  output.Fill(values.at(0));
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    // By the standard, an index out of range is no error here: its lane stays off.
    const int64_t index = indices[lane] < 0 && context.node().version() >= 11 ? indices[lane] + depth : indices[lane];
    if (index >= 0 && index < depth) output.Copy(lanes.Start(lane) + index * lanes.inner, values.at(1));
  }
  output.Finish();
}

}  // namespace mortise::aicpu
