// Kernels that treat each quantised byte, or each channel of a window, on its own. Those with arithmetic round as
// DequantizeLinear, the float32 operator and QuantizeLinear do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "simd/quantize.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

// Kernels work on unsigned bytes. Flipping the top bit of a signed one adds 128 to it.
constexpr uint8_t SignFlip(bool is_signed) { return is_signed ? 0x80 : 0; }

// How results become bytes.
struct ByteOutput {
  QuantizationParams params{1, 0};
  // The bounds of a Clip of the bytes, after their SignFlip.
  uint8_t low = 0;
  uint8_t high = UINT8_MAX;
};

struct ByteArithmetic {
  bool multiplies = false;  // Otherwise it adds.
  QuantizationParams a{1, 0};
  QuantizationParams b{1, 0};
  ByteOutput y;
};

struct ByteRow {
  const uint8_t* data;
  bool repeats = false;  // Whether its first byte stands for all.
};

// `y` may be either operand.
void CombineBytes(const ByteArithmetic& arithmetic, ByteRow a, ByteRow b, uint8_t* y, size_t count);

using ByteTable = std::array<uint8_t, 256>;
void LookUpBytes(const ByteTable& table, const uint8_t* x, uint8_t* y, size_t count);

struct BytePool {
  Slide::Kind kind;  // Any but kWeightedSum.
  size_t channels;
  QuantizationParams x;  // kMax needs only to know whether it is signed.
  ByteOutput y;
};

// `x` is the whole channels-last input, and `y` is one line of the output.
void PoolBytes(const Window& window, const BytePool& pool, size_t line, const uint8_t* x, uint8_t* y);

// A scale and a zero point for each element of a row.
struct RowQuantization {
  const float* scales;
  const uint8_t* zero_points;  // Null if all are 0.
  bool is_signed;
};

void Quantize(const float* x, const RowQuantization& params, uint8_t* y, size_t count);
void Dequantize(const uint8_t* x, const RowQuantization& params, float* y, size_t count);

}  // namespace mortise::aicore
