#include "registry/isolation/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/file_size_limit.hpp"
#include "base/memory.hpp"

namespace mortise::host {
namespace {

[[noreturn]] void NoSharedMemory(size_t size) {
  Throw(Code::kOutOfMemory, "cannot share ", size, " bytes with a worker: ", DescribeFileError(errno));
}

}  // namespace

SharedMemory::SharedMemory() {
  const StandardStreamsGuard guard;
  file_ = Descriptor(memfd_create("mortise", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file_.is_open()) NoSharedMemory(0);
  // If a worker could shrink it, the host would die of SIGBUS.
  fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK);
}

SharedMemory::Piece SharedMemory::Reserve(size_t size) {
  // Unlike the heap, a file is given any size, and the process is killed when it comes to use it.
  static const auto physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  errno = ENOMEM;
  if (size > physical) NoSharedMemory(size);
  // The first gap that is large enough, or else the end.
  Piece piece{0, AlignUp(std::max<size_t>(size, 1), getpagesize())};
  for (const auto& [offset, taken] : reserved_) {
    if (piece.offset + piece.size <= offset) break;
    piece.offset = offset + taken;
  }
  if (const uint64_t end = piece.offset + piece.size; end > file_size_) {
    if (ResizeWithoutSignal(file_.get(), static_cast<off_t>(end)) != 0) NoSharedMemory(size);
    file_size_ = end;
  }
  reserved_[piece.offset] = piece.size;
  return piece;
}

void SharedMemory::Free(Piece piece) {
  reserved_.erase(piece.offset);
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(piece.offset),
            static_cast<off_t>(piece.size));
}

std::shared_ptr<void> MapShared(int descriptor, SharedMemory::Piece piece) {
  void* memory =
      mmap(nullptr, piece.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(piece.offset));
  if (memory == MAP_FAILED) NoSharedMemory(piece.size);
  return {memory, [size = piece.size](void* mapped) { munmap(mapped, size); }};
}

}  // namespace mortise::host
