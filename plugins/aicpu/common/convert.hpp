// Conversion between any two real number types, by the rules of Cast.
#pragma once

#include <cstdint>

#include "mortise/minifloat.hpp"

namespace mortise::aicpu {

// A real type is any but strings and complex numbers.
bool IsReal(DataType type);
void ExpectReal(DataType type);

// Rounds once. Integers wrap; floats lose their fraction on the way to an integer, and NaN becomes 0.
void Convert(DataType from, const void* source, DataType to, void* target, int64_t count, Narrowing narrowing = {});

// These convert between packed elements that are narrower than a byte and an array with one byte for each.
void UnpackBits(const void* packed, size_t bits, int64_t count, uint8_t* codes);
void PackBits(const uint8_t* codes, size_t bits, int64_t count, void* packed);

}  // namespace mortise::aicpu
