#include "registry/search_path.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/words.hpp"
#include "base/worker_process.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

const fs::path& ShippedFolder() {
  static const fs::path folder = PrivateDirectory() / "plugins";
  return folder;
}

}  // namespace

std::vector<fs::path> SearchPath(const std::vector<fs::path>& given, bool reads_environment, bool has_shipped_stores) {
  std::vector<fs::path> folders;
  for (const fs::path& folder : given) {
    std::error_code error;
    if (!fs::is_directory(folder, error)) {
      Reject("the plugin directory '", folder.native(), "' ",
             fs::exists(folder, error) ? "is a file; wanted the folder that holds it" : "does not exist");
    }
    folders.push_back(fs::absolute(folder));
  }
  if (const char* list = reads_environment ? std::getenv("MORTISE_PLUGIN_PATH") : nullptr) {
    for (const std::string_view entry : Words(list, ':')) {
      // An empty entry would mean the working directory, which is never searched.
      if (!entry.empty()) folders.push_back(fs::absolute(entry));
    }
  }
  if (has_shipped_stores) folders.push_back(ShippedFolder());
  return folders;
}

std::vector<fs::path> ResolveFolders(const std::vector<fs::path>& folders) {
  std::vector<fs::path> resolved;
  for (const fs::path& folder : folders) {
    std::error_code error;
    fs::path canonical = fs::weakly_canonical(folder, error);
    if (error) canonical = folder;
    if (!std::ranges::contains(resolved, canonical)) resolved.push_back(std::move(canonical));
  }
  return resolved;
}

std::set<fs::path> LibrariesIn(const fs::path& folder, std::error_code& error) {
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    std::error_code broken_link;
    if (entry.path().extension() == ".so" && !entry.is_directory(broken_link)) paths.insert(entry.path());
  }
  return paths;
}

bool IsShipped(const fs::path& library) {
  const auto is_it = [&](std::string_view store) { return library.filename() == StrCat("lib", store, ".so"); };
  return library.parent_path() == ShippedFolder() && std::ranges::any_of(Words(MORTISE_SHIPPED_STORES, ','), is_it);
}

}  // namespace mortise::host
