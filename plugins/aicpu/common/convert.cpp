// Each block of elements goes through the 64-bit type that holds it exactly, so there is no loop per pair of types.
#include "common/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "common/types.hpp"
#include "mortise/float16.hpp"
#include "mortise/status.hpp"

namespace mortise::aicpu {
namespace {

constexpr int64_t kBlock = 256;

// Calls body<Stored>() if a C++ type stores the elements of `type`.
template <class Body>
bool DispatchStored(DataType type, const Body& body) {
  const auto as = [&]<class Stored>(DataType candidate, Stored /*tag*/) {
    if (type == candidate) body.template operator()<Stored>();
    return type == candidate;
  };
  using enum DataType;
  return as(kFloat32, float{}) || as(kFloat64, double{}) || as(kInt64, int64_t{}) || as(kInt32, int32_t{}) ||
         as(kInt16, int16_t{}) || as(kInt8, int8_t{}) || as(kUint64, uint64_t{}) || as(kUint32, uint32_t{}) ||
         as(kUint16, uint16_t{}) || as(kUint8, uint8_t{}) || as(kBool, Bool{}) || as(kFloat16, Float16{}) ||
         as(kBFloat16, BFloat16{});
}

// An inexact result gets an odd mantissa, so that rounding it again to 16 bits is like rounding `value` once.
float RoundToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const uint32_t truncated = std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
  return std::bit_cast<float>(truncated | 1U);
}

// C++ leaves the conversion undefined outside the integer's range.
template <class Integer>
Integer Truncate(double value) {
  if (value >= -0x1p63 && value < 0x1p63) return static_cast<Integer>(static_cast<int64_t>(value));
  if (std::isnan(value)) return 0;
  if (std::is_same_v<Integer, uint64_t> && value > 0 && value < 0x1p64) return static_cast<Integer>(value);
  return value < 0 ? std::numeric_limits<Integer>::min() : std::numeric_limits<Integer>::max();
}

template <class To, class From>
To ConvertOne(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return value ? 1 : 0;
  } else if constexpr (std::is_same_v<To, Bool>) {
    return value != 0;
  } else if constexpr (std::is_class_v<To>) {
    return To(RoundToOdd(static_cast<double>(value)));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return Truncate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Wide>
void Widen(DataType type, const void* source, Wide* wide, int64_t count) {
  const bool done = DispatchStored(type, [&]<class Stored> {
    std::transform(static_cast<const Stored*>(source), static_cast<const Stored*>(source) + count, wide,
                   [](Stored value) { return ConvertOne<Wide>(value); });
  });
  if (done) return;
  std::array<uint8_t, kBlock> codes;
  UnpackBits(source, BitsOf(type), count, codes.data());
  const int sign_bit = IsSignedInteger(type) ? 1 << (BitsOf(type) - 1) : 0;
  for (int64_t i = 0; i < count; ++i) {
    wide[i] = static_cast<Wide>(IsInteger(type) ? (codes[i] ^ sign_bit) - sign_bit : DecodeMinifloat(type, codes[i]));
  }
}

// For the types that C++ lacks. The standard leaves open what a float beyond the range of a 4- or 2-bit integer
// becomes. Its evaluator and its cases make it 0.
template <class Wide>
uint8_t Encode(Wide value, DataType type, Narrowing narrowing) {
  if (!IsInteger(type)) return EncodeMinifloat(type, static_cast<double>(value), narrowing);
  if constexpr (std::is_floating_point_v<Wide>) {
    if (Saturate(std::trunc(value), type) != std::trunc(value)) return 0;
  }
  return ConvertOne<uint8_t>(value);
}

template <class Wide>
void Narrow(const Wide* wide, DataType type, void* target, int64_t count, Narrowing narrowing) {
  const bool done = DispatchStored(type, [&]<class Stored> {
    std::transform(wide, wide + count, static_cast<Stored*>(target),
                   [](Wide value) { return ConvertOne<Stored>(value); });
  });
  if (done) return;
  std::array<uint8_t, kBlock> codes;
  for (int64_t i = 0; i < count; ++i) codes[i] = Encode(wide[i], type, narrowing);
  PackBits(codes.data(), BitsOf(type), count, target);
}

}  // namespace

bool IsReal(DataType type) { return BitsOf(type) > 0 && type != DataType::kComplex64 && type != DataType::kComplex128; }

void ExpectReal(DataType type) {
  if (!IsReal(type)) Fail("arithmetic on ", type, " is not implemented");
}

void Convert(DataType from, const void* source, DataType to, void* target, int64_t count, Narrowing narrowing) {
  if (from == to && count > 0) {
    std::memcpy(target, source, DenseByteSize(from, count));
    return;
  }
  ExpectReal(from);
  ExpectReal(to);
  const auto through = [&]<class Wide> {
    std::array<Wide, kBlock> wide;
    for (int64_t done = 0; done < count; done += kBlock) {
      const int64_t size = std::min(kBlock, count - done);
      Widen(from, static_cast<const char*>(source) + DenseByteSize(from, done), wide.data(), size);
      Narrow(wide.data(), to, static_cast<char*>(target) + DenseByteSize(to, done), size, narrowing);
    }
  };
  if (IsInteger(from)) return DispatchInteger(from, through);
  through.operator()<double>();
}

void UnpackBits(const void* packed, size_t bits, int64_t count, uint8_t* codes) {
  const auto* bytes = static_cast<const uint8_t*>(packed);
  for (int64_t i = 0; i < count; ++i) {
    const size_t byte = i * bits / 8;
    const size_t shift = i * bits % 8;
    const unsigned next = shift + bits > 8 ? bytes[byte + 1] : 0;  // An element of six bits may straddle two bytes.
    codes[i] = ((bytes[byte] | next << 8) >> shift) & ((1U << bits) - 1);
  }
}

void PackBits(const uint8_t* codes, size_t bits, int64_t count, void* packed) {
  auto* bytes = static_cast<uint8_t*>(packed);
  std::fill_n(bytes, (count * bits + 7) / 8, 0);
  for (int64_t i = 0; i < count; ++i) {
    const size_t byte = i * bits / 8;
    const size_t shift = i * bits % 8;
    const unsigned shifted = (codes[i] & ((1U << bits) - 1)) << shift;
    bytes[byte] |= shifted & 0xff;
    if (shift + bits > 8) bytes[byte + 1] |= shifted >> 8;
  }
}

}  // namespace mortise::aicpu
