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

bool Guard::Holds(const RunValue& held) const {
  if (held.tensor.type != type || held.is_on_host() != is_on_host) return false;
  if (!std::ranges::equal(held.replicas, replicas, {}, StorageAndSize)) return false;
  return !bytes || (held.tensor.data && held.tensor.bytes() == *bytes);
}

}  // namespace mortise::host
