// The interpolating kernels of movement.hpp. movement.cpp includes this once for each instruction set.
#include "simd/common-inl.h"
#include "simd/movement.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

HWY_INLINE void WeighPair(const float* a, Vector a_weight, const float* b, Vector b_weight, float* y, size_t count) {
  ForEachVector(count, [&](size_t i, size_t lanes) {
    Write(hn::MulAdd(Read(b + i, lanes), b_weight, hn::Mul(Read(a + i, lanes), a_weight)), y + i, lanes);
  });
}

inline void WeighLines(const float* const* lines, const float* weights, size_t taps, float* y, size_t count) {
  if (taps == 2) return WeighPair(lines[0], Splat(weights[0]), lines[1], Splat(weights[1]), y, count);
  ForEachVector(count, [&](size_t i, size_t lanes) {
    Vector sum = hn::Mul(Read(lines[0] + i, lanes), Splat(weights[0]));
    for (size_t tap = 1; tap < taps; ++tap) sum = hn::MulAdd(Read(lines[tap] + i, lanes), Splat(weights[tap]), sum);
    Write(sum, y + i, lanes);
  });
}

// The source pixels of one vector of the tables.
HWY_INLINE Vector PickPixels(const LineFilter& filter, const float* x, size_t entry) {
  const auto sources = hn::LoadU(kIntegers, filter.sources + entry);
  const int32_t window = filter.windows[entry / kLanes];
  if (window < 0) return hn::GatherIndex(kFloats, x, sources);
  const auto lanes = hn::IndicesFromVec(kFloats, hn::Sub(sources, hn::Set(kIntegers, window)));
  return hn::TableLookupLanes(Read(x + window, filter.source_size - window), lanes);
}

inline void FilterAcrossPixels(const LineFilter& filter, const float* x, float* y) {
  for (size_t i = 0; i < filter.pixels; i += kLanes) {
    Vector sum = PickPixels(filter, x, i);
    if (filter.taps > 1) sum = hn::Mul(sum, Read(filter.weights + i));
    for (size_t entry = i + filter.stride; entry < filter.taps * filter.stride; entry += filter.stride) {
      sum = hn::MulAdd(PickPixels(filter, x, entry), Read(filter.weights + entry), sum);
    }
    Write(sum, y + i, filter.pixels - i);
  }
}

inline void FilterAcrossChannels(const LineFilter& filter, const float* x, float* y) {
  for (size_t pixel = 0; pixel < filter.pixels; ++pixel, y += filter.channels) {
    const float* pixels[kMostPixelTaps]{};
    float weights[kMostPixelTaps]{};
    for (size_t tap = 0; tap < filter.taps; ++tap) {
      pixels[tap] = x + filter.sources[tap * filter.stride + pixel] * filter.channels;
      weights[tap] = filter.weights[tap * filter.stride + pixel];
    }
    WeighLines(pixels, weights, filter.taps, y, filter.channels);
  }
}

inline void FilterLine(const LineFilter& filter, const float* x, float* y) {
  if (filter.channels == 1) return FilterAcrossPixels(filter, x, y);
  FilterAcrossChannels(filter, x, y);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
