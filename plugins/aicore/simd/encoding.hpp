// The operand types of a matrix product.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arithmetic.hpp"

namespace mortise::aicore {

// Compiled files hold these numbers.
enum class Encoding : uint32_t {
  kFloat32,
  kBFloat16,  // Summed in float32.
  kInt16,     // Summed in int32.
  kInt8,      // Likewise. Unsigned on the left, signed on the right.
  kInt7,      // The same bytes, where the right side is within kLargestInt7 of zero.
};

// Without VNNI, x86 adds two products of bytes in 16 bits, which holds them only up to this weight.
inline constexpr int kLargestInt7 = 64;

constexpr bool IsInteger(Encoding encoding) {
  return encoding != Encoding::kFloat32 && encoding != Encoding::kBFloat16;
}

// In bytes. A term is one factor of a product, on either side.
constexpr size_t TermSize(Encoding encoding) {
  if (encoding == Encoding::kFloat32) return 4;
  return encoding == Encoding::kInt8 || encoding == Encoding::kInt7 ? 1 : 2;
}

// Dot-product instructions add to each sum the products of one word: the neighbouring terms that fill 32 bits.
inline constexpr size_t kWordSize = 4;
constexpr size_t TermsPerWord(Encoding encoding) { return kWordSize / TermSize(encoding); }
constexpr size_t CountWords(Encoding encoding, size_t terms) { return DivideUp(terms * TermSize(encoding), kWordSize); }

}  // namespace mortise::aicore
