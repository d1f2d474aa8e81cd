#include "attention/batch_row.hpp"

#include <array>
#include <cmath>

#include "simd/few_rows.hpp"

namespace mortise::aicore {
namespace {

bool AreAllMasked(const BatchRow& row, size_t head, size_t query) {
  const View& mask = row.operands.mask;
  const Range keys = row.Visible(query);
  if (mask.data == nullptr) return keys.size() == 0;
  for (int64_t key = keys.begin; key < keys.end; ++key) {
    const bool is_masked = mask.element_size == 1 ? *row.At<uint8_t>(mask, head, query, key) == 0
                                                  : *row.At(mask, head, query, key) == -kInfinity;
    if (!is_masked) return false;
  }
  return true;
}

}  // namespace

void BatchRow::Finish(size_t head, size_t query, float sum) const {
  using enum Scoring::Undefined;
  if (sum > 0 || scoring.undefined == kZero) return;
  const bool is_zero = scoring.undefined == kZeroIfAllMasked && AreAllMasked(*this, head, query);
  std::fill_n(At(operands.y, head, query), tiling.value_size, is_zero ? 0 : NAN);
}

void BatchRow::Merge(size_t head, size_t query, const RunningSoftmax* parts, const float* means) const {
  const size_t count = tiling.key_parts;
  const float largest = std::ranges::max(Span(parts, count), {}, &RunningSoftmax::largest).largest;
  std::array<float, Tiling::kMostKeyParts> weights{};
  float sum = 0;
  for (size_t i = 0; i < count; ++i) {
    weights[i] = parts[i].sum == 0 ? 0 : parts[i].sum * std::exp(parts[i].largest - largest);
    sum += weights[i];
  }
  for (float& weight : Span(weights.data(), count)) weight = sum > 0 ? weight / sum : 0;
  MultiplyFewRows({.a = {weights.data(), 1, count, 0, 1},
                   .b = {means, count, tiling.value_size, tiling.value_size, 1},
                   .c = At(operands.y, head, query)});
  Finish(head, query, sum);
}

}  // namespace mortise::aicore
