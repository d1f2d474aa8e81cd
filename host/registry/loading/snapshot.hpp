// One version of a plugin: private copies of its library and of those that it bundles.
//
// Writing over a mapped library changes the code that is running, and the loader would take the new file for the one
// that it has. So a plugin is copied first. The trial in a worker, the host and every isolated session then load the
// same bytes, whatever happens to the files.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "base/descriptor.hpp"

namespace mortise::host {

// The files that something was made from, as they were then. A file that was missing counts too.
class Stamps {
 public:
  // Differs once the file has been written or replaced.
  static std::string IdentityOf(const std::filesystem::path& path);

  void Add(std::filesystem::path path, std::string identity) {
    stamps_.emplace_back(std::move(path), std::move(identity));
  }
  bool AreCurrent() const;
  auto fields(this auto& self) { return std::tie(self.stamps_); }

 private:
  std::vector<std::pair<std::filesystem::path, std::string>> stamps_;
};

struct Snapshot {
  struct Library {
    std::filesystem::path path;
    std::string name;  // By which it is needed, which is its soname. Empty for the plugin.
    uint64_t checksum = 0;

    auto fields(this auto& self) { return std::tie(self.path, self.name, self.checksum); }
  };

  // One that copies nothing, and is loaded from its file.
  static Snapshot InPlace(const std::filesystem::path& path);
  // It waits for a file that is being written. If the process has no means to copy it, the result is in place.
  static Snapshot Take(const std::filesystem::path& path);

  bool is_in_place() const { return libraries.empty(); }
  // For a worker, and in the worker once it has read the other fields.
  std::vector<int> Descriptors() const;
  void AdoptDescriptors(int first);

  std::filesystem::path path;
  std::string defect;              // Why it must not be loaded, if anything.
  std::vector<Library> libraries;  // The plugin first.
  // Those that the libraries name through $ORIGIN.
  std::vector<std::filesystem::path> search_folders;
  Stamps stamps;
  std::shared_ptr<const std::vector<Descriptor>> copies;  // Of each of `libraries`, in memory.

  auto fields(this auto& self) { return std::tie(self.path, self.libraries, self.search_folders); }
};

// Whether the file is there, or appears in a moment. Linkers and `install` delete a file before they write it anew.
bool AwaitFile(const std::filesystem::path& path);

}  // namespace mortise::host
