// Transcendental functions that pass NaN through, as ONNX asks. Highway's own Exp turns it into zero.
#if defined(MORTISE_AICORE_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MORTISE_AICORE_MATH_INL_H
#undef MORTISE_AICORE_MATH_INL_H
#else
#define MORTISE_AICORE_MATH_INL_H
#endif

#include <numbers>

#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Coefficients from the constant term up.
template <class... Higher>
HWY_INLINE Vector Polynomial([[maybe_unused]] Vector x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// e^(sign * x) is fraction * power. For exponents from -87 to 89, at which the power is infinite.
struct Exponential {
  Vector fraction;
  Vector power;
};

template <int kSign>
HWY_INLINE Exponential SplitExponential(Vector x) {
  // Adding this rounds to an integer n, and leaves the biased exponent of 2^n in the lowest bits.
  const Vector rounder = Splat(0x1.8p23F + 127);
  const Vector rounded = hn::MulAdd(x, Splat(kSign * std::numbers::log2e_v<float>), rounder);
  const Vector n = hn::Sub(rounded, rounder);
  // ln 2 in two parts, the first so short that its product with n is exact.
  constexpr float kLn2Head = 355.0F / 512;
  constexpr auto kLn2Tail = static_cast<float>(std::numbers::ln2 - kLn2Head);
  const Vector r = hn::NegMulAdd(n, Splat(kSign * kLn2Tail), hn::NegMulAdd(n, Splat(kSign * kLn2Head), x));
  // A minimax fit, within 1e-7 of e^r.
  return {Polynomial(r, 1.0F, kSign * 0.999999707F, 0.499991492F, kSign * 0.166676366F, 0.0418979761F,
                     kSign * 0.00829030621F),
          hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kIntegers, rounded)))};
}

// For x <= 0. Results that would be subnormal, and so slow to compute with, are zero.
HWY_INLINE Vector ExpOfNegative(Vector x) {
  const auto [fraction, power] = SplitExponential<1>(x);
  return hn::IfThenZeroElse(hn::Lt(x, Splat(-87)), hn::Mul(fraction, power));
}

// factor * sigmoid(x)
HWY_INLINE Vector TimesSigmoid(Vector factor, Vector x) {
  const auto [fraction, power] = SplitExponential<-1>(Clamp(x, Splat(-89), Splat(87)));
  return hn::Div(factor, hn::MulAdd(fraction, power, Splat(1)));
}

// The normal distribution function, (1 + erf(x / sqrt 2)) / 2. That sum would cancel for negative x, so this is a
// minimax fit of the logarithm of the lower tail: within 1e-7 of it, and within a thousandth of its size down to -5.
HWY_INLINE Vector NormalCdf(Vector x) {
  const Vector distance = Clamp(hn::Abs(x), Splat(0), Splat(13.5F));
  const Vector tail =
      ExpOfNegative(Polynomial(distance, -0.693147181F, -0.79789001F, -0.318247178F, -0.0365700846F, 0.00518518192F,
                               -0.0003274218F, -3.13702198e-05F, 7.01953664e-06F, -3.34015512e-07F));
  return hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail));
}

// A minimax fit of erf(x) / x on [0, 4], by a ratio of polynomials in x^2. Beyond that, erf rounds to 1.
HWY_INLINE Vector Erf(Vector x) {
  const Vector square = hn::Mul(x, x);
  const Vector p = Polynomial(square, 1.128379139F, 1.935431610e-1F, 5.310149030e-2F, 3.883260853e-3F, 2.845637502e-4F,
                              1.986793622e-6F);
  const Vector q =
      Polynomial(square, 1.0F, 5.048557170e-1F, 1.153492099e-1F, 1.520708569e-2F, 1.185550410e-3F, 3.742017846e-5F);
  const Vector ratio = hn::IfThenElse(hn::Gt(square, Splat(16)), x, hn::Div(hn::Mul(x, p), q));
  return Clamp(ratio, Splat(-1), Splat(1));
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
