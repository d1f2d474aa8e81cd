// com.microsoft's MurmurHash3: Austin Appleby's 32-bit hash, by which scikit-learn's FeatureHasher chooses columns.
#include <bit>

#include "ml/column.hpp"

namespace mortise::aicpu {
namespace {

uint32_t Murmur32(std::string_view bytes, uint32_t seed) {
  uint32_t hash = seed;
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    const bool is_whole = bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at) == sizeof word;
    hash ^= std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (is_whole) hash = std::rotl(hash, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

}  // namespace

// `positive` decides only whether the same bits are called uint32 or int32.
void MurmurHash3(const KernelContext& context) {
  const Column keys(context.Input(0));
  const auto seed = static_cast<uint32_t>(context.node().IntAttr("seed"));
  auto* hashes = context.Output(0, context.Input(0).dims()).mutable_data<uint32_t>();
  for (int64_t i = 0; i < keys.size(); ++i) hashes[i] = Murmur32(keys[i], seed);
}

}  // namespace mortise::aicpu
