// Compiles the vector kernels for each instruction set, and calls the best that the CPU has. They share one translation
// unit because most of the time to compile any of them goes to Highway's headers.
#include <hwy/targets.h>

#include "simd/amx/unit.hpp"
#include "simd/gemm.hpp"
#include "simd/isa.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/dispatch.cpp"
#include <hwy/foreach_target.h>

#include "simd/activation-inl.h"
#include "simd/copy-inl.h"
#include "simd/depthwise-inl.h"
#include "simd/narrow-inl.h"
#include "simd/requantize-inl.h"
#include "simd/rows-inl.h"
#include "simd/winograd-inl.h"
// These call the kernels above.
#include "simd/bytes-inl.h"
#include "simd/quantize-inl.h"
#include "simd/window-inl.h"

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(ActivateRows);
HWY_EXPORT(BytesToWords);
HWY_EXPORT(ColumnMeans);
HWY_EXPORT(ColumnSoftmax);
HWY_EXPORT(CombineByteRows);
HWY_EXPORT(CombineRows);
HWY_EXPORT(CopyStrided);
HWY_EXPORT(DequantizeEach);
HWY_EXPORT(DequantizeRow);
HWY_EXPORT(FiltersToPoints);
HWY_EXPORT(LookUpByteRow);
HWY_EXPORT(NarrowRow);
HWY_EXPORT(PatchToPoints);
HWY_EXPORT(PointsToTile);
HWY_EXPORT(PoolByteLine);
HWY_EXPORT(QuantizeEach);
HWY_EXPORT(QuantizeRow);
HWY_EXPORT(RowExtremes);
HWY_EXPORT(RowLayerNorm);
HWY_EXPORT(RowMean);
HWY_EXPORT(RowRmsNorm);
HWY_EXPORT(RowSoftmax);
HWY_EXPORT(SlideAlong);
HWY_EXPORT(ThisTarget);
HWY_EXPORT(WeightedPeak);
HWY_EXPORT(WidenRow);

namespace {

bool may_use_extensions = true;

}  // namespace

bool LimitInstructionSet(std::string_view name) {
  if (name != "avx512" && name != "avx2" && name != "sse2") return false;
  may_use_extensions = false;
  // Better targets have lower bits.
  if (name != "avx512") hwy::DisableTargets((name == "avx2" ? HWY_AVX2 : HWY_SSE2) - 1);
  return true;
}

bool HasExtension(Extension extension) {
  if (extension == Extension::kNone) return true;
  if (extension == Extension::kAmx) return TilesInUse() != nullptr;
#if HWY_ARCH_X86
  if (may_use_extensions && HWY_DYNAMIC_DISPATCH(ThisTarget)() <= HWY_AVX3) {
    return extension == Extension::kVnni ? __builtin_cpu_supports("avx512vnni") : __builtin_cpu_supports("avx512bf16");
  }
#endif
  return false;
}

bool IsMadeBy(Vendor vendor) {
#if HWY_ARCH_X86
  if (vendor == Vendor::kAmd) return __builtin_cpu_is("amd");
#endif
  return vendor == Vendor::kAny;
}

std::string DescribeInstructionSet() {
  return std::string(hwy::TargetName(HWY_DYNAMIC_DISPATCH(ThisTarget)())) +
         (HasExtension(Extension::kVnni) ? " with VNNI" : "") +
         (HasExtension(Extension::kBFloat16) ? " with bfloat16" : "") +
         (HasExtension(Extension::kAmx) ? std::string(" with ") + TilesInUse()->name : "");
}

void Activate(const Activation& activation, const float* x, float* y, size_t count) {
  if (x != y || !activation.is_identity()) HWY_DYNAMIC_DISPATCH(ActivateRows)(activation, x, y, 1, count, 0);
}
void ActivateInPlace(const Activation& activation, float* x, size_t rows, size_t count, size_t stride) {
  HWY_DYNAMIC_DISPATCH(ActivateRows)(activation, x, x, rows, count, stride);
}

void CopyMatrix(const StridedMatrix& from, float* to, size_t to_stride) {
  HWY_DYNAMIC_DISPATCH(CopyStrided)(from, to, to_stride);
}

void WidenFloats(NarrowType type, const uint16_t* x, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(WidenRow)(type, x, y, count);
}

void NarrowFloats(NarrowType type, const float* x, uint16_t* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(NarrowRow)(type, x, y, count);
}

Extremes FindExtremes(const float* x, size_t count) { return HWY_DYNAMIC_DISPATCH(RowExtremes)(x, count); }
void Quantize(const float* x, QuantizationParams params, uint8_t* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(QuantizeRow)(x, params, y, count);
}
void Dequantize(const uint8_t* x, QuantizationParams params, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(DequantizeRow)(x, params, y, count);
}
int32_t EncodeBytes(const uint8_t* bytes, bool is_signed, size_t count, Encoding encoding, void* terms) {
  return HWY_DYNAMIC_DISPATCH(BytesToWords)(bytes, is_signed, count, encoding, terms);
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

void Combine(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows) {
  HWY_DYNAMIC_DISPATCH(CombineRows)(arithmetic, a, b, c, y, count, rows);
}
void SoftmaxOfRows(const float* x, float* y, size_t rows, size_t count, size_t stride, const SoftmaxOptions& options) {
  HWY_DYNAMIC_DISPATCH(RowSoftmax)(x, y, rows, count, stride, options);
}
void SoftmaxOfColumns(const float* x, float* y, size_t rows, size_t columns, size_t row_stride) {
  HWY_DYNAMIC_DISPATCH(ColumnSoftmax)(x, y, rows, columns, row_stride);
}
Moments LayerNormOfRow(const float* x, const float* scale, Row bias, float epsilon, float* y, size_t count) {
  return HWY_DYNAMIC_DISPATCH(RowLayerNorm)(x, scale, bias, epsilon, y, count);
}
void RmsNormOfRow(const float* x, const float* scale, float epsilon, float* y, size_t count) {
  HWY_DYNAMIC_DISPATCH(RowRmsNorm)(x, scale, epsilon, y, count);
}
float MeanOfRow(const float* x, size_t count) { return HWY_DYNAMIC_DISPATCH(RowMean)(x, count); }
void MeanOfColumns(const float* x, float* y, size_t rows, size_t columns, size_t row_stride) {
  HWY_DYNAMIC_DISPATCH(ColumnMeans)(x, y, rows, columns, row_stride);
}

void SlideAlongLine(const Window& window, const Slide& slide, size_t line, float* y) {
  HWY_DYNAMIC_DISPATCH(SlideAlong)(window, slide, line, y);
}

void TransformPatch(size_t side, const float* const* pixels, size_t channels, float* points, size_t point_stride) {
  HWY_DYNAMIC_DISPATCH(PatchToPoints)(side, pixels, channels, points, point_stride);
}
float PeakOfPixels(const float* const* pixels, size_t count, const float* gains, size_t channels) {
  return HWY_DYNAMIC_DISPATCH(WeightedPeak)(pixels, count, gains, channels);
}

void TransformFilters(size_t side, const float* const* taps, size_t count, float* points, size_t point_stride) {
  HWY_DYNAMIC_DISPATCH(FiltersToPoints)(side, taps, count, points, point_stride);
}
bool TransformProducts(size_t side, const float* points, size_t point_stride, const OutputTile& tile) {
  return HWY_DYNAMIC_DISPATCH(PointsToTile)(side, points, point_stride, tile);
}

}  // namespace mortise::aicore
#endif
