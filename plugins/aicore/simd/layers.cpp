// Compiles the vector kernels of recurrent layers and of the less common convolutions for each instruction set, and
// calls the best that the CPU has.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/layers.cpp"
#include <hwy/foreach_target.h>

#include "simd/col2im-inl.h"
#include "simd/gates-inl.h"
#include "simd/narrow_groups-inl.h"
#include "simd/winograd_1d-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(AddScaledRows);
HWY_EXPORT(GruGates);
HWY_EXPORT(GruResetGate);
HWY_EXPORT(LstmGates);
HWY_EXPORT(NarrowGroupsLine);
HWY_EXPORT(StrandInputs);
HWY_EXPORT(StrandOutputs);
HWY_EXPORT(StrandPeaks);
HWY_EXPORT(StrandWeights);

void AccumulateRows(const StridedMatrix& from, const float* factors, float* to, size_t to_stride) {
  HWY_DYNAMIC_DISPATCH(AddScaledRows)(from, factors, to, to_stride);
}

void ConvolveNarrowGroups(const Window& window, const NarrowGroups& conv, size_t line, Range pixels, float* y) {
  HWY_DYNAMIC_DISPATCH(NarrowGroupsLine)(window, conv, line, pixels, y);
}

void FindPeaks(const float* const* pixels, size_t count, const float* gains, size_t channels, float* peaks) {
  HWY_DYNAMIC_DISPATCH(StrandPeaks)(pixels, count, gains, channels, peaks);
}
void TransformStrandInputs(size_t points, const float* const* pixels, size_t channels, float* to, size_t point_stride) {
  HWY_DYNAMIC_DISPATCH(StrandInputs)(points, pixels, channels, to, point_stride);
}
void TransformStrandFilters(size_t points, const float* const* taps, size_t count, float* to, size_t point_stride) {
  HWY_DYNAMIC_DISPATCH(StrandWeights)(points, taps, count, to, point_stride);
}
bool TransformStrandProducts(size_t points, const float* products, size_t point_stride, const StrandTile& tile) {
  return HWY_DYNAMIC_DISPATCH(StrandOutputs)(points, products, point_stride, tile);
}

void AdvanceLstm(const float* gates, float* cell, float* hidden, size_t units) {
  HWY_DYNAMIC_DISPATCH(LstmGates)(gates, cell, hidden, units);
}
void ResetGru(const float* gates, const float* hidden, float* reset, size_t units) {
  HWY_DYNAMIC_DISPATCH(GruResetGate)(gates, hidden, reset, units);
}
void AdvanceGru(const float* gates, const float* recurrence, float* hidden, size_t units) {
  HWY_DYNAMIC_DISPATCH(GruGates)(gates, recurrence, hidden, units);
}

}  // namespace mortise::aicore
#endif
