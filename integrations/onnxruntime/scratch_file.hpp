#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "log.hpp"

namespace mortise::ort {

// A file without a name, which only this process can read, and which is gone with it. It is made by the first Append.
class ScratchFile {
 public:
  struct Range {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  explicit ScratchFile(const Log& log) : log_(log) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  // Their offset suits any type of element.
  Range Append(std::string_view bytes);
  // Gives its space back, if the file system can.
  void Free(Range range) const;
  // What opens it again. Empty while there is none.
  std::string path() const;

 private:
  void Create();

  const Log& log_;
  std::string folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace mortise::ort
