// The microkernels of quantised depthwise convolutions. A word holds one channel of several rows of a window, so that a
// 3x3 window takes three dot products of bytes. microkernels.cpp includes this once for each instruction set, after
// int8_dense-inl.h.
#include <algorithm>

#include "simd/common-inl.h"
#include "simd/int8_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// It may write up to a vector's worth of words more than `count`.
template <class Term>
HWY_FLATTEN void InterleaveRows(const uint8_t* const* rows, uint8_t flip, size_t count, uint8_t* words) {
  const uint8_t* const first = rows[0];
  const uint8_t* const second = rows[1];
  if constexpr (sizeof(Term) == 1) {
    const uint8_t* const third = rows[2];
    const uint8_t* const fourth = rows[3];
    ForEachByteVector(count, [&](size_t at, size_t bytes) {
      const auto read = [&](const uint8_t* row) { return hn::Xor(ReadBytes(row + at, bytes), hn::Set(kBytes, flip)); };
      hn::StoreInterleaved4(read(first), read(second), read(third), read(fourth), kBytes, words + at * kWordSize);
    });
  } else {
    ForEachVector(count, [&](size_t at, size_t lanes) {
      const auto pair = hn::Or(WidenBytes(first + at, lanes), hn::ShiftLeft<16>(WidenBytes(second + at, lanes)));
      const auto flipped = hn::Xor(pair, hn::Set(kIntegers, flip << 16 | flip));
      hn::StoreU(hn::BitCast(kBytes, flipped), kBytes, words + at * kWordSize);
    });
  }
}

template <size_t kIndex>
HWY_INLINE auto QuarterOf(ByteVector bytes) {
  const hn::Half<Bytes> halves;
  const hn::Half<hn::Half<Bytes>> quarters;
  const auto half = kIndex < 2 ? hn::LowerHalf(halves, bytes) : hn::UpperHalf(halves, bytes);
  return kIndex % 2 == 0 ? hn::LowerHalf(quarters, half) : hn::UpperHalf(quarters, half);
}

// A tile is one vector of channels of four pixels, whose results fill a vector of bytes.
template <Encoding kEncoding>
HWY_FLATTEN void RunInt8Depthwise(const Int8DepthwiseLine& shared_line) {
  constexpr size_t kPixels = 4;
  // A copy, since a store of bytes might change anything that is reached through a reference.
  const Int8DepthwiseLine line = shared_line;
  const Requantization& q = line.requantization;
  const ByteRounder round(q.output);
  const size_t y_stride = line.channels * q.result_size();
  for (size_t channel = 0; channel < line.channels; channel += kLanes) {
    const size_t lanes = std::min(kLanes, line.channels - channel);
    const Vector initial = InitialSums(q, channel);
    const Vector factors = Read(q.factors + channel);
    const Vector offsets = Read(q.offsets + channel);
    const float* const panel = reinterpret_cast<const float*>(line.panels) + channel * line.taps.size();
    for (size_t first = 0; first < line.pixels; first += kPixels) {
      Vector sums[kPixels];
      const uint8_t* windows[kPixels];
      uint8_t* y[kPixels];
      MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) {
        // A tile that passes the end of the line computes the last pixel again.
        const size_t pixel = std::min(first + p, line.pixels - 1);
        sums[p] = initial;
        windows[p] = line.words + pixel * line.window_stride + channel * kWordSize;
        y[p] = line.y + pixel * y_stride + channel * q.result_size();
      }
      const float* weights = panel;
      for (const size_t tap : line.taps) {
        const Vector weight = Read(weights);
        MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) {
          sums[p] = AddProducts<kEncoding>(Read(reinterpret_cast<const float*>(windows[p] + tap)), weight, sums[p]);
        }
        weights += kLanes;
      }
      if (HWY_UNLIKELY(q.result != Requantization::Result::kBytes)) {
        float tile[kPixels][kLanes];
        MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) Write(sums[p], tile[p]);
        const Requantization wide = shared_line.requantization.From(channel);
        MORTISE_UNROLLED for (size_t p = 0; p < kPixels; ++p) WriteWideResults(wide, tile[p], lanes, y[p]);
        continue;
      }
      const auto steps = [&](size_t p) { return ScaleSums(sums[p], factors, offsets); };
      const ByteVector bytes = round(steps(0), steps(1), steps(2), steps(3));
      WriteBytes<kLanes>(QuarterOf<0>(bytes), y[0], lanes);
      WriteBytes<kLanes>(QuarterOf<1>(bytes), y[1], lanes);
      WriteBytes<kLanes>(QuarterOf<2>(bytes), y[2], lanes);
      WriteBytes<kLanes>(QuarterOf<3>(bytes), y[3], lanes);
    }
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
