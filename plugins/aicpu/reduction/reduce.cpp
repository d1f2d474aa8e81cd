// Operators that make one number from each group of elements. Floats are summed in double.
#include <cmath>
#include <type_traits>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "common/walk.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

Grouping ByNamedAxes(const KernelContext& context) {
  const Value input = context.Input(0);
  const Ints named = InputOrAttribute(context, 1, "axes");
  AxisSet axes;
  for (const int64_t axis : named) axes.set(ResolveAxis(axis, Ints(input.dims()).size()));
  if (named.size() == 0 && !Flag(context.node(), "noop_with_empty_axes")) axes.set();
  return {input.dims(), axes, Flag(context.node(), "keepdims")};
}

Grouping ByChannel(const KernelContext& context) {
  ExpectMinRank(context.Input(0), "X", 2);
  return {context.Input(0).dims(), AxisSet().set().reset(0).reset(1), true};
}

template <class T>
struct Group {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;

  template <class Result, class Step>
  Result Fold(Result result, Step step) const {
    for (int64_t row = 0; row < members.row_count(); ++row) {
      const T* start = first + members.RowStart(row)[0];
      for (int64_t i = 0; i < members.row_length(); ++i) result = step(result, Result(start[i * members.step(0)]));
    }
    return result;
  }
  template <class Term>
  Total SumOf(Term term) const {
    return Fold(Total{0}, [&](Total sum, Total x) { return sum + term(x); });
  }
  Total Sum() const {
    return SumOf([](Total x) { return x; });
  }
  Total SumOfSquares() const {
    return SumOf([](Total x) { return x * x; });
  }
  Total Mean() const {
    if (std::is_integral_v<T> && members.size() == 0) Fail("the mean of no integers is a division by zero");
    return Sum() / static_cast<Total>(members.size());
  }
  T Max() const { return Fold(Lowest<T>(type), kLarger); }
  T Min() const { return Fold(Highest<T>(type), kSmaller); }

  const T* first;
  const Walk& members;
  DataType type;
};

template <class T>
void ReduceAs(const KernelContext& context, const Grouping& grouping, FunctionRef<T(const Group<T>&)> reduce) {
  const DataType type = context.Input(0).type();
  const Elements<T> x(context.Input(0));
  const OutputElements<T> y(context.Output(0, grouping.dims));
  ParallelFor(context.pool(), y.size(), grouping.members.size(),
              [&](int64_t i) { y[i] = reduce({x.data() + grouping.groups.At(i)[0], grouping.members, type}); });
}

template <class Reduce>
void ReduceNumbers(const KernelContext& context, const Grouping& grouping, Reduce reduce) {
  DispatchNumber(context.Input(0).type(), [&]<class T> { ReduceAs<T>(context, grouping, reduce); });
}

template <class Reduce>
void ReduceFloats(const KernelContext& context, const Grouping& grouping, Reduce reduce) {
  DispatchFloat(context.Input(0).type(), [&]<class T> { ReduceAs<T>(context, grouping, reduce); });
}

constexpr auto kMean = [](const auto& group) { return group.Mean(); };
constexpr auto kMax = [](const auto& group) { return group.Max(); };

}  // namespace

void ReduceMean(const KernelContext& context) { ReduceNumbers(context, ByNamedAxes(context), kMean); }

void ReduceMax(const KernelContext& context) { ReduceNumbers(context, ByNamedAxes(context), kMax); }

void ReduceMin(const KernelContext& context) {
  ReduceNumbers(context, ByNamedAxes(context), [](const auto& group) { return group.Min(); });
}

void ReduceSum(const KernelContext& context) {
  ReduceNumbers(context, ByNamedAxes(context), [](const auto& group) { return group.Sum(); });
}

void ReduceSumSquare(const KernelContext& context) {
  ReduceNumbers(context, ByNamedAxes(context), [](const auto& group) { return group.SumOfSquares(); });
}

void ReduceProd(const KernelContext& context) {
  ReduceNumbers(context, ByNamedAxes(context), []<class T>(const Group<T>& group) {
    return group.Fold(typename Group<T>::Total{1}, std::multiplies());
  });
}

void ReduceL1(const KernelContext& context) {
  ReduceNumbers(context, ByNamedAxes(context),
                [](const auto& group) { return group.SumOf([]<class T>(T x) { return x < T{0} ? -x : x; }); });
}

void ReduceL2(const KernelContext& context) {
  ReduceFloats(context, ByNamedAxes(context), [](const auto& group) { return std::sqrt(group.SumOfSquares()); });
}

void ReduceLogSum(const KernelContext& context) {
  ReduceFloats(context, ByNamedAxes(context), [](const auto& group) { return std::log(group.Sum()); });
}

void ReduceLogSumExp(const KernelContext& context) {
  ReduceFloats(context, ByNamedAxes(context), [](const auto& group) {
    const double largest = group.Max();
    const double shift = std::isfinite(largest) ? largest : 0;
    return shift + std::log(group.SumOf([=](double x) { return std::exp(x - shift); }));
  });
}

void GlobalAveragePool(const KernelContext& context) { ReduceNumbers(context, ByChannel(context), kMean); }

void GlobalMaxPool(const KernelContext& context) { ReduceNumbers(context, ByChannel(context), kMax); }

void GlobalLpPool(const KernelContext& context) {
  const auto p = Scalar<double>(context.node().Attr("p"), "p");
  ReduceFloats(context, ByChannel(context), [=](const auto& group) {
    return std::pow(group.SumOf([=](double x) { return std::pow(std::abs(x), p); }), 1 / p);
  });
}

}  // namespace mortise::aicpu
