// Compiles the kernels of movement.hpp for each instruction set, and calls the best that the CPU has.
#include "simd/movement.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/movement.cpp"
#include <hwy/foreach_target.h>

#include "simd/block-inl.h"
#include "simd/resample-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(CopyAnyBlock);
HWY_EXPORT(FilterLine);
HWY_EXPORT(WeighLines);

void CopyBlock(const BlockCopy& block, const std::byte* from, std::byte* to) {
  HWY_DYNAMIC_DISPATCH(CopyAnyBlock)(block, from, to);
}

void BlendLines(const float* const* lines, const float* weights, size_t taps, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(WeighLines)(lines, weights, taps, y, count);
}

void ResampleLine(const LineFilter& filter, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(FilterLine)(filter, x, y);
}

}  // namespace mortise::aicore
#endif
