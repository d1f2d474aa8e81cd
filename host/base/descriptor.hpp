#pragma once

#include <utility>

namespace mortise::host {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  // Returns false and sets errno if it fails. A network file system may report a lost write only here.
  bool Close();

 private:
  int number_;
};

// Keep one alive around every call that opens a descriptor. A new descriptor gets the lowest free number, so in a
// process that has closed standard error it would be 2, and would receive whatever that process logs.
//
// While any guard lives, on any thread, placeholders occupy those of 0, 1 and 2 that are closed. Reading or writing a
// placeholder fails with EBADF, as it did before. Guards leave errno unchanged.
class StandardStreamsGuard {
 public:
  StandardStreamsGuard();
  StandardStreamsGuard(const StandardStreamsGuard&) = delete;
  StandardStreamsGuard& operator=(const StandardStreamsGuard&) = delete;
  ~StandardStreamsGuard();
};

// open(2) with O_CLOEXEC, under a guard. If the result is not open, errno says why.
Descriptor OpenDescriptor(const char* path, int flags, unsigned mode = 0);

}  // namespace mortise::host
