// What is in a library, learnt by loading it in a worker.
#pragma once

#include <filesystem>

#include "base/channel.hpp"
#include "registry/isolation/messages.hpp"

namespace mortise::host {

// Why a library, or one store in it, cannot be used.
struct Rejection {
  std::string store;  // Empty if it is about the whole library, or the store has no name.
  Code code;
  std::string reason;

  auto fields(this auto& self) { return std::tie(self.store, self.code, self.reason); }
};

struct DescribedStore {
  std::string name;
  std::string version;
  std::string compatibility_key;
  uint32_t flags;
  bool has_fusion;
  bool has_infer;
  bool has_lengths;
  bool has_device;
  std::vector<OpEntry> ops;
  std::vector<std::string> devices;
  std::vector<MemorySpaceInfo> memory_spaces;
  std::vector<Target> targets;

  bool lacks_device() const { return has_device && devices.empty(); }
  auto fields(this auto& self) {
    return std::tie(self.name, self.version, self.compatibility_key, self.flags, self.has_fusion, self.has_infer,
                    self.has_lengths, self.has_device, self.ops, self.devices, self.memory_spaces, self.targets);
  }
};

struct LibraryDescription {
  std::vector<std::string> names;  // Of its stores, also those that are rejected.
  std::vector<DescribedStore> stores;
  std::vector<Rejection> rejections;
  bool has_died = false;
};

LibraryDescription DescribeLibrary(const LoadRequest& request, Seconds time_limit);

// The worker's side.
void ServeDescription(const Channel& host);

// The libraries that are known to load without harm, with the names of their stores. Without a folder, or with one
// that cannot be written, it remembers nothing.
class ProbeCache {
 public:
  explicit ProbeCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<std::vector<std::string>> Find(const LoadRequest& request) const;
  void Remember(const LoadRequest& request, const std::vector<std::string>& names) const;

 private:
  std::filesystem::path FileFor(const LoadRequest& request) const;

  std::filesystem::path folder_;
};

}  // namespace mortise::host
