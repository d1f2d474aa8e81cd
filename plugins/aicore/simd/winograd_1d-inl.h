// The kernels of winograd_1d.hpp. layers.cpp includes this once for each instruction set.
#include <algorithm>

#include "simd/common-inl.h"
#include "simd/winograd_1d.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The pixels of a strand may lie too far apart for the processor to see a stream in them.
constexpr size_t kPrefetchedPixels = 16;

inline void StrandPeaks(const float* const* pixels, size_t count, const float* gains, size_t channels, float* peaks) {
  for (size_t i = 0; i < count; ++i) {
    const float* const ahead = pixels[std::min(i + kPrefetchedPixels, count - 1)];
    Vector peak = Splat(0);
    for (size_t at = 0; at < channels; at += kLanes) {
      __builtin_prefetch(ahead + at, 0, 2);
      peak = hn::Max(peak, hn::Mul(hn::Abs(Read(pixels[i] + at, channels - at)), Read(gains + at, channels - at)));
    }
    peaks[i] = hn::ReduceMax(kFloats, peak);
  }
}

template <size_t kPoints>
struct StrandMatrices {
  static constexpr size_t kTaps = kPoints + 1 - kStrandTile;

  constexpr StrandMatrices() {
    for (size_t point = 0; point < kPoints; ++point) {
      for (size_t i = 0; i < kPoints; ++i)
        inputs[point][i] = static_cast<float>(VanishingPolynomial(kPoints, point)[i]);
      double divisor = 1;
      for (size_t other = 0; point + 1 < kPoints && other + 1 < kPoints; ++other) {
        if (other != point) divisor *= kStrandNodes[point] - kStrandNodes[other];
      }
      for (size_t i = 0; i < kTaps; ++i)
        filters[point][i] = static_cast<float>(PowerAtPoint(kPoints, point, i, kTaps) / divisor);
      for (size_t i = 0; i < kStrandTile; ++i) {
        outputs[i][point] = static_cast<float>(PowerAtPoint(kPoints, point, i, kStrandTile));
      }
    }
  }

  float inputs[kPoints][kPoints]{};
  float filters[kPoints][kTaps]{};
  float outputs[kStrandTile][kPoints]{};
};

// The factors are constants, so the terms with a zero are not compiled.
template <size_t kPoints>
HWY_INLINE Vector StrandSum(Vector sum, const float (&factors)[kPoints], const Vector (&terms)[kPoints]) {
  MORTISE_UNROLLED for (size_t i = 0; i < kPoints; ++i) {
    if (factors[i] != 0) sum = hn::MulAdd(terms[i], Splat(factors[i]), sum);
  }
  return sum;
}

template <size_t kPoints>
void StrandInputsOf(const float* const* pixels, size_t channels, float* to, size_t point_stride) {
  static constexpr StrandMatrices<kPoints> kMatrices;
  for (size_t at = 0; at < channels; at += kLanes) {
    Vector inputs[kPoints];
    MORTISE_UNROLLED for (size_t i = 0; i < kPoints; ++i) inputs[i] = Read(pixels[i] + at, channels - at);
    MORTISE_UNROLLED for (size_t point = 0; point < kPoints; ++point) {
      Write(StrandSum(Splat(0), kMatrices.inputs[point], inputs), to + point * point_stride + at, channels - at);
    }
  }
}

template <size_t kPoints>
void StrandWeightsOf(const float* const* taps, size_t count, float* to, size_t point_stride) {
  static constexpr StrandMatrices<kPoints> kMatrices;
  constexpr size_t kTaps = StrandMatrices<kPoints>::kTaps;
  for (size_t at = 0; at < count; at += kLanes) {
    Vector weights[kTaps];
    MORTISE_UNROLLED for (size_t i = 0; i < kTaps; ++i) weights[i] = taps[i] != nullptr ? Read(taps[i] + at) : Splat(0);
    MORTISE_UNROLLED for (size_t point = 0; point < kPoints; ++point) {
      Write(StrandSum(Splat(0), kMatrices.filters[point], weights), to + point * point_stride + at);
    }
  }
}

template <size_t kPoints>
bool StrandOutputsOf(const float* from, size_t point_stride, const StrandTile tile) {
  static constexpr StrandMatrices<kPoints> kMatrices;
  Vector poison = Splat(0);  // NaN once a sum is not finite.
  for (size_t at = 0; at < tile.channels; at += kLanes) {
    const size_t lanes = tile.channels - at;
    Vector products[kPoints];
    MORTISE_UNROLLED for (size_t i = 0; i < kPoints; ++i) products[i] = Read(from + i * point_stride + at, lanes);
    const Vector bias = Read(tile.bias + at, lanes);
    MORTISE_UNROLLED for (size_t pixel = 0; pixel < kStrandTile; ++pixel) {
      if (pixel >= tile.pixels) break;
      const size_t offset = pixel * tile.pixel_stride + at;
      const size_t ahead = offset + kPrefetchedPixels * tile.pixel_stride;
      __builtin_prefetch(tile.y + ahead, 1, 2);
      if (tile.addend != nullptr) __builtin_prefetch(tile.addend + ahead, 0, 2);
      Vector sum = StrandSum(Splat(0), kMatrices.outputs[pixel], products);
      poison = hn::MulAdd(sum, Splat(0), poison);
      sum = hn::Add(sum, bias);
      if (tile.addend != nullptr) sum = hn::Add(sum, Read(tile.addend + offset, lanes));
      Write(Clamp(sum, Splat(tile.low), Splat(tile.high)), tile.y + offset, lanes);
    }
  }
  return hn::AllFalse(kFloats, hn::IsNaN(poison));
}

inline void StrandInputs(size_t points, const float* const* pixels, size_t channels, float* to, size_t point_stride) {
  (points == 6   ? StrandInputsOf<6>
   : points == 7 ? StrandInputsOf<7>
                 : StrandInputsOf<8>)(pixels, channels, to, point_stride);
}

inline void StrandWeights(size_t points, const float* const* taps, size_t count, float* to, size_t point_stride) {
  (points == 6   ? StrandWeightsOf<6>
   : points == 7 ? StrandWeightsOf<7>
                 : StrandWeightsOf<8>)(taps, count, to, point_stride);
}

inline bool StrandOutputs(size_t points, const float* products, size_t point_stride, const StrandTile& tile) {
  return (points == 6   ? StrandOutputsOf<6>
          : points == 7 ? StrandOutputsOf<7>
                        : StrandOutputsOf<8>)(products, point_stride, tile);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
