// The floats of eight bits and fewer.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "mortise/data_type.hpp"

namespace mortise {

// How a number becomes a minifloat.
struct Narrowing {
  enum class Direction { kUp, kDown, kNearest };

  bool saturate = true;                     // Otherwise what is too large becomes infinity or NaN.
  Direction power_of_two = Direction::kUp;  // For float8e8m0. The others round to nearest, ties to even.
};

namespace detail::minifloat {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// What a format keeps codes for, besides finite numbers.
enum class Specials {
  kNone,
  kNanAtTop,         // After the largest number.
  kNanAtMinusZero,   // So there is one zero.
  kInfinityThenNan,  // As in IEEE 754.
};

struct Format {
  int mantissa_bits;
  int bias;
  int sign_bit;
  int largest;  // The code of the largest finite number.
  Specials specials;
};

constexpr Format FormatOf(DataType type) {
  switch (type) {
    case DataType::kFloat8E4M3FN:
      return {3, 7, 0x80, 0x7e, Specials::kNanAtTop};
    case DataType::kFloat8E4M3FNUZ:
      return {3, 8, 0x80, 0x7f, Specials::kNanAtMinusZero};
    case DataType::kFloat8E5M2:
      return {2, 15, 0x80, 0x7b, Specials::kInfinityThenNan};
    case DataType::kFloat8E5M2FNUZ:
      return {2, 16, 0x80, 0x7f, Specials::kNanAtMinusZero};
    case DataType::kFloat6E2M3:
      return {3, 1, 0x20, 0x1f, Specials::kNone};
    case DataType::kFloat6E3M2:
      return {2, 3, 0x20, 0x1f, Specials::kNone};
    default:  // float4e2m1
      return {1, 1, 0x8, 0x7, Specials::kNone};
  }
}

inline double Decode(const Format& format, int code) {
  if (format.specials == Specials::kNanAtMinusZero && code == format.sign_bit) return kNan;
  const double sign = (code & format.sign_bit) != 0 ? -1 : 1;
  const int magnitude = code & (format.sign_bit - 1);
  if (magnitude > format.largest) {
    const bool is_infinite = format.specials == Specials::kInfinityThenNan && magnitude == format.largest + 1;
    return is_infinite ? sign * HUGE_VAL : kNan;
  }
  const int binade = std::max(magnitude >> format.mantissa_bits, 1);
  const int steps = magnitude - ((binade - 1) << format.mantissa_bits);
  return sign * std::ldexp(steps, binade - format.bias - format.mantissa_bits);
}

// Codes rise with the magnitude, so a mantissa that rounds up carries into the exponent by itself.
inline int RoundMagnitude(const Format& format, double magnitude) {
  if (std::isinf(magnitude)) return format.largest + 1;
  const int binade = magnitude == 0 ? 1 : std::max(std::ilogb(magnitude) + format.bias, 1);
  const double steps = std::nearbyint(std::ldexp(magnitude, format.bias + format.mantissa_bits - binade));
  return ((binade - 1) << format.mantissa_bits) + static_cast<int>(steps);
}

inline int Encode(const Format& format, double value, bool saturate) {
  const bool has_one_zero = format.specials == Specials::kNanAtMinusZero;
  const int sign = std::signbit(value) ? format.sign_bit : 0;
  if (std::isnan(value)) {
    return has_one_zero || format.specials == Specials::kNone ? format.sign_bit : sign | (format.sign_bit - 1);
  }
  const int magnitude = RoundMagnitude(format, std::abs(value));
  if (magnitude == 0 && has_one_zero) return 0;
  if (magnitude <= format.largest) return sign | magnitude;
  if (saturate || format.specials == Specials::kNone) return sign | format.largest;
  return has_one_zero ? format.sign_bit : sign | (format.largest + 1);
}

// float8e8m0 is a bare exponent: it has no sign, zero or infinity.
inline constexpr int kExponentBias = 127;
inline constexpr int kExponentNan = 255;

inline int EncodePowerOfTwo(double value, Narrowing narrowing) {
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return kExponentNan;
  if (magnitude < 0x1p-127) return narrowing.saturate ? 0 : kExponentNan;
  if (magnitude > 0x1p127) return narrowing.saturate ? kExponentNan - 1 : kExponentNan;
  const int exponent = std::ilogb(magnitude);
  const double mantissa = std::ldexp(magnitude, -exponent);
  const bool rounds_up = narrowing.power_of_two == Narrowing::Direction::kUp
                             ? mantissa > 1
                             : narrowing.power_of_two == Narrowing::Direction::kNearest && mantissa >= 1.5;
  return exponent + kExponentBias + (rounds_up ? 1 : 0);
}

}  // namespace detail::minifloat

constexpr bool IsMinifloat(DataType type) {
  return (type >= DataType::kFloat8E4M3FN && type <= DataType::kFloat8E5M2FNUZ) || type == DataType::kFloat4E2M1 ||
         type == DataType::kFloat8E8M0 || type == DataType::kFloat6E2M3 || type == DataType::kFloat6E3M2;
}

inline double DecodeMinifloat(DataType type, uint8_t code) {
  using namespace detail::minifloat;
  if (type != DataType::kFloat8E8M0) return Decode(FormatOf(type), code);
  return code == kExponentNan ? kNan : std::ldexp(1.0, code - kExponentBias);
}

inline uint8_t EncodeMinifloat(DataType type, double value, Narrowing narrowing = {}) {
  using namespace detail::minifloat;
  return static_cast<uint8_t>(type == DataType::kFloat8E8M0 ? EncodePowerOfTwo(value, narrowing)
                                                            : Encode(FormatOf(type), value, narrowing.saturate));
}

}  // namespace mortise
