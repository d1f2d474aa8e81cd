// The kernels of winograd.hpp. dispatch.cpp includes this once for each instruction set.
#include "simd/common-inl.h"
#include "simd/winograd.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Each scheme has three transforms along one axis. They write their results `step` apart.

// Interpolates at 0, 1, -1 and infinity.
struct TwoOutputs {
  static constexpr size_t kSide = 2;

  static HWY_INLINE void Input(const Vector* d, Vector* to, size_t step) {
    to[0] = hn::Sub(d[0], d[2]);
    to[step] = hn::Add(d[2], d[1]);
    to[2 * step] = hn::Sub(d[2], d[1]);
    to[3 * step] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void Filter(const Vector* g, Vector* to, size_t step) {
    const Vector even = hn::Add(g[0], g[2]);
    to[0] = g[0];
    to[step] = hn::Mul(hn::Add(even, g[1]), Splat(0.5F));
    to[2 * step] = hn::Mul(hn::Sub(even, g[1]), Splat(0.5F));
    to[3 * step] = g[2];
  }
  static HWY_INLINE void Output(const Vector* m, Vector* to, size_t step) {
    to[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
    to[step] = hn::Add(hn::Sub(m[1], m[2]), m[3]);
  }
};

// Interpolates at 0, a, -a, b, -b and infinity. Points on both sides of 1 round less than the textbook's 1 and 2.
struct FourOutputs {
  static constexpr size_t kSide = 4;
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  static HWY_INLINE Vector Plus(Vector x, float factor, Vector y) { return hn::MulAdd(Splat(factor), y, x); }
  static HWY_INLINE Vector Minus(Vector x, float factor, Vector y) { return hn::NegMulAdd(Splat(factor), y, x); }

  static HWY_INLINE void Input(const Vector* d, Vector* to, size_t step) {
    const Vector even_a = Minus(d[4], kBB, d[2]);
    const Vector odd_a = Minus(d[3], kBB, d[1]);
    const Vector even_b = Minus(d[4], kAA, d[2]);
    const Vector odd_b = Minus(d[3], kAA, d[1]);
    to[0] = Minus(even_a, kAA, Minus(d[2], kBB, d[0]));
    to[step] = Plus(even_a, kA, odd_a);
    to[2 * step] = Minus(even_a, kA, odd_a);
    to[3 * step] = Plus(even_b, kB, odd_b);
    to[4 * step] = Minus(even_b, kB, odd_b);
    to[5 * step] = Minus(Minus(d[5], kBB, d[3]), kAA, odd_a);
  }
  static HWY_INLINE void Filter(const Vector* g, Vector* to, size_t step) {
    const auto at = [g](float point, float divisor) {
      return hn::Mul(Plus(g[0], point, Plus(g[1], point, g[2])), Splat(1 / divisor));
    };
    to[0] = hn::Mul(g[0], Splat(1 / (kAA * kBB)));
    to[step] = at(kA, 2 * kAA * (kAA - kBB));
    to[2 * step] = at(-kA, 2 * kAA * (kAA - kBB));
    to[3 * step] = at(kB, 2 * kBB * (kBB - kAA));
    to[4 * step] = at(-kB, 2 * kBB * (kBB - kAA));
    to[5 * step] = g[2];
  }
  static HWY_INLINE void Output(const Vector* m, Vector* to, size_t step) {
    const Vector even_a = hn::Add(m[1], m[2]);
    const Vector odd_a = hn::Sub(m[1], m[2]);
    const Vector even_b = hn::Add(m[3], m[4]);
    const Vector odd_b = hn::Sub(m[3], m[4]);
    to[0] = hn::Add(m[0], hn::Add(even_a, even_b));
    to[step] = Plus(hn::Mul(Splat(kA), odd_a), kB, odd_b);
    to[2 * step] = Plus(hn::Mul(Splat(kAA), even_a), kBB, even_b);
    to[3 * step] = Plus(Plus(m[5], kAA * kA, odd_a), kBB * kB, odd_b);
  }
};

// Applies a transform from kFrom values to kTo along both axes of read(index), and calls write(row, column, result).
template <size_t kFrom, size_t kTo, auto kTransform, class Reader, class Writer>
HWY_INLINE void TransformSquare(const Reader& read, const Writer& write) {
  Vector half[kTo * kFrom];
  for (size_t column = 0; column < kFrom; ++column) {
    Vector values[kFrom];
    MORTISE_UNROLLED for (size_t row = 0; row < kFrom; ++row) values[row] = read(row * kFrom + column);
    kTransform(values, half + column, kFrom);
  }
  for (size_t row = 0; row < kTo; ++row) {
    Vector results[kTo];
    kTransform(half + row * kFrom, results, 1);
    MORTISE_UNROLLED for (size_t column = 0; column < kTo; ++column) write(row, column, results[column]);
  }
}

template <size_t kFrom, size_t kTo, auto kTransform>
void ToPoints(const float* const* from, size_t count, float* points, size_t point_stride) {
  for (size_t i = 0; i < count; i += kLanes) {
    const size_t lanes = count - i;
    TransformSquare<kFrom, kTo, kTransform>([=](size_t index) { return Read(from[index] + i, lanes); },
                                            [=](size_t row, size_t column, Vector result) {
                                              Write(result, points + (row * kTo + column) * point_stride + i, lanes);
                                            });
  }
}

template <class Scheme>
bool FromPoints(const float* points, size_t point_stride, OutputTile tile) {
  Vector poison = Splat(0);  // x - x is zero if x is finite, and otherwise NaN.
  for (size_t i = 0; i < tile.channels; i += kLanes) {
    const size_t lanes = tile.channels - i;
    const Vector bias = Read(tile.bias + i, lanes);
    TransformSquare<Scheme::kSide + 2, Scheme::kSide, Scheme::Output>(
        [=](size_t index) { return Read(points + index * point_stride + i, lanes); },
        [&](size_t row, size_t column, Vector sum) {
          if (row >= tile.rows || column >= tile.columns) return;
          const size_t offset = row * tile.row_stride + column * tile.channels + i;
          poison = hn::Or(poison, hn::Sub(sum, sum));
          sum = hn::Add(sum, bias);
          if (tile.addend != nullptr) sum = hn::Add(sum, Read(tile.addend + offset, lanes));
          Write(Clamp(sum, Splat(tile.low), Splat(tile.high)), tile.y + offset, lanes);
        });
  }
  return hn::AllFalse(kFloats, hn::IsNaN(poison));
}

inline void PatchToPoints(size_t side, const float* const* pixels, size_t channels, float* points,
                          size_t point_stride) {
  (side == 2 ? ToPoints<4, 4, TwoOutputs::Input> : ToPoints<6, 6, FourOutputs::Input>)(pixels, channels, points,
                                                                                       point_stride);
}

inline float WeightedPeak(const float* const* pixels, size_t count, const float* gains, size_t channels) {
  Vector peak = Splat(0);
  size_t i = 0;
  const auto include = [&](Vector largest, size_t at, size_t lanes) {
    peak = hn::Max(peak, gains != nullptr ? hn::Mul(largest, Read(gains + at, lanes)) : largest);
  };
  for (; i + kPanelWidth <= channels; i += kPanelWidth) {
    Vector largest[kPanelVectors];
    MORTISE_UNROLLED for (Vector& each : largest) each = Splat(0);
    for (size_t pixel = 0; pixel < count; ++pixel) {
      MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) {
        largest[v] = hn::Max(largest[v], hn::Abs(Read(pixels[pixel] + i + v * kLanes)));
      }
    }
    MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) include(largest[v], i + v * kLanes, kLanes);
  }
  for (; i < channels; i += kLanes) {
    Vector largest = Splat(0);
    for (size_t pixel = 0; pixel < count; ++pixel)
      largest = hn::Max(largest, hn::Abs(Read(pixels[pixel] + i, channels - i)));
    include(largest, i, channels - i);
  }
  return hn::ReduceMax(kFloats, peak);
}

inline void FiltersToPoints(size_t side, const float* const* taps, size_t count, float* points, size_t point_stride) {
  (side == 2 ? ToPoints<3, 4, TwoOutputs::Filter> : ToPoints<3, 6, FourOutputs::Filter>)(taps, count, points,
                                                                                         point_stride);
}

inline bool PointsToTile(size_t side, const float* points, size_t point_stride, const OutputTile& tile) {
  return (side == 2 ? FromPoints<TwoOutputs> : FromPoints<FourOutputs>)(points, point_stride, tile);
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
