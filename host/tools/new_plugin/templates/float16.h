/* The 16-bit floats, which C lacks, as storage: compute in float. Narrowing rounds to nearest, ties to even. */
#ifndef FLOAT16_H
#define FLOAT16_H

#include <stdint.h>

/* Structs, so that arithmetic on the bits does not compile. */
typedef struct Float16 {
  uint16_t bits;
} Float16;

typedef struct BFloat16 {
  uint16_t bits;
} BFloat16;

typedef union FloatBits {
  float value;
  uint32_t bits;
} FloatBits;

static inline uint32_t RoundAwayLowBits(uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

static inline float FromFloat16(Float16 number) {
  /* Moved into a float's fields, the number is too small by the difference of the exponents' biases. */
  FloatBits result = {.bits = (number.bits & 0x7fffU) << 13};
  result.value *= 0x1p112F;
  if (result.value >= 0x1p16F) result.bits |= 0x7f800000U; /* Infinity or NaN. */
  result.bits |= (number.bits & 0x8000U) << 16;
  return result.value;
}

static inline Float16 ToFloat16(float number) {
  const uint32_t word = (FloatBits){number}.bits;
  const FloatBits magnitude = {.bits = word & 0x7fffffffU};
  uint32_t bits = 0x7e00; /* NaN, which fails every test below. */
  if (magnitude.value >= 0x1p16F) {
    bits = 0x7c00;
  } else if (magnitude.value >= 0x1p-14F) {
    bits = RoundAwayLowBits(magnitude.bits - (112U << 23), 13);
  } else if (magnitude.value >= 0.0F) {
    /* Floats near 0.5 are spaced like float16's subnormals, so the addition does the rounding. */
    bits = (FloatBits){magnitude.value + 0.5F}.bits - (FloatBits){0.5F}.bits;
  }
  return (Float16){(uint16_t)(bits | ((word >> 16) & 0x8000U))};
}

static inline float FromBFloat16(BFloat16 number) { return (FloatBits){.bits = (uint32_t)number.bits << 16}.value; }

static inline BFloat16 ToBFloat16(float number) {
  const uint32_t word = (FloatBits){number}.bits;
  const int is_nan = (word & 0x7fffffffU) > 0x7f800000U;
  return (BFloat16){(uint16_t)(is_nan ? (word >> 16) | 0x40U : RoundAwayLowBits(word, 16))};
}

#endif
