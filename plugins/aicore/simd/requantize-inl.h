// Between vectors of numbers and bytes in memory. A translation unit includes this once for each instruction set.
#include <bit>

#include "simd/bytes.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

using Bytes = hn::Repartition<uint8_t, Floats>;
using Shorts = hn::Repartition<int16_t, Floats>;
using ByteVector = hn::Vec<Bytes>;
using IntegerVector = hn::Vec<Integers>;
inline constexpr Bytes kBytes;
inline constexpr Shorts kShorts;
inline constexpr size_t kByteLanes = 4 * kLanes;

// These touch the first `count` bytes at most, and never more than kMost. The others load as zero.
template <size_t kMost = kByteLanes>
HWY_INLINE auto ReadBytes(const uint8_t* from, size_t count) {
  const hn::FixedTag<uint8_t, kMost> tag;
  return HWY_LIKELY(count >= kMost) ? hn::LoadU(tag, from) : hn::LoadN(tag, from, count);
}
template <size_t kMost = kByteLanes, class Vec>
HWY_INLINE void WriteBytes(Vec bytes, uint8_t* to, size_t count) {
  const hn::FixedTag<uint8_t, kMost> tag;
  if (HWY_LIKELY(count >= kMost)) {
    hn::StoreU(hn::ResizeBitCast(tag, bytes), tag, to);
  } else {
    hn::StoreN(hn::ResizeBitCast(tag, bytes), tag, to, count);
  }
}

// One byte for each lane.
HWY_INLINE IntegerVector WidenBytes(const uint8_t* from, size_t count) {
  return hn::PromoteTo(kIntegers, ReadBytes<kLanes>(from, count));
}

// Calls body(offset, bytes) for each vector of `count` bytes. `bytes` is a constant in all calls but the last.
template <class Body>
HWY_INLINE void ForEachByteVector(size_t count, const Body& body) {
  size_t offset = 0;
  for (; offset + kByteLanes <= count; offset += kByteLanes) body(offset, kByteLanes);
  if (offset < count) body(offset, count - offset);
}

// Rounds four vectors, counted in steps of an output, to one vector of its bytes. They must not hold NaN.
class ByteRounder {
 public:
  HWY_INLINE explicit ByteRounder(const ByteOutput& output)
      : zero_(hn::Set(kShorts, static_cast<int16_t>(output.params.zero_point ^ SignFlip(output.params.is_signed)))),
        low_(hn::Set(kBytes, output.low)),
        high_(hn::Set(kBytes, output.high)),
        flip_(hn::Set(kBytes, SignFlip(output.params.is_signed))) {}

  HWY_INLINE ByteVector operator()(Vector a, Vector b, Vector c, Vector d) const {
    return hn::Xor(hn::Min(hn::Max(Saturate(Round(a), Round(b), Round(c), Round(d)), low_), high_), flip_);
  }

 private:
  static HWY_INLINE IntegerVector Round(Vector x) {
#if MORTISE_AVX512
    // The instruction gives the lowest integer for whatever is out of range, which is wrong only above.
    IntegerVector rounded;
    asm("vcvtps2dq %1, %0" : "=v"(rounded.raw) : "v"(hn::Min(x, Splat(256)).raw));
    return rounded;
#else
    return hn::NearestInt(x);
#endif
  }

  HWY_INLINE ByteVector Saturate(IntegerVector a, IntegerVector b, IntegerVector c, IntegerVector d) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // x86 narrows within blocks of 128 bits. One permutation at the end undoes all three narrowings' disorder.
    static constexpr auto kOrder = [] {
      std::array<int32_t, kLanes> order{};
      for (size_t i = 0; i < kLanes; ++i) order[i] = static_cast<int32_t>(i % (kLanes / 4) * 4 + i / (kLanes / 4));
      return order;
    }();
    const auto mixed = hn::ReorderDemote2To(kBytes, hn::SaturatedAdd(hn::ReorderDemote2To(kShorts, a, b), zero_),
                                            hn::SaturatedAdd(hn::ReorderDemote2To(kShorts, c, d), zero_));
    const auto order = hn::SetTableIndices(kIntegers, kOrder.data());
    return hn::BitCast(kBytes, hn::TableLookupLanes(hn::BitCast(kIntegers, mixed), order));
#else
    return hn::OrderedDemote2To(kBytes, hn::SaturatedAdd(hn::OrderedDemote2To(kShorts, a, b), zero_),
                                hn::SaturatedAdd(hn::OrderedDemote2To(kShorts, c, d), zero_));
#endif
  }

  hn::Vec<Shorts> zero_;
  ByteVector low_;
  ByteVector high_;
  ByteVector flip_;
};

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
