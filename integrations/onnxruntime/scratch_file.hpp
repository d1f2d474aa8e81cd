#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "log.hpp"

namespace mortise::ort {

// A file without a name, which only this process can read, and which is gone with it. It is made by the first Append.
class ScratchFile {
 public:
  explicit ScratchFile(const Log& log) : log_(log) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  // Returns their offset, which suits any type of element.
  uint64_t Append(std::string_view bytes);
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
