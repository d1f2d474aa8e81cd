// Block weights times activations that are rounded to 8 bits. blocks.cpp includes this once for each instruction set,
// after blocks-inl.h and dot-inl.h.
#include <cstring>
#include <limits>

#include "simd/blocks.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

inline bool RoundToGroups(const float* a, const BlockWeights& weights, ActivationGroup* groups) {
  constexpr float kLargestCode = 127;
  const hn::CappedTag<float, kStepCodes> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  const hn::Rebind<int8_t, decltype(floats)> bytes;
  constexpr size_t kCount = hn::MaxLanes(floats);
  const size_t size = weights.group_size();
  const size_t end = weights.padded_depth();
  auto poison = hn::Zero(floats);  // Zero times NaN or an infinity is NaN.
  float padded[ActivationGroup::kMostCodes];
  for (size_t first = 0; first < end; first += size, ++groups) {
    const float* x = padded;
    if (first + size <= weights.depth) {
      x = a + first;
    } else {
      for (size_t i = 0; i < size; ++i) padded[i] = first + i < weights.depth ? a[first + i] : 0;
    }
    auto peaks = hn::Zero(floats);
    for (size_t i = 0; i < size; i += kCount) {
      peaks = hn::Max(peaks, hn::Abs(hn::LoadU(floats, x + i)));
      poison = hn::Or(poison, hn::Mul(hn::LoadU(floats, x + i), hn::Zero(floats)));
    }
    const float peak = hn::ReduceMax(floats, peaks);
    if (peak > 0 && peak < kLargestCode * std::numeric_limits<float>::min()) return false;
    const auto factor = hn::Set(floats, peak > 0 ? kLargestCode / peak : 0);
    auto sums = hn::Zero(integers);
    for (size_t i = 0; i < size; i += kCount) {
      const auto codes = hn::NearestInt(hn::Mul(hn::LoadU(floats, x + i), factor));
      hn::StoreU(hn::DemoteTo(bytes, codes), bytes, groups->codes + i);
      sums = hn::Add(sums, codes);
    }
    groups->scale = peak / kLargestCode;
    groups->sum = hn::ReduceSum(floats, hn::ConvertTo(floats, sums));
  }
  return hn::AllFalse(floats, hn::IsNaN(poison));
}

using UnsignedBytes = hn::Repartition<uint8_t, Floats>;
using SignedBytes = hn::Repartition<int8_t, Floats>;
using Halves = hn::Repartition<int16_t, Floats>;

// Each of these sums the products of words of four codes with words of four activations, in its own way. The sums of a
// group are exact, and Total gives them as if kExcess had been taken from each code.

// Without VNNI, products of bytes come as int16. Those of 4-bit codes are so small that a group can be summed there.
struct NibbleDot {
  static constexpr float kExcess = 0;

  static HWY_INLINE Vector Start(Vector codes, Vector a) {
    return hn::BitCast(kFloats, hn::SatWidenMulPairwiseAdd(Halves(), hn::BitCast(UnsignedBytes(), codes),
                                                           hn::BitCast(SignedBytes(), a)));
  }
  static HWY_INLINE Vector Add(Vector codes, Vector a, Vector sum) {
    const Vector products = Start(codes, a);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // In place and in order, as in AddProducts.
    asm volatile("vpaddw %1, %0, %0" : "+v"(sum.raw) : "v"(products.raw));
    return sum;
#else
    return hn::BitCast(kFloats, hn::Add(hn::BitCast(Halves(), sum), hn::BitCast(Halves(), products)));
#endif
  }
  static HWY_INLINE Vector Total(Vector sum) {
    return hn::ConvertTo(kFloats, hn::WidenMulPairwiseAdd(kIntegers, hn::BitCast(Halves(), sum), hn::Set(Halves(), 1)));
  }
};

// Two products of whole bytes could saturate an int16. They cannot once the codes are centred, and have handed their
// signs to the activations.
struct ByteDot {
  static constexpr float kExcess = 128;

  static HWY_INLINE Vector Start(Vector codes, Vector a) { return Add(codes, a, Splat(0)); }
  static HWY_INLINE Vector Add(Vector codes, Vector a, Vector sum) {
    const auto centred = hn::Xor(hn::BitCast(SignedBytes(), codes), hn::SignBit(SignedBytes()));
    const auto factors = hn::IfNegativeThenNegOrUndefIfZero(centred, hn::BitCast(SignedBytes(), a));
    return AddProducts<Encoding::kInt7>(hn::BitCast(kFloats, hn::Abs(centred)), hn::BitCast(kFloats, factors), sum);
  }
  static HWY_INLINE Vector Total(Vector sum) { return hn::ConvertTo(kFloats, hn::BitCast(kIntegers, sum)); }
};

struct VnniDot {
  static constexpr float kExcess = 0;

  static HWY_INLINE Vector Start(Vector codes, Vector a) { return Add(codes, a, Splat(0)); }
  static HWY_INLINE Vector Add(Vector codes, Vector a, Vector sum) {
    return AddProducts<Encoding::kInt8>(codes, a, sum);
  }
  static HWY_INLINE Vector Total(Vector sum) { return ByteDot::Total(sum); }
};

// The first or the second four codes of a step, with a byte for each.
template <size_t kBits>
HWY_INLINE Vector FourCodes(const float* step, size_t half) {
  if constexpr (kBits == 8) return Read(step + half * kBlockPanelWidth);
  const auto word = hn::BitCast(kWords, Read(step));
  return hn::BitCast(kFloats, hn::And(half == 0 ? word : hn::ShiftRight<4>(word), hn::Set(kWords, 0x0F0F0F0F)));
}

// Multiplies one step of a panel by the activations from `first` on, of groups that are `stride` apart.
template <class Dot, size_t kBits, bool kStarts, size_t kRows>
HWY_INLINE void SumStep(const float* step, const ActivationGroup* a, size_t stride, size_t first,
                        PanelRow (&sums)[kRows]) {
  PrefetchWeights<kStepWords<kBits>>(step);
  MORTISE_UNROLLED for (size_t half = 0; half < 2; ++half) {
    const PanelRow codes{FourCodes<kBits>(step, half), FourCodes<kBits>(step + kLanes, half)};
    MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
      uint32_t word = 0;
      std::memcpy(&word, a[r * stride].codes + first + half * sizeof word, sizeof word);
      const Vector terms = hn::BitCast(kFloats, hn::Set(kWords, word));
      MORTISE_UNROLLED for (size_t v = 0; v < kBlockPanelVectors; ++v) {
        Vector& sum = sums[r].of[v];
        sum = kStarts && half == 0 ? Dot::Start(codes.of[v], terms) : Dot::Add(codes.of[v], terms, sum);
      }
    }
  }
}

// Adds the products of one group of each row, `stride` apart, and the `codes` of the panel's `block` that they meet.
template <class Dot, size_t kBits, size_t kRows>
HWY_INLINE void AddGroup(const ActivationGroup* a, size_t stride, size_t size, const BlockWeights& weights,
                         const float* block, const float* codes, PanelRow (&totals)[kRows]) {
  PanelRow sums[kRows];
  SumStep<Dot, kBits, true>(codes, a, stride, 0, sums);
  MORTISE_UNROLLED for (size_t step = 1; step < ActivationGroup::kMostCodes / kStepCodes; ++step) {
    if (HWY_UNLIKELY(step * kStepCodes == size)) break;
    SumStep<Dot, kBits, false>(codes + step * kStepWords<kBits>, a, stride, step * kStepCodes, sums);
  }
  const PanelRow scales = ScalesOf(weights, block);
  PanelRow zero_points = ZeroPointsOf(weights, block);
  MORTISE_UNROLLED for (Vector& zero : zero_points.of) zero = hn::Sub(zero, Splat(Dot::kExcess));
  MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r) {
    const ActivationGroup& own = a[r * stride];
    MORTISE_UNROLLED for (size_t v = 0; v < kBlockPanelVectors; ++v) {
      const Vector centred = hn::NegMulAdd(zero_points.of[v], Splat(own.sum), Dot::Total(sums[r].of[v]));
      totals[r].of[v] = hn::MulAdd(centred, hn::Mul(scales.of[v], Splat(own.scale)), totals[r].of[v]);
    }
  }
}

// The microkernel: kRows rows, from `row` on, times kStreams runs of `run` columns, from `first` on.
template <class Dot, size_t kBits, size_t kRows, size_t kStreams>
void GroupsTimesCodes(const ActivationGroup* a, size_t row, size_t first, size_t run, const BlockWeights weights,
                      const BlockResult& result) {
  const size_t groups = weights.groups();
  const size_t group_size = weights.group_size();
  const size_t groups_per_block = weights.block_size / group_size;
  const size_t group_words = group_size / kStepCodes * kStepWords<kBits>;
  const size_t parameter_words = weights.parameter_vectors() * kLanes;
  const size_t run_words = weights.WordsOf(run);
  a += row * groups;
  const float* words = weights.words + weights.WordsOf(first);
  for (size_t column = first; column < first + run; column += kBlockPanelWidth) {
    PanelRow totals[kStreams][kRows];
    MORTISE_UNROLLED for (auto& stream : totals) {
      MORTISE_UNROLLED for (PanelRow& total : stream) total = {Splat(0), Splat(0)};
    }
    for (const ActivationGroup* group = a; group != a + groups;) {
      const float* const block = words;
      words += parameter_words;
      for (const ActivationGroup* const last = group + groups_per_block; group != last; ++group, words += group_words) {
        MORTISE_UNROLLED for (size_t s = 0; s < kStreams; ++s) {
          AddGroup<Dot, kBits>(group, groups, group_size, weights, block + s * run_words, words + s * run_words,
                               totals[s]);
        }
      }
    }
    MORTISE_UNROLLED for (size_t s = 0; s < kStreams; ++s) {
      MORTISE_UNROLLED for (size_t r = 0; r < kRows; ++r)
          WritePanelRow(totals[s][r], result, row + r, column + s * run, weights.columns);
    }
  }
}

template <class Dot, size_t kBits>
void TilesTimesCodes(const ActivationGroup* a, size_t rows, const BlockWeights& weights, const BlockResult& result) {
  constexpr size_t kRows = 4;
  // One row waits for memory, which gives far more to a few long streams than to one.
  constexpr size_t kStreams = 3;
  size_t row = 0;
  for (; row + kRows <= rows; row += kRows)
    GroupsTimesCodes<Dot, kBits, kRows, 1>(a, row, 0, weights.columns, weights, result);
  const size_t run = weights.columns / kBlockPanelWidth / kStreams * kBlockPanelWidth;
  for (; row < rows; ++row) {
    GroupsTimesCodes<Dot, kBits, 1, kStreams>(a, row, 0, run, weights, result);
    GroupsTimesCodes<Dot, kBits, 1, 1>(a, row, kStreams * run, weights.columns - kStreams * run, weights, result);
  }
}

inline void GroupsTimesBlocks(const ActivationGroup* a, size_t rows, const BlockWeights& weights,
                              const BlockResult& result) {
#if MORTISE_AVX512
  if (HasExtension(Extension::kVnni))
    return (weights.bits == 4 ? TilesTimesCodes<VnniDot, 4> : TilesTimesCodes<VnniDot, 8>)(a, rows, weights, result);
#endif
  (weights.bits == 4 ? TilesTimesCodes<NibbleDot, 4> : TilesTimesCodes<ByteDot, 8>)(a, rows, weights, result);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
