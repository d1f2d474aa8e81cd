// A matrix product with so few rows, as in a decoding step, that packing its right side would cost more than it saves.
#pragma once

#include <cstddef>

#include "simd/copy.hpp"

namespace mortise::aicore {

inline constexpr size_t kMostFewRows = 3;

// c = a * b, or c += a * b.
struct FewRowsArgs {
  StridedMatrix a;  // Up to kMostFewRows contiguous rows.
  StridedMatrix b;  // Either its rows or its columns are contiguous. It is read once.
  float* c;
  size_t c_stride = 0;
  bool accumulates = false;
  // As many contiguous floats as b has, which the caller reads soon. They are fetched into cache meanwhile.
  const float* upcoming = nullptr;
};
void MultiplyFewRows(const FewRowsArgs& args);

// A GEMV: c = a * b for one row a.
inline void RunGemv(const float* a, const StridedMatrix& b, float* c) { MultiplyFewRows({{a, 1, b.rows, 0, 1}, b, c}); }

}  // namespace mortise::aicore
