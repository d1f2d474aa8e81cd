#include "planner/plan.hpp"

#include <algorithm>

namespace mortise::host {
namespace {

std::pair<Storage, size_t> StorageAndSize(const Replica& replica) {
  return {replica.data.storage(), replica.byte_size};
}

}  // namespace

Guard::Guard(ValueId id, const RunValue& held) : value(id), type(held.tensor.type), is_on_host(held.is_on_host()) {
  std::ranges::transform(held.replicas, std::back_inserter(replicas), StorageAndSize);
}

bool Guard::Holds(const RunValue& held, int64_t length) const {
  if (held.is_on_host() != is_on_host) return false;
  if (varying != nullptr) {
    const auto is_dense_in = [&](const Replica& replica, const auto& assumed) {
      return StorageAndSize(replica) == std::pair(assumed.first, varying->ByteSizeAt(length));
    };
    return varying->Describes(held.tensor, length) && std::ranges::equal(held.replicas, replicas, is_dense_in);
  }
  if (held.tensor.type != type) return false;
  if (!std::ranges::equal(held.replicas, replicas, {}, StorageAndSize)) return false;
  return !bytes || (held.tensor.data && held.tensor.bytes() == *bytes);
}

bool Plan::Suits(std::span<const RunValue> slots) const {
  const std::optional<int64_t> length = lengths ? lengths->In(slots) : 0;
  return length &&
         std::ranges::all_of(guards, [&](const Guard& guard) { return guard.Holds(slots[guard.value], *length); }) &&
         std::ranges::all_of(wishes, [&](const auto& wish) { return slots[wish.first].wish == wish.second; });
}

}  // namespace mortise::host
