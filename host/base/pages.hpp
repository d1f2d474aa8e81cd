#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace mortise::host {

// For memory that is about to be written whole. One call costs about half of the page faults that it prevents.
inline void PopulatePages(void* memory, size_t size) noexcept {
  // MADV_POPULATE_WRITE, which older headers lack. Linux before 5.14 refuses it, and the pages then fault as usual.
  constexpr int kPopulateWrite = 23;
  constexpr size_t kLeastWorthACall = 32 << 10;
  if (size < kLeastWorthACall) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(memory) % static_cast<size_t>(getpagesize());
  madvise(static_cast<char*>(memory) - into_page, size + into_page, kPopulateWrite);
}

}  // namespace mortise::host
