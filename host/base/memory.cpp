#include "base/memory.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace mortise::host {

// This aligns by itself. posix_memalign needs a larger free block than the one that it leaves when it is freed, so with
// glibc a series of tensors of one size can make the heap grow without bound.
void* TryAllocate(size_t size, size_t alignment) noexcept {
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

std::shared_ptr<void> Slab::Allocate(size_t size) {
  if (AlignUp(size, kAlignment) > capacity_ - used_) return AllocateShared(size);
  char* block = static_cast<char*>(memory_.get()) + used_;
  used_ += AlignUp(size, kAlignment);
  const auto release_whole_pages = [memory = memory_, size](char* start) {
    const auto page = static_cast<size_t>(getpagesize());
    const size_t skipped = -reinterpret_cast<uintptr_t>(start) % page;
    if (size > skipped) madvise(start + skipped, (size - skipped) / page * page, MADV_DONTNEED);
  };
  return std::shared_ptr<char>(block, release_whole_pages);
}

}  // namespace mortise::host
