#include "elementwise/activations.hpp"

#include <numbers>

#include "common/attributes.hpp"
#include "elementwise/map.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void Relu(const KernelContext& context) {
  MapNumbers(context, [](auto x) { return activation::Relu(x); });
}

void LeakyRelu(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  MapFloats(context, [=]<class T>(T x) { return activation::LeakyRelu<T>(x, alpha); });
}

void PRelu(const KernelContext& context) {
  ZipNumbers(context, [](auto x, auto slope) { return activation::LeakyRelu(x, slope); });
}

void ThresholdedRelu(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  MapFloats(context, [=]<class T>(T x) { return activation::ThresholdedRelu<T>(x, alpha); });
}

void Elu(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  MapFloats(context, [=]<class T>(T x) { return activation::Elu<T>(x, alpha); });
}

void Selu(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  const float gamma = context.node().FloatAttr("gamma");
  MapFloats(context, [=]<class T>(T x) { return gamma * activation::Elu<T>(x, alpha); });
}

void Celu(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  MapFloats(context, [=](auto x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
}

void Sigmoid(const KernelContext& context) {
  MapFloats(context, [](auto x) { return activation::Sigmoid(x); });
}

void HardSigmoid(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  const float beta = context.node().FloatAttr("beta");
  MapFloats(context, [=]<class T>(T x) { return activation::HardSigmoid<T>(x, alpha, beta); });
}

void Swish(const KernelContext& context) {
  const float alpha = context.node().FloatAttr("alpha");
  MapFloats(context, [=](auto x) { return x * activation::Sigmoid(alpha * x); });
}

void HardSwish(const KernelContext& context) {
  MapFloats(context, []<class T>(T x) { return x * activation::HardSigmoid<T>(x, T{1} / 6, 0.5); });
}

void Softsign(const KernelContext& context) {
  MapFloats(context, [](auto x) { return activation::Softsign(x); });
}

void Softplus(const KernelContext& context) {
  MapFloats(context, [](auto x) { return activation::Softplus(x); });
}

void Mish(const KernelContext& context) {
  MapFloats(context, [](auto x) { return x * std::tanh(activation::Softplus(x)); });
}

void Gelu(const KernelContext& context) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  enum class Approximation { kNone, kTanh };
  if (Choice<Approximation>(context.node(), "approximate", {"none", "tanh"}) == Approximation::kNone) {
    MapFloats(context, []<class T>(T x) { return x / 2 * std::erfc(-x / T(sqrt2)); });
  } else {
    MapFloats(context, []<class T>(T x) {
      // (1 + tanh(u)) / 2, in a form that does not cancel for negative u.
      return x / (1 + std::exp(-2 * T(sqrt2 * inv_sqrtpi) * (x + T(0.044715) * x * x * x)));
    });
  }
}

void Shrink(const KernelContext& context) {
  const float bias = context.node().FloatAttr("bias");
  const float lambda = context.node().FloatAttr("lambd");
  MapFloats(context, [=](auto x) { return x < -lambda ? x + bias : x > lambda ? x - bias : 0; });
}

void Clip(const KernelContext& context) {
  const DataType type = context.Input(0).type();
  DispatchNumber(type, [&]<class T> {
    const auto bound = [&](size_t input, std::string_view name, T if_absent) {
      return Scalar<T>(context.node().version() < 11 ? context.node().Attr(name) : context.Input(input), name,
                       if_absent);
    };
    const T low = bound(1, "min", Lowest<T>(type));
    const T high = bound(2, "max", Highest<T>(type));
    // In this order, bounds that cross give the upper one.
    Map<T>(context, [=](T x) { return std::min(std::max(x, low), high); });
  });
}

}  // namespace mortise::aicpu
