// The kernel of response_norm.hpp. elementary.cpp includes this once for each instruction set, after elementary-inl.h.
#include <cmath>

#include "simd/common-inl.h"
#include "simd/response_norm.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

HWY_NOINLINE inline float ResponseInDouble(const ResponseNorm& norm, float x, Neighbours neighbours, size_t at) {
  double sum = 0;
  for (size_t i = 0; i < neighbours.count; ++i, at += neighbours.stride)
    sum += static_cast<double>(neighbours.first[at]) * neighbours.first[at];
  return static_cast<float>(x / std::pow(norm.bias + norm.weight * sum, norm.beta));
}

inline void DivideByNeighbours(const ResponseNorm& norm, const float* x, Neighbours neighbours, float* y,
                               size_t count) {
  const Vector bias = Splat(norm.bias);
  const Vector weight = Splat(norm.weight);
  const float beta = norm.beta;
  const auto is_moderate = [](Vector v) { return hn::And(hn::Gt(v, Splat(0x1p-60F)), hn::Lt(v, Splat(kInfinity))); };
  for (size_t at = 0; at < count; at += kLanes) {
    const size_t lanes = count - at;
    Vector sum = Splat(0);
    for (size_t i = 0; i < neighbours.count; ++i) {
      const Vector neighbour = Read(neighbours.first + i * neighbours.stride + at, lanes);
      sum = hn::MulAdd(neighbour, neighbour, sum);
    }
    const Vector base = hn::MulAdd(sum, weight, bias);
    const Vector root = hn::Sqrt(base);
    // Nearly every model has the default exponent, which two roots give far sooner than a logarithm.
    const Vector divisor = beta == 0.75F ? hn::Mul(root, hn::Sqrt(root)) : Power(base, Splat(beta));
    if (HWY_LIKELY(hn::AllTrue(kFloats, hn::And(is_moderate(base), is_moderate(divisor))))) {
      Write(hn::Div(Read(x + at, lanes), divisor), y + at, lanes);
      continue;
    }
    // A square or a power may have left the range of float32, though the result does not.
    for (size_t i = at; i < at + kLanes && i < count; ++i) y[i] = ResponseInDouble(norm, x[i], neighbours, i);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
