// The kernels of narrow.hpp. dispatch.cpp includes this once for each instruction set.
#include <algorithm>
#include <bit>

#include "mortise/float16.hpp"
#include "simd/common-inl.h"
#include "simd/narrow.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

template <class Narrow>
void WidenAs(const uint16_t* x, float* y, size_t count) {
  const hn::Rebind<uint16_t, Floats> bits;
  ForEachVector(count, [=](size_t i, size_t lanes) {
    const auto stored = lanes == kLanes ? hn::LoadU(bits, x + i) : hn::LoadN(bits, x + i, lanes);
    Write(hn::PromoteTo(kFloats, hn::BitCast(hn::Rebind<Narrow, Floats>(), stored)), y + i, lanes);
  });
}

template <class Narrow>
void NarrowAs(const float* x, uint16_t* y, size_t count) {
  const hn::Rebind<uint16_t, Floats> bits;
  ForEachVector(count, [=](size_t i, size_t lanes) {
    const auto rounded = hn::BitCast(bits, hn::DemoteTo(hn::Rebind<Narrow, Floats>(), Read(x + i, lanes)));
    lanes == kLanes ? hn::StoreU(rounded, bits, y + i) : hn::StoreN(rounded, bits, y + i, lanes);
  });
}

inline void WidenRow(NarrowType type, const uint16_t* x, float* y, size_t count) {
#if HWY_TARGET == HWY_SSE2 || HWY_TARGET == HWY_EMU128
  // These have no instruction for float16, and Highway's substitute makes finite numbers of infinity and NaN.
  if (type == NarrowType::kFloat16) {
    std::transform(x, x + count, y, [](uint16_t bits) -> float { return std::bit_cast<Float16>(bits); });
    return;
  }
#endif
  (type == NarrowType::kFloat16 ? WidenAs<hwy::float16_t> : WidenAs<hwy::bfloat16_t>)(x, y, count);
}

inline void NarrowRow(NarrowType type, const float* x, uint16_t* y, size_t count) {
  (type == NarrowType::kFloat16 ? NarrowAs<hwy::float16_t> : NarrowAs<hwy::bfloat16_t>)(x, y, count);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
