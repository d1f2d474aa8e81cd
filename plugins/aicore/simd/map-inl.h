// The loops of the element-wise kernels. Highway includes this once for each instruction set, hence the toggling guard.
#if defined(MORTISE_AICORE_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MORTISE_AICORE_MAP_INL_H
#undef MORTISE_AICORE_MAP_INL_H
#else
#define MORTISE_AICORE_MAP_INL_H
#endif

#include <type_traits>

#include "simd/activation.hpp"
#include "simd/common-inl.h"
#include "simd/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Applies `function`, and then the scale and shift of `activation`. A function's steps depend on each other, so only
// several vectors at once keep the arithmetic units busy.
template <class Function>
HWY_NOINLINE HWY_FLATTEN void MapRows(const Activation& activation, const float* from, float* to, size_t rows,
                                      size_t count, size_t stride, const Function function) {
  const Vector scale = Splat(activation.scale);
  const Vector shift = Splat(activation.shift);
  const auto scaled = [&](Vector x) { return hn::MulAdd(function(x), scale, shift); };
  for (; rows > 0; --rows, from += stride, to += stride) {
    size_t at = 0;
    for (; at + kPanelWidth <= count; at += kPanelWidth) {
      Vector x[kPanelVectors];
      MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) x[v] = scaled(Read(from + at + v * kLanes));
      MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) Write(x[v], to + at + v * kLanes);
    }
    for (; at < count; at += kLanes) WriteEnd(scaled(ReadEnd(from + at, count - at)), to + at, count - at);
  }
}

HWY_INLINE Vector ReadRow(Row row, size_t offset, size_t lanes) {
  return row.repeats ? Splat(*row.data) : ReadEnd(row.data + offset, lanes);
}

// y = function(a, b) or function(a, b, c), in rows that follow one another.
template <class Function>
HWY_INLINE void ZipRows(Row a, Row b, Row c, float* y, size_t count, size_t rows, const Function& function) {
  const auto compute = [&](size_t at, size_t lanes) {
    if constexpr (std::is_invocable_v<Function, Vector, Vector>) {
      return function(ReadRow(a, at, lanes), ReadRow(b, at, lanes));
    } else {
      return function(ReadRow(a, at, lanes), ReadRow(b, at, lanes), ReadRow(c, at, lanes));
    }
  };
  for (; rows > 0; --rows, a.data += a.stride, b.data += b.stride, c.data += c.stride, y += count) {
    size_t at = 0;
    // Asking whether each operand repeats costs more than the arithmetic of one vector, so several share the answers.
    for (; at + kPanelWidth <= count; at += kPanelWidth) {
      Vector x[kPanelVectors];
      MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) x[v] = compute(at + v * kLanes, kLanes);
      MORTISE_UNROLLED for (size_t v = 0; v < kPanelVectors; ++v) Write(x[v], y + at + v * kLanes);
    }
    for (; at < count; at += kLanes) WriteEnd(compute(at, count - at), y + at, count - at);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
