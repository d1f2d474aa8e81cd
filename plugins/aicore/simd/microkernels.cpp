// Compiles the microkernels for each instruction set, and holds their table.
#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "simd/microkernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/microkernels.cpp"
#include <hwy/foreach_target.h>

// Each block uses those before it.
#include "simd/dot-inl.h"
#include "simd/pack-inl.h"
#include "simd/requantize-inl.h"
// Vector instructions.
#include "simd/int8_dense-inl.h"
#include "simd/int8_depthwise-inl.h"
#include "simd/tile-inl.h"
// The loops of a GEMM.
#include "simd/gemm-inl.h"
// Tile instructions.
#include "simd/amx/gemm-inl.h"
#include "simd/amx/int8-inl.h"
#include "simd/amx/split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

template <Encoding kEncoding, size_t kRows>
constexpr Microkernel VectorIntegerRow(Extension extension, int32_t lowest_weight, int32_t highest_weight) {
  using Term = std::conditional_t<kEncoding == Encoding::kInt16, int16_t, int8_t>;
  return {.encoding = kEncoding,
          .extension = extension,
          .mr = kRows,
          .nr = kPanelWidth,
          .kr = TermsPerWord(kEncoding),
          .lanes = kLanes,
          .run = VectorGemm<kEncoding, kRows>,
          .int8 = {lowest_weight, highest_weight, PackFilter<Term>, StageTerms<Term>, RunInt8Strip<kEncoding, kRows>,
                   InterleaveRows<Term>, RunInt8Depthwise<kEncoding>}};
}

// The first row that the processor can run, and that suits the operands, is used.
inline std::span<const Microkernel> MicrokernelTable() {
  using enum Encoding;
  static constexpr std::array kTable{
      // Six products of bfloat16 parts. Splitting the operands pays only if each part is used many times.
      Microkernel{.encoding = kFloat32,
                  .extension = Extension::kAmx,
                  .mr = kAmxRows,
                  .nr = kAmxColumns,
                  .kr = 1,
                  .lanes = kLanes,
                  .smallest = {.rows = 128, .columns = 512, .depth = 384},
                  .scratch_size = kSplitScratchSize,
                  .pack = PackFloat32,
                  .run = SplitGemm},
      Microkernel{.encoding = kFloat32,
                  .mr = kFloatRows,
                  .nr = kPanelWidth,
                  .kr = 1,
                  .lanes = kLanes,
                  .pack = PackFloat32,
                  .run = VectorGemm<kFloat32, kFloatRows>},
      Microkernel{.encoding = kBFloat16,
                  .extension = Extension::kAmx,
                  .mr = kAmxRows,
                  .nr = kAmxColumns,
                  .kr = kAmxDepth<kBFloat16>,
                  .lanes = kTileWords,
                  .gain = 4,
                  .pack_left = RoundRows<kAmxDepth<kBFloat16>>,
                  .pack = PackBFloat16<kAmxColumns, kAmxDepth<kBFloat16>, kTileWords>,
                  .run = AmxGemm<kBFloat16>},
      Microkernel{.encoding = kInt8,
                  .extension = Extension::kAmx,
                  .mr = kAmxRows,
                  .nr = kAmxColumns,
                  .kr = kAmxDepth<kInt8>,
                  .lanes = kTileWords,
                  .run = AmxGemm<kInt8>,
                  .int8 = {INT8_MIN, INT8_MAX, PackFilter<int8_t>, StageTerms<int8_t>, RunAmxStrip}},
#if MORTISE_AVX512
      // vdpbf16ps has twice the rate of float32's multiply-add on AMD's processors, and half of it on Intel's.
      Microkernel{.encoding = kBFloat16,
                  .extension = Extension::kBFloat16,
                  .mr = kFloatRows,
                  .nr = kPanelWidth,
                  .kr = 2,
                  .lanes = kLanes,
                  .gain = 2,
                  .pays_on = Vendor::kAmd,
                  .pack_left = RoundRows<2>,
                  .pack = PackBFloat16<kPanelWidth, 2, kLanes>,
                  .run = VectorGemm<kBFloat16, kFloatRows>},
      VectorIntegerRow<kInt8, 6>(Extension::kVnni, INT8_MIN, INT8_MAX),
#endif
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
      // Its three instructions need two more registers than a tile of six rows leaves.
      VectorIntegerRow<kInt7, 5>(Extension::kNone, -kLargestInt7, kLargestInt7),
#endif
      VectorIntegerRow<kInt16, 6>(Extension::kNone, -UINT8_MAX, UINT8_MAX),
  };
  return kTable;
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mortise::aicore {

HWY_EXPORT(MicrokernelTable);
HWY_EXPORT(SumByteWindows);

std::span<const Microkernel> Microkernels() {
  static const std::vector<Microkernel> runnable = [] {
    std::vector<Microkernel> rows;
    std::ranges::copy_if(HWY_DYNAMIC_DISPATCH(MicrokernelTable)(), std::back_inserter(rows),
                         [](const Microkernel& row) { return HasExtension(row.extension); });
    return rows;
  }();
  return runnable;
}

const Microkernel& KernelFor(Encoding encoding, GemmSize size) {
  for (const Microkernel& row : Microkernels()) {
    const auto& [rows, columns, depth] = row.smallest;
    if (row.encoding == encoding && size.rows >= rows && size.columns >= columns && size.depth >= depth) return row;
  }
  throw std::runtime_error("the weights were packed for a microkernel that this processor cannot run");
}

const Microkernel& Float32Kernel() {
  static const Microkernel& kernel = KernelFor(Encoding::kFloat32);
  return kernel;
}

bool IsAvailable(Encoding encoding) {
  const auto row = std::ranges::find(Microkernels(), encoding, &Microkernel::encoding);
  return row != Microkernels().end() && IsMadeBy(row->pays_on);
}

void SumWindows(const Int8Strip& strip, size_t run_terms, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumByteWindows)(strip, run_terms, sums);
}

}  // namespace mortise::aicore
#endif
