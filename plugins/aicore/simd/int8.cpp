// Compiles the kernels of quantised operators for each instruction set, and holds their microkernel table.
#include <algorithm>
#include <iterator>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/int8.cpp"
#include <hwy/foreach_target.h>

#include "simd/dot-inl.h"
#include "simd/requantize-inl.h"
// These use the two above.
#include "simd/bytes-inl.h"
#include "simd/int8_dense-inl.h"
#include "simd/int8_depthwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

template <Encoding kEncoding, size_t kRows>
constexpr Int8Kernel VectorKernel(Extension extension, int32_t lowest_weight, int32_t highest_weight) {
  using Term = std::conditional_t<kEncoding == Encoding::kInt16, int16_t, int8_t>;
  return {.encoding = kEncoding,
          .extension = extension,
          .lowest_weight = lowest_weight,
          .highest_weight = highest_weight,
          .tile_rows = kRows,
          .panel_width = kPanelWidth,
          .lanes = kLanes,
          .step_terms = TermsPerWord(kEncoding),
          .pack = PackFilter<Term>,
          .stage = StageTerms<Term>,
          .run = RunInt8Strip<kEncoding, kRows>,
          .interleave = InterleaveRows<Term>,
          .run_depthwise = RunInt8Depthwise<kEncoding>};
}

inline std::span<const Int8Kernel> Int8KernelTable() {
  static constexpr std::array kTable{
#if MORTISE_AVX512
      VectorKernel<Encoding::kInt8, 6>(Extension::kVnni, INT8_MIN, INT8_MAX),
#endif
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
      // Its three instructions need two more registers than a tile of six rows leaves.
      VectorKernel<Encoding::kInt7, 5>(Extension::kNone, -kLargestInt7, kLargestInt7),
#endif
      VectorKernel<Encoding::kInt16, 6>(Extension::kNone, -UINT8_MAX, UINT8_MAX),
  };
  return kTable;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(CombineByteRows);
HWY_EXPORT(DequantizeEach);
HWY_EXPORT(Int8KernelTable);
HWY_EXPORT(LookUpByteRow);
HWY_EXPORT(PoolByteLine);
HWY_EXPORT(QuantizeEach);
HWY_EXPORT(SumByteWindows);

std::span<const Int8Kernel> Int8Kernels() {
  static const std::vector<Int8Kernel> runnable = [] {
    std::vector<Int8Kernel> rows;
    std::ranges::copy_if(HWY_DYNAMIC_DISPATCH(Int8KernelTable)(), std::back_inserter(rows),
                         [](const Int8Kernel& row) { return HasExtension(row.extension); });
    return rows;
  }();
  return runnable;
}

void SumWindows(const Int8Strip& strip, size_t run_terms, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumByteWindows)(strip, run_terms, sums);
}

void CombineBytes(const ByteArithmetic& arithmetic, ByteRow a, ByteRow b, uint8_t* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(CombineByteRows)(arithmetic, a, b, y, count);
}
void LookUpBytes(const ByteTable& table, const uint8_t* x, uint8_t* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(LookUpByteRow)(table, x, y, count);
}
void PoolBytes(const Window& window, const BytePool& pool, size_t line, const uint8_t* x, uint8_t* y) {
  HWY_DYNAMIC_DISPATCH(PoolByteLine)(window, pool, line, x, y);
}
void Quantize(const float* x, const RowQuantization& params, uint8_t* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(QuantizeEach)(x, params, y, count);
}
void Dequantize(const uint8_t* x, const RowQuantization& params, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(DequantizeEach)(x, params, y, count);
}

}  // namespace mortise::aicore
#endif
