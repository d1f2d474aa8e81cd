// Compiles the kernels of block weights for each instruction set, and calls the best that the CPU has.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/blocks.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.h"
#include "simd/dot-inl.h"
// These use the two above.
#include "simd/blocks_float-inl.h"
#include "simd/blocks_integer-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(BlocksToPanels);
HWY_EXPORT(GroupsTimesBlocks);
HWY_EXPORT(RoundToGroups);
HWY_EXPORT(RowTimesBlocks);

bool RoundActivations(const float* a, const BlockWeights& weights, ActivationGroup* groups) {
  return HWY_DYNAMIC_DISPATCH(RoundToGroups)(a, weights, groups);
}
void MultiplyRounded(const ActivationGroup* a, size_t rows, const BlockWeights& weights, const BlockResult& result) {
  HWY_DYNAMIC_DISPATCH(GroupsTimesBlocks)(a, rows, weights, result);
}
void MultiplyRow(const float* a, const BlockWeights& weights, const BlockResult& result) {
  HWY_DYNAMIC_DISPATCH(RowTimesBlocks)(a, weights, result);
}
void DequantizePanels(const BlockWeights& weights, float* packed) {
  HWY_DYNAMIC_DISPATCH(BlocksToPanels)(weights, packed);
}

}  // namespace mortise::aicore
#endif
