#include "runtime/buffer_pool.hpp"

#include <algorithm>

namespace mortise::host {

Buffer BufferPool::Take(Space space, size_t size, size_t alignment) {
  const auto is_free = [&](const Buffer& buffer) { return buffer.is_sole_owner() && buffer.storage().space == space; };
  for (const Buffer& buffer : buffers_) {
    const bool fits = buffer.capacity() >= size && buffer.capacity() / 2 <= size;
    const bool is_aligned = space != Space() || reinterpret_cast<uintptr_t>(buffer.get()) % alignment == 0;
    if (is_free(buffer) && fits && is_aligned) return buffer;
  }
  const size_t outgrown =
      std::erase_if(buffers_, [&](const Buffer& buffer) { return is_free(buffer) && buffer.capacity() < size; });
  return buffers_.emplace_back(stores_.Allocate(space, outgrown > 0 ? WithRoomToGrow(size) : size, alignment));
}

}  // namespace mortise::host
