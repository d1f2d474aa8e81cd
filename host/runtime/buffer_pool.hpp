#pragma once

#include <vector>

#include "graph/buffer.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// Buffers for the values that a run keeps in a store's memory or format. Allocating on a device is slow, and a loop
// wants the same sizes in every iteration. A buffer is free again once the pool has the only copy of it.
// One thread at a time may take buffers, and any may let go of one.
class BufferPool {
 public:
  explicit BufferPool(const StoreSet& stores) : stores_(stores) {}

  Buffer Take(Space space, size_t size, size_t alignment);

 private:
  const StoreSet& stores_;
  std::vector<Buffer> buffers_;
};

// The capacity for a buffer that replaces one which has become too small. A decoder's shapes grow a little at every
// step, and should not allocate at each.
constexpr size_t WithRoomToGrow(size_t size) { return size + size / 4; }

}  // namespace mortise::host
