// What the attention operators ask of their operands.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "attention/attender.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {

// Accepts a node whose inputs at these positions are absent or float32.
inline Status CheckFloat32Inputs(Node node, std::initializer_list<size_t> positions) {
  for (const size_t position : positions) {
    if (const Value input = node.Input(position); input && input.type() != DataType::kFloat32) {
      return Refuse("input ", position, " is ", input.type(), "; only float32 is implemented");
    }
  }
  return Ok();
}

// Views an operand that has an axis of heads, or has them merged with the features, as [batch, heads, tokens,
// features].
inline View ViewByHeads(Value x, int64_t heads) {
  if (x.rank() == 4) return View(x);
  if (x.rank() != 3) Fail("'", x.name(), "' has shape ", x.dims(), "; wanted 3 or 4 axes");
  if (heads <= 0 || x.dim(2) % heads != 0) Fail("the count of heads is ", heads, "; wanted a divisor of ", x.dim(2));
  return SplitHeads(View(x), heads);
}

inline constexpr size_t kBatchAxis = kHeadAxis - 1;

// The heads of one token, as rows.
struct TokenHeads {
  TokenHeads(const View& x, size_t batch_row, size_t token)
      : data(x.Sliced(kBatchAxis, batch_row, 1).Sliced(View::kRows, token, 1).As()),
        matrix{data, x.extents[kHeadAxis], x.columns(), x.strides[kHeadAxis], 1} {}

  float* data;
  StridedMatrix matrix;
};

}  // namespace mortise::aicore
