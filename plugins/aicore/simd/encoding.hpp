// How the operands of a matrix product are stored.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arithmetic.hpp"

namespace mortise::aicore {

// Operands are made of 32-bit words, held as floats. A word has one or more neighbouring terms of a sum, all of which
// one instruction multiplies and adds, so one kernel serves every encoding. Terms past the last are zero.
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

constexpr size_t TermsPerWord(Encoding encoding) {
  if (encoding == Encoding::kFloat32) return 1;
  return encoding == Encoding::kInt8 || encoding == Encoding::kInt7 ? 4 : 2;
}

constexpr size_t CountWords(Encoding encoding, size_t terms) { return DivideUp(terms, TermsPerWord(encoding)); }

// Whether to pack new weights in this encoding: the microkernel table has a row for it that this processor can run, and
// on which it is no slower than float32.
bool IsAvailable(Encoding encoding);

}  // namespace mortise::aicore
