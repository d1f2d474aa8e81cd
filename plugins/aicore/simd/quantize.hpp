// Between float32 and 8-bit integers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/encoding.hpp"

namespace mortise::aicore {

// The least and the greatest of some numbers and zero. Both are NaN if any number is.
struct Extremes {
  float low = 0;
  float high = 0;
};
Extremes FindExtremes(const float* x, size_t count);

// A quantised byte stands for the number (byte - zero_point) * scale.
struct QuantizationParams {
  float scale;
  uint8_t zero_point;
  bool is_signed = false;  // Whether the bytes and the zero point are int8 rather than uint8.
};

// Rounds to nearest even, and saturates.
void Quantize(const float* x, QuantizationParams params, uint8_t* y, size_t count);
void Dequantize(const uint8_t* x, QuantizationParams params, float* y, size_t count);

// Makes a row of the left side of an integer product, and returns the sum of its terms. Those are unsigned, so 128 is
// added to signed bytes.
int32_t EncodeBytes(const uint8_t* bytes, bool is_signed, size_t count, Encoding encoding, void* terms);

}  // namespace mortise::aicore
