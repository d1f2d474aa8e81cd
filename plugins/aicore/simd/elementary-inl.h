// The kernels of elementary.hpp. Each function is within a few units in the last place over the whole range of float32,
// and treats NaN and infinity as the C library does. elementary.cpp includes this once for each instruction set.
#include <cmath>
#include <limits>
#include <numbers>

#include <hwy/contrib/math/math-inl.h>

#include "simd/elementary.hpp"
#include "simd/map-inl.h"
#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

using IntegerVector = hn::Vec<Integers>;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
// ln 2 in two parts, the first so short that its product with an exponent is exact.
constexpr float kLogTwoHead = 355.0F / 512;
constexpr auto kLogTwoTail = static_cast<float>(std::numbers::ln2 - kLogTwoHead);

struct Rounded {
  Vector value;
  IntegerVector integer;
};

// x * factor, which must be below 2^22, to the nearest integer.
HWY_INLINE Rounded RoundProduct(Vector x, float factor) {
  const Vector rounder = Splat(0x1.8p23F);
  const Vector sum = hn::MulAdd(x, Splat(factor), rounder);
  return {hn::Sub(sum, rounder), hn::Sub(hn::BitCast(kIntegers, sum), hn::BitCast(kIntegers, rounder))};
}

HWY_INLINE Vector PowerOfTwo(IntegerVector n) {
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Add(n, hn::Set(kIntegers, 127))));
}

// e^x is (1 + excess) * 2^exponent.
struct ReducedExponential {
  Vector excess;
  IntegerVector exponent;
};

HWY_INLINE ReducedExponential ReduceExponential(Vector x) {
  const auto [n, exponent] = RoundProduct(x, std::numbers::log2e_v<float>);
  const Vector r = hn::NegMulAdd(n, Splat(kLogTwoTail), hn::NegMulAdd(n, Splat(kLogTwoHead), x));
  const Vector series = Polynomial(r, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
  return {hn::MulAdd(hn::Mul(r, r), series, r), exponent};
}

// The power of two is applied in halves, since it may be out of range where the result is not.
HWY_INLINE Vector FullExp(Vector x) {
  const auto [excess, exponent] = ReduceExponential(Clamp(x, Splat(-105), Splat(89)));
  const IntegerVector half = hn::ShiftRight<1>(exponent);
  return hn::Mul(hn::MulAdd(excess, PowerOfTwo(half), PowerOfTwo(half)), PowerOfTwo(hn::Sub(exponent, half)));
}

HWY_INLINE Vector Elu(Vector x, float alpha) {
  const auto [excess, exponent] = ReduceExponential(Clamp(x, Splat(-20), Splat(0)));
  const Vector expm1 = hn::MulAdd(excess, PowerOfTwo(exponent), hn::Sub(PowerOfTwo(exponent), Splat(1)));
  return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(Splat(alpha), expm1), x);
}

// log(1 + x) for x from -1/2 to 1, by the series of 2 atanh(s / 2), with s = x / (1 + x / 2).
HWY_INLINE Vector LogOfOnePlus(Vector x) {
  const Vector s = hn::Div(x, hn::MulAdd(x, Splat(0.5F), Splat(1)));
  const Vector square = hn::Mul(hn::Mul(s, s), Splat(0.25F));
  const Vector series = Polynomial(square, 1.0F / 3, 1.0F / 5, 1.0F / 7, 1.0F / 9, 1.0F / 11, 1.0F / 13, 1.0F / 15);
  return hn::MulAdd(hn::Mul(s, square), series, s);
}

HWY_INLINE Vector FullLog(Vector x) {
  const auto is_subnormal = hn::Lt(x, Splat(std::numeric_limits<float>::min()));
  const IntegerVector bits = hn::BitCast(kIntegers, hn::IfThenElse(is_subnormal, hn::Mul(x, Splat(0x1p23F)), x));
  // This leaves a mantissa from sqrt(1/2) to sqrt(2), so nothing cancels near x = 1.
  const IntegerVector lowest = hn::BitCast(kIntegers, Splat(std::numbers::sqrt2_v<float> / 2));
  const IntegerVector exponent = hn::ShiftRight<23>(hn::Sub(bits, lowest));
  const Vector mantissa = hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const Vector n = hn::Sub(hn::ConvertTo(kFloats, exponent), hn::IfThenElseZero(is_subnormal, Splat(23)));
  const Vector rest = hn::MulAdd(n, Splat(kLogTwoTail), LogOfOnePlus(hn::Sub(mantissa, Splat(1))));
  const Vector finite = hn::IfThenElse(hn::Lt(x, Splat(kInfinity)), hn::MulAdd(n, Splat(kLogTwoHead), rest), x);
  const Vector otherwise = hn::IfThenElse(hn::Eq(x, Splat(0)), Splat(-kInfinity), Splat(kNan));
  return hn::IfThenElse(hn::Gt(x, Splat(0)), finite, otherwise);
}

HWY_INLINE Vector Softplus(Vector x) {
  return hn::Add(Clamp(x, Splat(0), Splat(kInfinity)), LogOfOnePlus(FullExp(hn::Neg(hn::Abs(x)))));
}

// tanh(softplus(x)) is n / (n + 2), with n = e^x (e^x + 2).
HWY_INLINE Vector Mish(Vector x) {
  const Vector exponential = FullExp(Clamp(x, Splat(-kInfinity), Splat(20)));
  const Vector n = hn::Mul(exponential, hn::Add(exponential, Splat(2)));
  return hn::Mul(x, hn::Div(n, hn::Add(n, Splat(2))));
}

// function(a, b) in double precision.
template <class Function>
HWY_INLINE Vector InDouble(Vector a, Vector b, const Function& function) {
  const hn::Repartition<double, Floats> wide;
  const hn::Half<Floats> half;
  const auto lower = function(wide, hn::PromoteLowerTo(wide, a), hn::PromoteLowerTo(wide, b));
  const auto upper = function(wide, hn::PromoteUpperTo(wide, a), hn::PromoteUpperTo(wide, b));
  return hn::Combine(kFloats, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
}

// x - n pi / 2. Near a multiple of pi / 2 most digits cancel, so pi is in parts whose products with n are not rounded.
HWY_INLINE Vector LessQuarterTurns(Vector x, Vector n) {
  constexpr double kQuarter = std::numbers::pi / 2;
  constexpr double kBeyondDouble = 6.123233995736766e-17;
#if HWY_NATIVE_FMA
  constexpr auto kFirst = static_cast<float>(kQuarter);
  constexpr auto kSecond = static_cast<float>(kQuarter - kFirst);
  constexpr auto kThird = static_cast<float>(kQuarter - kFirst - kSecond + kBeyondDouble);
  return hn::NegMulAdd(n, Splat(kThird), hn::NegMulAdd(n, Splat(kSecond), hn::NegMulAdd(n, Splat(kFirst), x)));
#else
  return InDouble(x, n, [](auto wide, auto angle, auto turns) {
    constexpr double kFirst = static_cast<float>(kQuarter);
    const auto rest = hn::NegMulAdd(turns, hn::Set(wide, kFirst), angle);
    return hn::NegMulAdd(turns, hn::Set(wide, kQuarter - kFirst + kBeyondDouble), rest);
  });
#endif
}

// Beyond this, the reduction would need more digits of pi.
constexpr float kLargestAngle = 0x1p18F;

// Only the lanes of large angles change, so that no result depends on its neighbours.
HWY_NOINLINE inline void MendLargeAngles(bool is_cosine, const float* x, float* y) {
  for (size_t i = 0; i < kLanes; ++i) {
    if (std::abs(x[i]) > kLargestAngle) y[i] = is_cosine ? std::cos(x[i]) : std::sin(x[i]);
  }
}

HWY_INLINE Vector SineOrCosine(Vector x, bool is_cosine) {
  const Vector angle = hn::Abs(x);
  const auto [n, turns] = RoundProduct(angle, 2 * std::numbers::inv_pi_v<float>);
  const Vector r = LessQuarterTurns(angle, n);
  const Vector square = hn::Mul(r, r);
  const Vector sine =
      hn::MulAdd(hn::Mul(r, square), Polynomial(square, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880), r);
  const Vector cosine = Polynomial(square, 1.0F, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  // The cosine is the sine a quarter turn later. Bit 0 of the quadrant picks the series, and bit 1 is the sign.
  const IntegerVector quadrant = hn::Add(turns, hn::Set(kIntegers, is_cosine ? 1 : 0));
  const auto is_odd = hn::RebindMask(kFloats, hn::TestBit(quadrant, hn::Set(kIntegers, 1)));
  const Vector signs =
      hn::Xor(hn::BitCast(kFloats, hn::ShiftLeft<30>(quadrant)), hn::And(x, Splat(is_cosine ? 0.0F : -0.0F)));
  const Vector y = hn::Xor(hn::IfThenElse(is_odd, cosine, sine), hn::And(signs, hn::SignBit(kFloats)));
  if (HWY_LIKELY(hn::AllFalse(kFloats, hn::Gt(angle, Splat(kLargestAngle))))) return y;
  float angles[kLanes];
  float results[kLanes];
  Write(x, angles);
  Write(y, results);
  MendLargeAngles(is_cosine, angles, results);
  return Read(results);
}

// The exponential magnifies the logarithm's error by up to 100, so both are taken in double precision.
HWY_NOINLINE HWY_FLATTEN inline Vector Power(Vector x, Vector y) {
  // An infinite exponent acts like the largest finite one, which is even.
  y = Clamp(y, Splat(std::numeric_limits<float>::lowest()), Splat(std::numeric_limits<float>::max()));
  const Vector magnitude = InDouble(hn::Abs(x), y, [](auto wide, auto base, auto exponent) {
    // It stands for an infinite logarithm, whose product with 0 would be NaN.
    const auto huge = hn::Set(wide, 1e100);
    auto logarithm = hn::IfThenElse(hn::IsInf(base), huge, hn::Log(wide, base));
    logarithm = hn::IfThenElse(hn::Eq(base, hn::Zero(wide)), hn::Neg(huge), logarithm);
    return hn::Exp(wide, hn::Clamp(hn::Mul(logarithm, exponent), hn::Set(wide, -200), hn::Set(wide, 200)));
  });
  const Vector half = hn::Mul(y, Splat(0.5F));
  const auto is_integer = hn::Eq(hn::Floor(y), y);
  const auto is_odd = hn::And(is_integer, hn::Ne(hn::Floor(half), half));
  const auto is_complex = hn::AndNot(is_integer, hn::And(hn::Lt(x, Splat(0)), hn::IsFinite(x)));
  const auto is_nan = hn::Or(is_complex, hn::Or(hn::IsNaN(x), hn::IsNaN(y)));
  const auto is_one = hn::Or(hn::Eq(x, Splat(1)), hn::Eq(y, Splat(0)));
  const Vector power = hn::IfThenElse(is_odd, hn::CopySign(magnitude, x), magnitude);
  return hn::IfThenElse(is_one, Splat(1), hn::IfThenElse(is_nan, Splat(kNan), power));
}

inline void MapElementary(const Activation& activation, const float* from, float* to, size_t rows, size_t count,
                          size_t stride) {
  const auto map = [=](const auto& function) { MapRows(activation, from, to, rows, count, stride, function); };
  const float alpha = activation.alpha;
  using enum Activation::Kind;
  switch (activation.kind) {
    case kCeil:
      return map([](Vector x) { return hn::CopySign(hn::Ceil(x), x); });
    case kCos:
    case kSin:
      return map([is_cosine = activation.kind == kCos](Vector x) { return SineOrCosine(x, is_cosine); });
    case kElu:
      return map([=](Vector x) { return Elu(x, alpha); });
    case kExp:
      return map([](Vector x) { return FullExp(x); });
    case kFloor:
      return map([](Vector x) { return hn::CopySign(hn::Floor(x), x); });
    case kLog:
      return map([](Vector x) { return FullLog(x); });
    case kMish:
      return map([](Vector x) { return Mish(x); });
    case kReciprocal:
      return map([](Vector x) { return hn::Div(Splat(1), x); });
    case kRound:
      return map([](Vector x) { return hn::CopySign(hn::Round(x), x); });
    case kSign:
      return map([](Vector x) { return hn::IfThenElse(hn::Gt(hn::Abs(x), Splat(0)), hn::CopySign(Splat(1), x), x); });
    case kSoftplus:
      return map([](Vector x) { return Softplus(x); });
    case kSoftsign:
      return map([](Vector x) { return hn::Div(x, hn::Add(Splat(1), hn::Abs(x))); });
    case kThresholdedRelu:
      return map([=](Vector x) { return hn::IfThenZeroElse(hn::Le(x, Splat(alpha)), x); });
    default:
      HWY_UNREACHABLE;
  }
}

inline void ZipElementary(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows) {
  const auto zip = [&](const auto& function) HWY_FLATTEN { ZipRows(a, b, c, y, count, rows, function); };
  using enum Arithmetic;
  switch (arithmetic) {
    case kMax:
      return zip([](Vector p, Vector q) { return hn::IfThenElse(hn::Or(hn::Gt(p, q), hn::IsNaN(p)), p, q); });
    case kMin:
      return zip([](Vector p, Vector q) { return hn::IfThenElse(hn::Or(hn::Lt(p, q), hn::IsNaN(p)), p, q); });
    case kPow:
      return zip([](Vector base, Vector exponent) { return Power(base, exponent); });
    case kPRelu:
      return zip([](Vector x, Vector slope) { return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(x, slope), x); });
    case kSelect:
      return zip([](Vector flag, Vector p, Vector q) { return hn::IfThenElse(hn::Eq(flag, Splat(0)), q, p); });
    default:
      HWY_UNREACHABLE;
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
