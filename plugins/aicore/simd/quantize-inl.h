// The kernels of quantize.hpp. dispatch.cpp includes this once for each instruction set.
#include <algorithm>
#include <limits>

#include "simd/common-inl.h"
#include "simd/quantize.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

inline Extremes RowExtremes(const float* x, size_t count) {
  Vector low = Splat(0);
  Vector high = Splat(0);
  auto is_nan = hn::MaskFalse(kFloats);
  size_t at = 0;
  const auto include = [&](Vector a, Vector b) {
    low = hn::Min(low, hn::Min(a, b));
    high = hn::Max(high, hn::Max(a, b));
    is_nan = hn::Or(is_nan, hn::IsEitherNaN(a, b));
  };
  for (; at + 2 * kLanes <= count; at += 2 * kLanes) include(Read(x + at), Read(x + at + kLanes));
  for (; at < count; at += kLanes) include(Read(x + at, count - at), Splat(0));
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  if (!hn::AllFalse(kFloats, is_nan)) return {kNan, kNan};
  return {hn::ReduceMin(kFloats, low), hn::ReduceMax(kFloats, high)};
}

// Flipping the top bit of a signed byte adds 128 to it, and of the zero point too, so both count as unsigned.
inline void QuantizeRow(const float* x, QuantizationParams params, uint8_t* y, size_t count) {
  const hn::Rebind<uint8_t, Floats> bytes;
  const uint8_t flip = params.is_signed ? 0x80 : 0;
  const auto zero = hn::Set(kIntegers, params.zero_point ^ flip);
  ForEachVector(count, [=](size_t i, size_t lanes) {
    const Vector steps = hn::Div(Read(x + i, lanes), Splat(params.scale));
    const Vector bounded = hn::IfThenZeroElse(hn::IsNaN(steps), Clamp(steps, Splat(-256), Splat(256)));
    const auto level = hn::DemoteTo(bytes, hn::Add(hn::ConvertInRangeTo(kIntegers, hn::Round(bounded)), zero));
    const auto result = hn::Xor(level, hn::Set(bytes, flip));
    lanes == kLanes ? hn::StoreU(result, bytes, y + i) : hn::StoreN(result, bytes, y + i, lanes);
  });
}

inline void DequantizeRow(const uint8_t* x, QuantizationParams params, float* y, size_t count) {
  const hn::Rebind<uint8_t, Floats> bytes;
  const uint8_t flip = params.is_signed ? 0x80 : 0;
  const auto zero = hn::Set(kIntegers, params.zero_point ^ flip);
  ForEachVector(count, [=](size_t i, size_t lanes) {
    const auto stored = lanes == kLanes ? hn::LoadU(bytes, x + i) : hn::LoadN(bytes, x + i, lanes);
    const auto steps = hn::Sub(hn::PromoteTo(kIntegers, hn::Xor(stored, hn::Set(bytes, flip))), zero);
    Write(hn::Mul(hn::ConvertTo(kFloats, steps), Splat(params.scale)), y + i, lanes);
  });
}

inline int32_t BytesToWords(const uint8_t* from, bool is_signed, size_t count, Encoding encoding, void* to) {
  auto* const words = static_cast<float*>(to);
  const hn::Repartition<uint8_t, Floats> bytes;
  const hn::Repartition<uint16_t, Floats> halves;
  const hn::Repartition<uint64_t, Floats> totals;
  const size_t size = CountWords(encoding, count);
  auto sum = hn::Zero(totals);
  for (size_t at = 0; at < count; at += 4 * kLanes) {
    const auto flip = hn::Set(bytes, is_signed ? 0x80 : 0);
    const auto terms = at + 4 * kLanes <= count ? hn::Xor(hn::LoadU(bytes, from + at), flip)
                                                : hn::Xor(hn::LoadNOr(flip, bytes, from + at, count - at), flip);
    sum = hn::Add(sum, hn::SumsOf8(terms));
    const auto write = [&](auto vector, size_t word) {
      if (word < size) Write(hn::BitCast(kFloats, vector), words + word, size - word);
    };
    if (TermsPerWord(encoding) == 4) {
      write(terms, at / 4);
    } else {
      write(hn::PromoteLowerTo(halves, terms), at / 2);
      write(hn::PromoteUpperTo(halves, terms), at / 2 + kLanes);
    }
  }
  return static_cast<int32_t>(hn::ReduceSum(totals, sum));
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
