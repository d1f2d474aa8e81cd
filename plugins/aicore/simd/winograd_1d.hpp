// The transforms of Winograd's F(4, r) along one axis, for r from 3 to 5: four outputs of r taps from r + 3 products.
#pragma once

#include <array>
#include <cstddef>

namespace mortise::aicore {

inline constexpr size_t kStrandTile = 4;
inline constexpr size_t kMostStrandPoints = 8;

// The algorithm evaluates polynomials at the first of these and, for its last point, at infinity. Powers of two keep
// the transforms of inputs and products exact in their coefficients, and reciprocals keep those balanced.
inline constexpr std::array<double, kMostStrandPoints - 1> kStrandNodes{0, 1, -1, 2, -0.5, 0.5, -2};

// The coefficients, from the constant term up, of the monic polynomial that is zero at every finite node but `point`'s.
constexpr std::array<double, kMostStrandPoints> VanishingPolynomial(size_t points, size_t point) {
  std::array<double, kMostStrandPoints> terms{1};
  for (size_t other = 0; other + 1 < points; ++other) {
    if (other == point) continue;
    for (size_t i = points; i-- > 0;) terms[i] = (i > 0 ? terms[i - 1] : 0) - kStrandNodes[other] * terms[i];
  }
  return terms;
}

// What the term of this degree counts for at a point, in a polynomial of so many terms.
constexpr double PowerAtPoint(size_t points, size_t point, size_t degree, size_t terms) {
  if (point + 1 == points) return degree + 1 == terms ? 1 : 0;
  double power = 1;
  for (; degree > 0; --degree) power *= kStrandNodes[point];
  return power;
}

// For each of `count` pixels, the largest magnitude among its channels, each times its gain. NaN may be missed.
void FindPeaks(const float* const* pixels, size_t count, const float* gains, size_t channels, float* peaks);

// `pixels` points to the channels of `points` inputs. The results go to rows that are `point_stride` apart.
void TransformStrandInputs(size_t points, const float* const* pixels, size_t channels, float* to, size_t point_stride);

// `taps` points to `count` weights, in whole vectors, of each of points - 3 taps. Null stands for zeros.
void TransformStrandFilters(size_t points, const float* const* taps, size_t count, float* to, size_t point_stride);

struct StrandTile {
  size_t pixels;  // Those inside the image.
  size_t channels;
  size_t pixel_stride;
  float* y;
  const float* addend;  // Laid out like y, or null.
  const float* bias;
  float low;
  float high;
};

// False if a sum was not finite.
bool TransformStrandProducts(size_t points, const float* products, size_t point_stride, const StrandTile& tile);

}  // namespace mortise::aicore
