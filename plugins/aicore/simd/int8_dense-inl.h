// The microkernels of quantised convolutions that sum over channels. microkernels.cpp includes this once for each
// instruction set, after dot-inl.h and requantize-inl.h.
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "arithmetic.hpp"
#include "simd/common-inl.h"
#include "simd/int8_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

template <class Term>
void PackFilter(std::span<const int16_t> filter, size_t column, size_t width, uint8_t* panel) {
  constexpr size_t kTerms = kWordSize / sizeof(Term);
  Term* word = reinterpret_cast<Term*>(panel) + column * kTerms;
  for (size_t at = 0; at < filter.size(); at += kTerms, word += width * kTerms) {
    MORTISE_UNROLLED for (size_t i = 0; i < kTerms; ++i) word[i] = static_cast<Term>(filter[at + i]);
  }
}

template <class Term>
void StageTerms(const uint8_t* x, uint8_t flip, size_t count, uint8_t* terms) {
  constexpr size_t kCount = kByteLanes / sizeof(Term);
  for (size_t at = 0; at < count; at += kCount) {
    const auto stored = ReadBytes<kCount>(x + at, count - at);
    const auto bytes = hn::Xor(stored, hn::Set(hn::DFromV<decltype(stored)>(), flip));
    if constexpr (sizeof(Term) == 1) {
      WriteBytes(bytes, terms + at, count - at);
    } else {
      WriteBytes(hn::PromoteTo(kShorts, bytes), terms + 2 * at, 2 * (count - at));
    }
  }
}

inline void SumByteWindows(const Int8Strip& strip, size_t run_terms, int32_t* sums) {
  const hn::Repartition<uint64_t, Floats> totals;
  for (const uint8_t* window : strip.windows) {
    auto sum = hn::Zero(totals);
    for (const size_t run : strip.runs) {
      for (size_t at = 0; at < run_terms; at += kByteLanes) {
        sum = hn::Add(sum, hn::SumsOf8(ReadBytes(window + run + at, run_terms - at)));
      }
    }
    *sums++ = static_cast<int32_t>(hn::ReduceSum(totals, sum));
  }
}

// What the sums of a vector of filters start from. Like all sums here, it is integers held as floats.
HWY_INLINE Vector InitialSums(const Requantization& q, size_t filter) {
  const auto excess = hn::Mul(hn::Set(kIntegers, q.x_zero), hn::LoadU(kIntegers, q.weight_sums + filter));
  return hn::BitCast(kFloats, hn::Sub(hn::LoadU(kIntegers, q.biases + filter), excess));
}

HWY_INLINE Vector ScaleSums(Vector sums, Vector factors, Vector offsets) {
  return hn::MulAdd(hn::ConvertTo(kFloats, hn::BitCast(kIntegers, sums)), factors, offsets);
}

// For results that are not bytes. They are rare, so every microkernel shares this one copy.
HWY_NOINLINE inline void WriteWideResults(const Requantization& q, const float* sums, size_t count, uint8_t* y) {
  for (size_t at = 0; at < count; at += kLanes) {
    const Vector sum = Read(sums + at);
    const Vector result =
        q.result == Requantization::Result::kInt32 ? sum : ScaleSums(sum, Read(q.factors + at), Read(q.offsets + at));
    Write(result, reinterpret_cast<float*>(y) + at, count - at);
  }
}

// Hides from the compiler where sums come from and go to. Otherwise it keeps a float and an integer copy of each
// through the innermost loop, and they no longer fit the registers.
template <size_t kRows, size_t kVectors>
HWY_INLINE void Pin([[maybe_unused]] Vector (&sums)[kRows][kVectors]) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
    MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) asm volatile("" : "+v"(sums[r][v].raw));
  }
#endif
}

// Where a strip has got to.
struct Int8Progress {
  size_t row;
  const uint8_t* prefetch;
  size_t prefetch_step;
};

// Computes the next `count` tiles of a strip.
template <Encoding kEncoding, size_t kRows, size_t kVectors>
HWY_NOINLINE void Int8Tiles(const Int8Strip& strip, Int8Progress& progress, size_t count) {
  const Requantization& q = strip.requantization;
  const size_t run_size = strip.run_size;
  const size_t prefetch_step = progress.prefetch_step;
  Vector initial[kVectors];
  MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) initial[v] = InitialSums(q, v * kLanes);
  for (; count > 0; --count, progress.row += kRows) {
    Vector sums[kRows][kVectors];
    const uint8_t* windows[kRows];
    const size_t y_stride = strip.y_stride;
    uint8_t* const y = strip.y + progress.row * y_stride;
    MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
      windows[r] = strip.windows[progress.row + r];
      __builtin_prefetch(y + r * y_stride);
      MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) sums[r][v] = initial[v];
    }
    if (HWY_UNLIKELY(strip.window_sums != nullptr)) {
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        const auto window_sum = hn::Set(kIntegers, strip.window_sums[progress.row + r]);
        MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          const auto excess = hn::Mul(window_sum, hn::LoadU(kIntegers, q.shifts + v * kLanes));
          sums[r][v] = hn::BitCast(kFloats, hn::Sub(hn::BitCast(kIntegers, sums[r][v]), excess));
        }
      }
    }
    Pin(sums);

    const auto* weights = reinterpret_cast<const float*>(strip.panel);
    const uint8_t* prefetch = progress.prefetch;
    const size_t* run = strip.runs.data();
    const size_t* const last_run = &strip.runs.back();
    // Neither loop is ever empty. Saying so lets the compiler keep each sum in one register.
    do {
      size_t at = *run;
      const size_t end = at + run_size;
      do {
        __builtin_prefetch(prefetch, 0, 2);
        Vector row[kVectors];
        MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) row[v] = Read(weights + v * kLanes);
        MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
          float word = 0;
          std::memcpy(&word, windows[r] + at, kWordSize);
          const Vector terms = Splat(word);
          MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
            sums[r][v] = AddProducts<kEncoding>(terms, row[v], sums[r][v]);
          }
        }
        weights += kVectors * kLanes;
        prefetch += prefetch_step;
      } while ((at += kWordSize) != end);
    } while (run++ != last_run);
    progress.prefetch = prefetch;
    Pin(sums);

    const size_t filters = strip.filters;
    if (HWY_UNLIKELY(q.result != Requantization::Result::kBytes)) {
      float tile[kRows][kVectors * kLanes];
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
        MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) Write(sums[r][v], tile[r] + v * kLanes);
      }
      for (size_t r = 0; r < kRows; ++r) WriteWideResults(q, tile[r], filters, y + r * y_stride);
      continue;
    }
    const ByteRounder round(q.output);
    const float* const factors = q.factors;
    const float* const offsets = q.offsets;
    MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
      Vector steps[kVectors];
      MORTISE_UNROLLED for (size_t v = 0; v < kVectors; ++v) {
        steps[v] = ScaleSums(sums[r][v], Read(factors + v * kLanes), Read(offsets + v * kLanes));
      }
      const ByteVector bytes = round(steps[0], steps[1 % kVectors], steps[2 % kVectors], steps[3 % kVectors]);
      WriteBytes<std::bit_ceil(kVectors) * kLanes>(bytes, y + r * y_stride, filters);
    }
  }
}

// Tiles of kRows and of one row fewer add up to all but a few small heights, which are finished row by row.
template <Encoding kEncoding, size_t kRows, size_t kVectors = kPanelVectors>
void RunInt8Strip(const Int8Strip& strip) {
  if constexpr (kVectors > 1) {
    if (strip.filters <= (kVectors - 1) * kLanes) return RunInt8Strip<kEncoding, kRows, kVectors - 1>(strip);
  }
  const size_t rows = strip.windows.size();
  const size_t tiles = DivideUp(rows, kRows);
  const size_t lower_tiles = tiles * kRows - rows;
  Int8Progress progress{0, strip.next_panel, std::min(DivideUp(kPanelWidth, tiles), kCacheLineFloats) * kWordSize};
  if (lower_tiles <= tiles) {
    Int8Tiles<kEncoding, kRows, kVectors>(strip, progress, tiles - lower_tiles);
    Int8Tiles<kEncoding, kRows - 1, kVectors>(strip, progress, lower_tiles);
  } else {
    Int8Tiles<kEncoding, kRows, kVectors>(strip, progress, tiles - 1);
    Int8Tiles<kEncoding, 1, kVectors>(strip, progress, rows % kRows);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
