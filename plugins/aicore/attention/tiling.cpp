#include "attention/tiling.hpp"

#include <algorithm>
#include <numeric>

#include "simd/attention.hpp"

namespace mortise::aicore {
namespace {

// In keys. A packed tile stays in the second-level cache, and one that is read in place in the first.
constexpr size_t kLargestPackedTile = 512;
constexpr size_t kUnpackedTile = 128;
constexpr size_t kMostHeadsInGroup = 16;
// With more rows, there are items enough without parts of the keys.
constexpr size_t kMostPartedRows = 64;

bool IsContiguousOneWay(const View& x) { return std::min(x.strides[View::kRows], x.strides[View::kColumns]) <= 1; }

size_t CountKeyParts(size_t keys) {
  return std::clamp<size_t>(DivideUp(keys, kUnpackedTile), 1, Tiling::kMostKeyParts);
}

size_t ChooseGroup(const AttentionOperands& operands) {
  const size_t heads = operands.y.extents[kHeadAxis];
  if (heads == 0) return 1;
  const size_t sharing = std::gcd(heads / operands.k.extents[kHeadAxis], heads / operands.v.extents[kHeadAxis]);
  size_t group = std::min(sharing, kMostHeadsInGroup);
  while (sharing % group != 0) --group;
  return group;
}

size_t ChoosePackedTile(size_t keys, const Scoring& scoring) {
  if (scoring.before == kUnlimited && scoring.after == kUnlimited) {
    return EvenShare(keys, kLargestPackedTile, kCacheLineFloats);
  }
  // Half of each tile on the diagonal is hidden, but a narrow tile spends more on its softmax.
  constexpr size_t kNarrowest = 64;
  return std::min(RoundUp(DivideUp(keys, 8), kNarrowest), kLargestPackedTile / 2);
}

}  // namespace

Tiling::Tiling(const AttentionOperands& operands, const Scoring& scoring, const Microkernel& for_values)
    : batch(operands.y.Count(kHeadAxis)),
      heads(operands.y.extents[kHeadAxis]),
      queries(operands.y.rows()),
      keys(operands.v.rows()),
      key_size(operands.k.columns()),
      value_size(operands.y.columns()),
      value_kernel(&for_values),
      group(ChooseGroup(operands)),
      packs(queries > kMostUnpackedRows || !IsContiguousOneWay(operands.k) || !IsContiguousOneWay(operands.v)),
      tile(keys == 0 ? 0 : std::min(keys, packs ? ChoosePackedTile(keys, scoring) : kUnpackedTile)),
      key_parts(packs || rows() > kMostPartedRows ? 1 : CountKeyParts(keys)) {}

size_t Tiling::Work() const {
  const size_t cached = PackedSize(key_size, keys) + value_kernel->PackedSize(keys, value_size);
  return groups() * std::max(group * queries, kElementWork) * cached;
}

// Each part packs its keys and values again, so groups are cut only if they are too few or too large.
size_t Tiling::CountQueryParts(const Team& team) const {
  const size_t for_threads = std::min(DivideUp(team.pieces(), groups()), DivideUp(queries, kQueriesAtOnce));
  return std::max(for_threads, DivideUp(queries, kMostItemRows / group));
}

size_t Tiling::scores_size() const { return (packs ? kQueriesAtOnce : kMostFewRows) * scores_stride(); }

size_t Tiling::scratch_size() const {
  const size_t packed = PackedSize(key_size, tile) + value_kernel->PackedSize(tile, value_size);
  return RoundUp(scores_size() + (packs ? packed : kMostFewRows * key_size), kCacheLineFloats);
}

size_t Tiling::partials_size() const {
  return std::min(rows(), kMostPartedRows) * key_parts * (value_size + sizeof(RunningSoftmax) / sizeof(float));
}

size_t Tiling::LargestWorkspace(const Team& team) const {
  Tiling prompt = *this;
  prompt.packs = true;
  prompt.tile = std::min(keys, kLargestPackedTile);
  Tiling step = *this;
  step.packs = false;
  step.tile = std::min(keys, kUnpackedTile);
  step.key_parts = CountKeyParts(keys);
  const size_t for_step = team.size() * step.scratch_size() + RoundUp(step.partials_size(), kCacheLineFloats);
  return std::max(team.size() * prompt.scratch_size(), for_step);
}

}  // namespace mortise::aicore
