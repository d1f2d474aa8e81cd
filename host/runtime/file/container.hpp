// The outer layout of a .mtm file: a header, the description, and aligned sections.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/held_file.hpp"
#include "base/memory.hpp"
#include "graph/buffer.hpp"
#include "model.pb.h"

namespace mortise::host {

class ContainerWriter {
 public:
  proto::ModelFile& description() { return description_; }

  // Equal bytes share one section. It keeps `data` alive, which may be null.
  proto::Blob Add(const Buffer& data, size_t size);
  void Write(const std::filesystem::path& path) const;

 private:
  proto::ModelFile description_;
  std::vector<Buffer> sections_;
  std::multimap<uint64_t, uint32_t> by_checksum_;
  size_t end_ = 0;
};

// Any thread may use it.
class ContainerReader {
 public:
  // Throws unless the header and the description are whole. With `maps`, sections are not copied out of the file.
  ContainerReader(const std::filesystem::path& path, bool maps);

  const proto::ModelFile& description() const { return description_; }
  // Checks a section whenever it has to read it. Those who ask for the same one share it.
  Buffer Get(const proto::Blob& blob);
  void CloseDescriptor() { file_.CloseDescriptor(); }

 private:
  std::shared_ptr<void> Read(const proto::Section& section);

  HeldFile file_;
  std::shared_ptr<void> mapping_;  // Null unless it maps.
  uint64_t sections_start_ = 0;
  proto::ModelFile description_;
  std::mutex mutex_;
  Slab small_sections_;
  std::vector<std::weak_ptr<void>> sections_;
};

}  // namespace mortise::host
