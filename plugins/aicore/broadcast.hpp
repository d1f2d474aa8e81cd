// y = activation(a op b), with NumPy's broadcasting.
#pragma once

#include "layout.hpp"
#include "simd/activation.hpp"
#include "simd/rows.hpp"
#include "team.hpp"

namespace mortise::aicore {

// `dims` with axes of extent 1 before them, as broadcasting aligns them with a result of `rank`.
Shape AlignedDims(Dims dims, size_t rank);
// Whether an operand can be broadcast to an NHWC result of `rank`. One of lower rank stays ND, which serves only if the
// two orders agree on it, as for [C, 1, 1].
bool MayJoinNhwc(Dims dims, size_t rank);

class BinaryLoop {
 public:
  // `y` has `dims` and `format`. Along its innermost axis, the stride of `a` and of `b` must be 0 or 1.
  BinaryLoop(Arithmetic arithmetic, const Activation& activation, Dims dims, int32_t format, const Strides& a,
             const Strides& b, size_t threads);

  // `c`, which kMulAdd adds, is laid out like `b`.
  void Run(ThreadPool pool, const float* a, const float* b, float* y, const float* c = nullptr) const;

 private:
  Arithmetic arithmetic_;
  Activation activation_;
  Walk matrices_;
  Walk::Axis row_;
  Walk::Axis column_;
  Team team_;
};

}  // namespace mortise::aicore
