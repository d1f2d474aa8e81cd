// Compiles the vector kernels of attention for each instruction set, and calls the best that the CPU has.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/attention.cpp"
#include <hwy/foreach_target.h>

#include "simd/attention-inl.h"
#include "simd/few_rows-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(FewRowsTimesMatrix);
HWY_EXPORT(RotateRows);
HWY_EXPORT(ScoresToWeights);

void MultiplyFewRows(const FewRowsArgs& args) { HWY_DYNAMIC_DISPATCH(FewRowsTimesMatrix)(args); }

void WeighScores(const ScoreTile& tile) { HWY_DYNAMIC_DISPATCH(ScoresToWeights)(tile); }

void RotateHeads(const Rotation& rotation, const StridedMatrix& x, float* y, size_t y_stride) {
  HWY_DYNAMIC_DISPATCH(RotateRows)(rotation, x, y, y_stride);
}

}  // namespace mortise::aicore
#endif
