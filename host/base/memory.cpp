#include "base/memory.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace mortise::host {

// This aligns by itself. posix_memalign needs a larger free block than the one that it leaves when it is freed, so with
// glibc a series of tensors of one size can make the heap grow without bound.
void* TryAllocate(size_t size, size_t alignment) noexcept {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool is_large = size >= kHugePage;
  alignment = std::max(alignment, is_large ? kHugePage : sizeof(void*));
  size_t padded = 0;
  if (!std::has_single_bit(alignment) || __builtin_add_overflow(size, alignment, &padded)) return nullptr;
  char* block = static_cast<char*>(std::malloc(padded));
  if (block == nullptr) return nullptr;
  // The block's own address is kept just before the memory. malloc's alignment leaves room for that.
  const size_t offset = alignment - reinterpret_cast<uintptr_t>(block) % alignment;
  char* memory = block + offset;
  std::memcpy(memory - sizeof block, static_cast<void*>(&block), sizeof block);
  ASAN_POISON_MEMORY_REGION(memory + size, alignment - offset);
  // Weights and arenas are streamed through in every run, and huge pages spare those passes their TLB misses.
  if (is_large) madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return memory;
}

void Deallocate(void* memory) noexcept {
  if (memory != nullptr) std::free(static_cast<void**>(memory)[-1]);
}

std::shared_ptr<void> AllocateShared(size_t size, size_t alignment) {
  void* memory = TryAllocate(size, alignment);
  if (memory == nullptr) Throw(Code::kOutOfMemory, "out of memory: cannot allocate ", size, " bytes");
  return {memory, Deallocate};
}

}  // namespace mortise::host
