// Compiles the elementary functions, the folds and LRN for each instruction set, and calls the best that the CPU has.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/elementary.cpp"
#include <hwy/foreach_target.h>

#include "simd/elementary-inl.h"
#include "simd/fold-inl.h"
#include "simd/response_norm-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(ColumnFold);
HWY_EXPORT(DivideByNeighbours);
HWY_EXPORT(MapElementary);
HWY_EXPORT(RowFold);
HWY_EXPORT(ZipElementary);

void ActivateElementary(const Activation& activation, const float* from, float* to, size_t rows, size_t count,
                        size_t stride) {
  HWY_DYNAMIC_DISPATCH(MapElementary)(activation, from, to, rows, count, stride);
}

void CombineElementary(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows) {
  HWY_DYNAMIC_DISPATCH(ZipElementary)(arithmetic, a, b, c, y, count, rows);
}

void FoldRow(Fold fold, const float* x, size_t count, Tally& tally) {
  HWY_DYNAMIC_DISPATCH(RowFold)(fold, x, count, tally);
}

void FoldColumns(Fold fold, const float* x, size_t rows, size_t columns, size_t row_stride, ColumnTallies& tallies) {
  HWY_DYNAMIC_DISPATCH(ColumnFold)(fold, x, rows, columns, row_stride, tallies);
}

void NormalizeResponses(const ResponseNorm& norm, const float* x, Neighbours neighbours, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(DivideByNeighbours)(norm, x, neighbours, y, count);
}

}  // namespace mortise::aicore
#endif
