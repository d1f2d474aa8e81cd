#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "base/descriptor.hpp"

namespace mortise::host {

// A regular file that can be read for as long as this lives, even once it is deleted or has another renamed over it.
//
// What holds it is a mapping of its first page and not a descriptor, since a process has only about a thousand of
// those, and one model may have a file for each tensor. Nothing reads the mapping directly, so a file that is truncated
// gives an error and not SIGBUS.
//
// Any thread may use it. Errors give the cause but not the path.
class HeldFile {
 public:
  explicit HeldFile(const std::filesystem::path& path);
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile();

  // As it was when it was opened.
  uint64_t size() const { return size_; }
  void CheckRange(uint64_t offset, size_t size) const;

  // Throws if this range has been read before, and the file no longer has the same bytes there.
  void Read(uint64_t offset, std::span<char> bytes);
  // For callers that have a checksum of their own.
  void ReadUnchecked(uint64_t offset, std::span<char> bytes);

  // Call it once the first reading is done. Later reads are slower.
  void CloseDescriptor();

  // The whole file, for users who would rather share its pages between processes than be safe from changes to it.
  // It needs the descriptor.
  std::shared_ptr<void> Map();

 private:
  void ReadFromMapping(uint64_t offset, std::span<char> bytes);
  void ResizeMapping(size_t size);

  uint64_t size_ = 0;

  std::mutex mutex_;  // Guards all that follows.
  Descriptor descriptor_;
  void* mapping_ = nullptr;
  size_t mapped_size_ = 1;
  std::map<std::pair<uint64_t, size_t>, uint64_t> checksums_;  // By offset and size.
};

uint64_t Checksum(std::string_view bytes);

}  // namespace mortise::host
