// The one step of every product: multiplying the terms of two words and adding them to a sum. A translation unit
// includes this once for each instruction set.
#include "simd/common-inl.h"
#include "simd/encoding.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Adds the products of the terms in each word.
template <Encoding kEncoding>
HWY_INLINE Vector AddProducts(Vector a, Vector b, Vector sum) {
  if constexpr (kEncoding == Encoding::kFloat32) return hn::MulAdd(a, b, sum);
  [[maybe_unused]] const hn::Repartition<int16_t, Floats> halves;
  [[maybe_unused]] const auto add_pairs = [&](auto x, auto y) {
    const auto products = hn::WidenMulPairwiseAdd(kIntegers, x, y);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // In place and in order. Left to itself, the compiler multiplies far ahead, and spills sums to make room.
    asm volatile("vpaddd %1, %0, %0" : "+v"(sum.raw) : "v"(products.raw));
    return sum;
#else
    return hn::BitCast(kFloats, hn::Add(hn::BitCast(kIntegers, sum), products));
#endif
  };
  if constexpr (kEncoding == Encoding::kInt16) return add_pairs(hn::BitCast(halves, a), hn::BitCast(halves, b));
  if constexpr (kEncoding == Encoding::kInt7) {
    const auto left = hn::BitCast(hn::Repartition<uint8_t, Floats>(), a);
    const auto right = hn::BitCast(hn::Repartition<int8_t, Floats>(), b);
    return add_pairs(hn::SatWidenMulPairwiseAdd(halves, left, right), hn::Set(halves, 1));
  }
#if MORTISE_AVX512
  if constexpr (kEncoding == Encoding::kBFloat16) asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  if constexpr (kEncoding == Encoding::kInt8) asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#endif
  return sum;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
