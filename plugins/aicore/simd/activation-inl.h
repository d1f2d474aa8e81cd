// The kernels of activation.hpp. dispatch.cpp includes this once for each instruction set.
#include <numbers>

#include <hwy/contrib/math/math-inl.h>

#include "simd/activation.hpp"
#include "simd/elementary.hpp"
#include "simd/map-inl.h"
#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

HWY_INLINE Vector HardSigmoid(Vector x, float alpha, float beta) {
  return Clamp(hn::MulAdd(x, Splat(alpha), Splat(beta)), Splat(0), Splat(1));
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr float kScale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return TimesSigmoid(x, hn::Mul(x, Polynomial(hn::Mul(x, x), kScale, kScale * 0.044715F)));
}

inline void ActivateRows(const Activation& activation, const float* from, float* to, size_t rows, size_t count,
                         size_t stride) {
  const auto map = [=](const auto& function) { MapRows(activation, from, to, rows, count, stride, function); };
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  using enum Activation::Kind;
  switch (activation.kind) {
    case kClamp:
      return map([=](Vector x) { return Clamp(x, Splat(alpha), Splat(beta)); });
    case kAbs:
      return map([](Vector x) { return hn::Abs(x); });
    case kErf:
      return map([](Vector x) { return Erf(x); });
    case kGelu:
      return map([](Vector x) { return hn::Mul(x, NormalCdf(x)); });
    case kGeluTanh:
      return map([](Vector x) { return GeluTanh(x); });
    case kGatedClip: {
      // One rounded reciprocal would err the same way in every element, and a deep network adds such errors up.
      const float high = 1 / beta;
      const auto low = static_cast<float>(1.0 / beta - high);
      return map([=](Vector x) {
        const Vector gate = Clamp(hn::Add(x, Splat(alpha)), Splat(0), Splat(beta));
        return hn::Mul(x, hn::MulAdd(gate, Splat(high), hn::Mul(gate, Splat(low))));
      });
    }
    case kHardSigmoid:
      return map([=](Vector x) { return HardSigmoid(x, alpha, beta); });
    case kHardSwish:
      return map([=](Vector x) { return hn::Mul(x, HardSigmoid(x, alpha, beta)); });
    case kLeakyRelu:
      return map([=](Vector x) { return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(x, Splat(alpha)), x); });
    case kNeg:
      return map([](Vector x) { return hn::Neg(x); });
    case kSigmoid:
      return map([](Vector x) { return TimesSigmoid(Splat(1), x); });
    case kSilu:
      return map([](Vector x) { return TimesSigmoid(x, x); });
    case kSqrt:
      return map([](Vector x) { return hn::Sqrt(x); });
    case kSquare:
      return map([](Vector x) { return hn::Mul(x, x); });
    case kTanh:
      return map([](Vector x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x)); });
    default:
      return ActivateElementary(activation, from, to, rows, count, stride);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
