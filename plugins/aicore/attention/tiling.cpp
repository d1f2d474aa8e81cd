#include "attention/tiling.hpp"

#include <algorithm>
#include <numeric>

#include "simd/attention.hpp"
#include "simd/few_rows.hpp"

namespace mortise::aicore {
namespace {

// In keys. A packed tile stays in the second-level cache, and one that is read in place in the first.
constexpr size_t kLargestPackedTile = 512;
constexpr size_t kUnpackedTile = 128;
// With so few queries, as in a decoding step, packing costs more than it saves.
constexpr size_t kMostUnpackedQueries = 2;
constexpr size_t kMostHeadsInGroup = 16;
// With more rows, there are items enough without parts of the keys.
constexpr size_t kMostPartedRows = 64;

bool IsContiguousOneWay(const View& x) { return std::min(x.strides[View::kRows], x.strides[View::kColumns]) <= 1; }

// Several are an even number, which two threads share equally.
size_t CountKeyParts(size_t keys) {
  return keys <= kUnpackedTile ? 1 : std::min(RoundUp(DivideUp(keys, kUnpackedTile), 2), Tiling::kMostKeyParts);
}

// Their scaled queries take no more memory than packed keys would.
size_t MostUnpackedHeads(size_t keys) { return std::clamp(keys, kMostFewRows, Tiling::kQueriesAtOnce); }

size_t ChooseGroup(const AttentionOperands& operands, size_t most) {
  const size_t heads = operands.y.extents[kHeadAxis];
  if (heads == 0) return 1;
  const size_t sharing = std::gcd(heads / operands.k.extents[kHeadAxis], heads / operands.v.extents[kHeadAxis]);
  size_t group = std::min(sharing, most);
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
      packs(queries > kMostUnpackedQueries || !IsContiguousOneWay(operands.k) || !IsContiguousOneWay(operands.v)),
      group(ChooseGroup(operands, packs ? kMostHeadsInGroup : MostUnpackedHeads(keys))),
      tile(keys == 0 ? 0 : std::min(keys, packs ? ChoosePackedTile(keys, scoring) : kUnpackedTile)),
      key_parts(packs || rows() > kMostPartedRows ? 1 : CountKeyParts(keys)) {}

size_t Tiling::Work() const {
  const size_t cached = PackedSize(key_size, keys) + value_kernel->PackedSize(keys, value_size);
  return groups() * std::max(group * queries, kElementWork) * cached;
}

// Each part packs its keys and values again, so the queries of groups are cut only if the groups are too few or too
// large.
size_t Tiling::CountQueryParts(const Team& team) const {
  if (!packs) return 1;
  const size_t for_threads = std::min(DivideUp(team.pieces(), groups()), DivideUp(queries, kQueriesAtOnce));
  return std::max(for_threads, DivideUp(queries, kMostItemRows / group));
}

// The heads of a growing cache lie between one another, so only an item that has them all reads memory in order.
size_t Tiling::HeadsInItem(const Team& team) const {
  if (packs) return group;
  const size_t for_threads = DivideUp(heads / group, DivideUp(team.size(), batch * key_parts));
  return EvenShare(heads / group, std::min(for_threads, MostUnpackedHeads(keys) / group)) * group;
}

size_t Tiling::scores_size() const { return (packs ? kQueriesAtOnce : MostUnpackedHeads(keys)) * scores_stride(); }

size_t Tiling::scratch_size() const {
  const size_t packed = PackedSize(key_size, tile) + value_kernel->PackedSize(tile, value_size);
  return RoundUp(scores_size() + (packs ? packed : MostUnpackedHeads(keys) * key_size), kCacheLineFloats);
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
