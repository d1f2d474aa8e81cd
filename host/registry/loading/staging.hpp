// Lets the loader open a snapshot's copies as if they lay in the plugin's folder.
//
// $ORIGIN is the folder in the name that a library is opened by. That name leads through /proc/self/fd and a descriptor
// of ours. While a Staging lives, the descriptor is on a temporary folder of links, which mirrors the real one but for
// the copies. From then on it is on the real folder, for whatever the plugin opens later.
#pragma once

#include <filesystem>
#include <string>

#include "registry/loading/snapshot.hpp"

namespace mortise::host {

// Only one may live at a time.
class Staging {
 public:
  // Tells a folder from any other that has had its name.
  static std::string KeyOf(const std::filesystem::path& folder);

  // Throws a filesystem_error if there is no temporary folder, or no /proc.
  explicit Staging(const Snapshot& snapshot);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // The name of the plugin's folder.
  std::string folder() const;

 private:
  struct TemporaryFolder {
    TemporaryFolder();
    ~TemporaryFolder();

    std::filesystem::path path;
  };

  TemporaryFolder root_;
  Descriptor real_;
  int number_;  // It stays open for good, and serves every plugin of that folder.
};

}  // namespace mortise::host
