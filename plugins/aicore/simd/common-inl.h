// What the vector kernels share. Highway includes this once for each instruction set, hence the toggling guard.
#if defined(MORTISE_AICORE_COMMON_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MORTISE_AICORE_COMMON_INL_H
#undef MORTISE_AICORE_COMMON_INL_H
#else
#define MORTISE_AICORE_COMMON_INL_H
#endif

#include <hwy/highway.h>

#include "simd/isa.hpp"

// For loops over arrays of vectors, which stay in registers only if every index is a constant.
#define MORTISE_UNROLLED _Pragma("GCC unroll 16")

// AVX-512's bfloat16 and VNNI instructions are written as assembly, and used where HasExtension says so. If they were
// Highway targets, each combination of the two would compile every kernel again.
#undef MORTISE_AVX512
#define MORTISE_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr size_t kLanes = hn::MaxLanes(kFloats);
using Integers = hn::RebindToSigned<Floats>;
inline constexpr Integers kIntegers;

// In a matrix product, a tile's sums, one row of the panel and one element of the left side fill the registers.
inline constexpr size_t kPanelVectors = MORTISE_AVX512 || HWY_ARCH_ARM_A64 ? 4 : 2;
inline constexpr size_t kPanelWidth = kPanelVectors * kLanes;

inline int64_t ThisTarget() { return HWY_TARGET; }

HWY_INLINE Vector Splat(float x) { return hn::Set(kFloats, x); }

// These touch the first `count` lanes at most. The others load as zero.
HWY_INLINE Vector Read(const float* from, size_t count = kLanes) {
  return HWY_LIKELY(count >= kLanes) ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, count);
}
HWY_INLINE void Write(Vector x, float* to, size_t count = kLanes) {
  if (HWY_LIKELY(count >= kLanes)) {
    hn::StoreU(x, kFloats, to);
  } else {
    hn::StoreN(x, kFloats, to, count);
  }
}

// Read and Write for the end of a row that the next task may read at once. A load after a masked store waits for the
// cache, which takes as long as a whole small task, so an end that is a narrower vector is moved as one.
template <size_t kNarrow = kLanes / 2>
HWY_INLINE Vector ReadEnd(const float* from, size_t count) {
  if constexpr (kNarrow >= 4) {
    const hn::FixedTag<float, kNarrow> narrow;
    if (count == kNarrow) return hn::ZeroExtendResizeBitCast(kFloats, narrow, hn::LoadU(narrow, from));
    return ReadEnd<kNarrow / 2>(from, count);
  }
  return Read(from, count);
}
template <size_t kNarrow = kLanes / 2>
HWY_INLINE void WriteEnd(Vector x, float* to, size_t count) {
  if constexpr (kNarrow >= 4) {
    const hn::FixedTag<float, kNarrow> narrow;
    return count == kNarrow ? hn::StoreU(hn::ResizeBitCast(narrow, x), narrow, to)
                            : WriteEnd<kNarrow / 2>(x, to, count);
  }
  Write(x, to, count);
}

// Calls body(offset, lanes) for each vector of `count` elements. `lanes` is a constant in all calls but the last.
template <class Body>
HWY_INLINE void ForEachVector(size_t count, const Body& body) {
  size_t offset = 0;
  for (; offset + kLanes <= count; offset += kLanes) body(offset, kLanes);
  if (offset < count) body(offset, count - offset);
}

// A NaN in `x` passes through. x86 returns the second operand when either is NaN; other CPUs return the number.
HWY_INLINE Vector Clamp(Vector x, Vector low, Vector high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  return hn::Min(high, hn::Max(low, x));
#else
  x = hn::IfThenElse(hn::Lt(x, low), low, x);
  return hn::IfThenElse(hn::Gt(x, high), high, x);
#endif
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
