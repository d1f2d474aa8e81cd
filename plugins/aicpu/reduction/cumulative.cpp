#include <cmath>
#include <functional>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

template <class Step>
void Accumulate(const KernelContext& context, int identity, Step step) {
  const Value input = context.Input(0);
  const Lanes lanes(input.dims(), ResolveAxis(Scalar<int64_t>(context.Input(1), "axis"), input.rank()));
  const bool is_exclusive = Flag(context.node(), "exclusive");
  const bool is_reversed = Flag(context.node(), "reverse");
  DispatchNumber(input.type(), [&]<class T> {
    const Elements<T> x(input);
    const OutputElements<T> y(context.Output(0, input.dims()));
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const int64_t start = lanes.Start(lane);
      auto total = static_cast<T>(identity);
      for (int64_t i = 0; i < lanes.length; ++i) {
        const int64_t at = start + (is_reversed ? lanes.length - 1 - i : i) * lanes.inner;
        const T before = std::exchange(total, step(total, x[at]));
        y[at] = is_exclusive ? before : total;
      }
    }
  });
}

// log(exp(a) + exp(b)), without overflow.
double LogAddExp(double a, double b) {
  const double larger = kLarger(a, b);
  return std::isfinite(larger) ? larger + std::log1p(std::exp(-std::abs(a - b))) : larger;
}

}  // namespace

void CumSum(const KernelContext& context) { Accumulate(context, 0, std::plus()); }
void CumProd(const KernelContext& context) { Accumulate(context, 1, std::multiplies()); }

void LogCumSumExp(const KernelContext& context) {
  const Value input = context.Input(0);
  const Lanes lanes(input.dims(), ResolveAxis(context.node().IntAttr("axis"), input.rank()));
  const Elements<double> x(input);
  const OutputElements<double> y(context.Output(0, input.dims()));
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double total = -HUGE_VAL;
    for (int64_t i = 0, at = lanes.Start(lane); i < lanes.length; ++i, at += lanes.inner) {
      y[at] = total = LogAddExp(total, x[at]);
    }
  }
}

}  // namespace mortise::aicpu
