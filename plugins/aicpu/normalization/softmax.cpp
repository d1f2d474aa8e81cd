#include <cmath>

#include "common/elements.hpp"
#include "common/order.hpp"
#include "common/parallel.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// Before opset 13, a lane is the axis and all those after it.
Lanes SoftmaxLanes(const KernelContext& context) {
  const Value x = context.Input(0);
  Lanes lanes(x.dims(), ResolveAxis(context.node().IntAttr("axis"), x.rank()));
  if (context.node().version() < 13) lanes.length *= std::exchange(lanes.inner, 1);
  return lanes;
}

template <class T>
struct Lane {
  T& operator[](int64_t index) const { return first[index * step]; }

  T* first;
  int64_t step;
  int64_t size;
};

template <class Function>
void MapLanes(const KernelContext& context, const Lanes& lanes, Function function) {
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    const OutputElements<T> y(context.Output(0, context.Input(0).dims()));
    if (y.empty()) return;
    ParallelFor(context.pool(), lanes.count(), lanes.length, [&](int64_t lane) {
      const int64_t start = lanes.Start(lane);
      function(Lane<const T>{x.data() + start, lanes.inner, lanes.length},
               Lane<T>{y.data() + start, lanes.inner, lanes.length});
    });
  });
}

template <class T>
int64_t PositionOfLargest(Lane<const T> x) {
  int64_t best = 0;
  for (int64_t i = 1; i < x.size; ++i) {
    if (Below(x[best], x[i])) best = i;
  }
  return best;
}

}  // namespace

void Softmax(const KernelContext& context) {
  MapLanes(context, SoftmaxLanes(context), []<class T>(Lane<const T> x, Lane<T> y) {
    const T largest = x[PositionOfLargest(x)];
    double sum = 0;
    for (int64_t i = 0; i < x.size; ++i) sum += y[i] = std::exp(x[i] - largest);
    for (int64_t i = 0; i < x.size; ++i) y[i] /= static_cast<T>(sum);
  });
}

void LogSoftmax(const KernelContext& context) {
  MapLanes(context, SoftmaxLanes(context), []<class T>(Lane<const T> x, Lane<T> y) {
    const int64_t best = PositionOfLargest(x);
    const T largest = x[best];
    // The largest term is 1, and adding the others to it would round the small ones away.
    double others = 0;
    for (int64_t i = 0; i < x.size; ++i) others += i == best ? std::expm1(x[i] - largest) : std::exp(x[i] - largest);
    const auto log_sum = static_cast<T>(std::log1p(others));
    for (int64_t i = 0; i < x.size; ++i) y[i] = x[i] - largest - log_sum;
  });
}

void Hardmax(const KernelContext& context) {
  MapLanes(context, SoftmaxLanes(context), []<class T>(Lane<const T> x, Lane<T> y) {
    const int64_t best = PositionOfLargest(x);
    for (int64_t i = 0; i < x.size; ++i) y[i] = i == best ? 1 : 0;
  });
}

void LpNormalization(const KernelContext& context) {
  const int64_t p = context.node().IntAttr("p");
  if (p != 1 && p != 2) Fail("p is ", p, "; wanted 1 or 2");
  const Value input = context.Input(0);
  const Lanes lanes(input.dims(), ResolveAxis(context.node().IntAttr("axis"), input.rank()));
  MapLanes(context, lanes, [p]<class T>(Lane<const T> x, Lane<T> y) {
    double sum = 0;
    for (int64_t i = 0; i < x.size; ++i) sum += p == 1 ? std::abs(x[i]) : static_cast<double>(x[i]) * x[i];
    const double norm = p == 1 ? sum : std::sqrt(sum);
    for (int64_t i = 0; i < x.size; ++i) y[i] = norm == 0 ? 0 : static_cast<T>(x[i] / norm);
  });
}

}  // namespace mortise::aicpu
