// The kinds of Activation and Arithmetic that have a translation unit of their own. Activate and Combine call these.
#pragma once

#include "simd/activation.hpp"
#include "simd/rows.hpp"

namespace mortise::aicore {

void ActivateElementary(const Activation& activation, const float* from, float* to, size_t rows, size_t count,
                        size_t stride);
void CombineElementary(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows);

}  // namespace mortise::aicore
