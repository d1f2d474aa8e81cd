#pragma once

#include <map>
#include <mutex>

#include "graph/buffer.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// Buffers for the values that runs keep in a store's memory. Allocating there is slow, and a loop wants the same sizes
// in every iteration. Any thread may use it.
class BufferPool {
 public:
  explicit BufferPool(const StoreSet& stores) : stores_(stores) {}

  // It comes back when its last copy is gone, which must be before the pool is.
  Buffer Take(Space space, size_t size, const RunControl& control);

 private:
  using Buffers = std::multimap<std::pair<Space, size_t>, Buffer>;  // By space and capacity.
  struct Loan;

  const StoreSet& stores_;
  std::mutex mutex_;
  Buffers idle_;
};

// The capacity for a buffer that replaces one which has become too small. A decoder's shapes grow a little at every
// step, and should not allocate at each.
constexpr size_t WithRoomToGrow(size_t size) { return size + size / 4; }

}  // namespace mortise::host
