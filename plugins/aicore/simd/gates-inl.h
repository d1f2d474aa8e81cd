// The kernels of gates.hpp. layers.cpp includes this once for each instruction set.
#include "simd/gates.hpp"
#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// (1 - e) / (1 + e) with e = exp(-2|x|). That difference cancels near zero, where Taylor's series takes over.
HWY_INLINE Vector GateTanh(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector e = ExpOfNegative(hn::Mul(size, Splat(-2)));
  const Vector far = hn::CopySignToAbs(hn::Div(hn::Sub(Splat(1), e), hn::Add(Splat(1), e)), x);
  const Vector near = hn::Mul(x, Polynomial(hn::Mul(x, x), 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835));
  return hn::IfThenElse(hn::Lt(size, Splat(0.25F)), near, far);
}

// In two passes, since one vector's chain of dependent steps is otherwise too long for the processor to overlap it
// with the next.
inline void LstmGates(const float* gates, float* cell, float* hidden, size_t units) {
  for (size_t at = 0; at < units; at += kLanes) {
    const size_t lanes = units - at;
    const Vector kept = TimesSigmoid(Read(cell + at, lanes), Read(gates + 2 * units + at, lanes));
    const Vector added = TimesSigmoid(GateTanh(Read(gates + 3 * units + at, lanes)), Read(gates + at, lanes));
    Write(hn::Add(kept, added), cell + at, lanes);
  }
  for (size_t at = 0; at < units; at += kLanes) {
    const size_t lanes = units - at;
    Write(TimesSigmoid(GateTanh(Read(cell + at, lanes)), Read(gates + units + at, lanes)), hidden + at, lanes);
  }
}

inline void GruResetGate(const float* gates, const float* hidden, float* reset, size_t units) {
  for (size_t at = 0; at < units; at += kLanes) {
    const size_t lanes = units - at;
    Write(TimesSigmoid(Read(hidden + at, lanes), Read(gates + units + at, lanes)), reset + at, lanes);
  }
}

inline void GruGates(const float* gates, const float* recurrence, float* hidden, size_t units) {
  for (size_t at = 0; at < units; at += kLanes) {
    const size_t lanes = units - at;
    Vector candidate = Read(gates + 2 * units + at, lanes);
    if (recurrence != nullptr) {
      candidate = hn::Add(candidate, TimesSigmoid(Read(recurrence + at, lanes), Read(gates + units + at, lanes)));
    }
    const Vector update = TimesSigmoid(Splat(1), Read(gates + at, lanes));
    const Vector added = hn::Mul(hn::Sub(Splat(1), update), GateTanh(candidate));
    Write(hn::MulAdd(update, Read(hidden + at, lanes), added), hidden + at, lanes);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
