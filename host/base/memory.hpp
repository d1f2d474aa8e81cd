#pragma once

#include <cstddef>
#include <memory>

namespace mortise::host {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

constexpr size_t AlignUp(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// Uninitialised. Null when memory has run out, but never because `size` is 0.
void* TryAllocate(size_t size, size_t alignment) noexcept;
// Takes null too.
void Deallocate(void* memory) noexcept;

// Throws when memory has run out.
std::shared_ptr<void> AllocateShared(size_t size, size_t alignment = kAlignment);

}  // namespace mortise::host
