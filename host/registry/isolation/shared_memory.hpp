#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "base/descriptor.hpp"

namespace mortise::host {

// A file without a name, so that it goes with the last process that has it, however those end. Its size counts
// against `ulimit -f`, so what is freed is used again.
class SharedMemory {
 public:
  struct Piece {
    uint64_t offset;
    uint64_t size;
  };

  SharedMemory();

  int descriptor() const { return file_.get(); }
  Piece Reserve(size_t size);
  void Free(Piece piece);

 private:
  Descriptor file_;
  uint64_t file_size_ = 0;
  std::map<uint64_t, uint64_t> reserved_;  // Sizes by offset.
};

// Throws when there is no room. The result unmaps it.
std::shared_ptr<void> MapShared(int descriptor, SharedMemory::Piece piece);

}  // namespace mortise::host
