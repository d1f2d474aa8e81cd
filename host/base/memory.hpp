#pragma once

#include <cstddef>
#include <memory>

namespace mortise::host {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

inline constexpr size_t kHugePage = size_t{2} << 20;

constexpr size_t AlignUp(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// Uninitialised. Null when memory has run out, but never because `size` is 0.
void* TryAllocate(size_t size, size_t alignment) noexcept;
// Takes null too.
void Deallocate(void* memory) noexcept;

// Throws when memory has run out.
std::shared_ptr<void> AllocateShared(size_t size, size_t alignment = kAlignment);

// Lays small blocks end to end, so that they share huge pages, which cost far fewer page faults than their own would.
// A block may outlive the slab, and gives its pages back when it is freed. No address is handed out twice.
class Slab {
 public:
  // Pages take memory only once they are written.
  explicit Slab(size_t capacity = 0) : memory_(AllocateShared(capacity)), capacity_(capacity) {}

  // Once the slab is used up, this is AllocateShared. Calls may not overlap.
  std::shared_ptr<void> Allocate(size_t size);

 private:
  std::shared_ptr<void> memory_;
  size_t capacity_;
  size_t used_ = 0;
};

}  // namespace mortise::host
