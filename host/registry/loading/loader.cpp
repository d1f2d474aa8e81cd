#include "registry/loading/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/dll/shared_library.hpp>
#include <cstring>
#include <map>
#include <mutex>
#include <ranges>

#include "base/error.hpp"
#include "base/wire.hpp"
#include "registry/loading/staging.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

struct Loaded {
  std::mutex mutex;
  std::map<std::string, EntryPoint*> versions;
  std::map<std::string, Snapshot::Library> bundled;  // By soname.
  std::map<fs::path, size_t> loads_by_path;
  size_t staged_count = 0;
};

// It is never destroyed, since the libraries never are.
Loaded& TheLoaded() {
  static Loaded& loaded = *new Loaded;
  return loaded;
}

// The loader knows a library by the name that it was opened under. This spells a separator differently for each number.
std::string Separator(size_t number) {
  std::string text = "/";
  for (; number > 0; number /= 2) text += number % 2 == 0 ? "/" : "./";
  return text;
}

// The loader has only words for its failures. They are kept, after ours for the usual ones.
std::string ExplainLoadFailure(const fs::path& path, std::string_view message) {
  const std::string own_prefix = path.native() + ": ";
  const bool is_about_itself = message.starts_with(own_prefix);
  if (is_about_itself) message.remove_prefix(own_prefix.size());
  const char* cause = "it cannot be loaded";
  if (message.contains("undefined symbol")) {
    cause = "it has an unresolved symbol";
  } else if (!is_about_itself && message.contains("cannot open shared object")) {
    cause = "a dependency is missing";
  } else if (is_about_itself && (message.contains("ELF") || message.contains("file too short"))) {
    cause = "it is not a shared library for this machine";
  }
  return StrCat(cause, " (", message, ")");
}

// `folder` ends in a separator, and stands for that of `path`.
EntryPoint& Open(const std::string& folder, const fs::path& path) {
  namespace dll = boost::dll;
  const std::string name = folder + path.filename().native();
  std::error_code error;
  const dll::shared_library library(name, dll::load_mode::rtld_now | dll::load_mode::rtld_local, error);
  if (error) {
    const char* words = dlerror();
    std::string message = words != nullptr ? words : error.message();
    boost::replace_all(message, folder, (path.parent_path() / "").native());
    Throw(Code::kFailed, ExplainLoadFailure(path, message));
  }
  if (!library.has(MORTISE_ENTRY_POINT)) Throw(Code::kFailed, "it has no entry point " MORTISE_ENTRY_POINT);
  dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  return library.get<EntryPoint>(MORTISE_ENTRY_POINT);
}

void RequireSameBundledLibraries(const Snapshot& snapshot, const Loaded& loaded) {
  for (const Snapshot::Library& library : snapshot.libraries) {
    const auto known = loaded.bundled.find(library.name);
    if (known == loaded.bundled.end() || known->second.checksum == library.checksum) continue;
    Throw(Code::kFailed, "it bundles another ", library.name, " than the one that this process has loaded from ",
          known->second.path.native(), ", and the loader would give it that one. Give the library a new soname, ",
          "or isolate the store");
  }
}

// A spelling of the plugin's folder under which no version of it has been loaded.
std::string FreshFolderName(const fs::path& path, Loaded& loaded) {
  return path.parent_path().native() + Separator(loaded.loads_by_path[path]++);
}

EntryPoint& OpenInPlace(const fs::path& path, Loaded& loaded) { return Open(FreshFolderName(path, loaded), path); }

// Gives a loaded copy the name of its file. dladdr then reports a path that other processes can use too, and a dlopen
// of that path gives this library rather than a second instance of it.
void Rename(const std::string& known_as, const std::string& staged_folder, const std::string& name) {
  void* handle = dlopen(known_as.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return;
  // The former name stays allocated, since another thread may be reading it.
  static auto& former_names = *new std::vector<char*>;
  link_map* library = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) == 0 &&
      std::string_view(library->l_name).starts_with(staged_folder + "/")) {
    former_names.push_back(std::exchange(library->l_name, strdup(name.c_str())));
  }
  dlclose(handle);
}

EntryPoint& OpenCopy(const Snapshot& snapshot, Loaded& loaded, const Log& log) {
  std::optional<Staging> staging;
  try {
    staging.emplace(snapshot);
  } catch (const fs::filesystem_error& error) {
    log.Warn(snapshot.path.native(), " is loaded in place, so nothing may write to it: ", error.what());
    return OpenInPlace(snapshot.path, loaded);
  }
  const std::string folder = staging->folder() + Separator(loaded.staged_count++);
  EntryPoint& entry = Open(folder, snapshot.path);
  const std::string file = snapshot.path.filename();
  Rename(folder + file, staging->folder(), FreshFolderName(snapshot.path, loaded) + file);
  for (const Snapshot::Library& library : snapshot.libraries | std::views::drop(1))
    Rename(library.name, staging->folder(), library.path);
  return entry;
}

}  // namespace

EntryPoint& LoadPlugin(const Snapshot& snapshot, const Log& log) {
  Loaded& loaded = TheLoaded();
  const std::scoped_lock lock(loaded.mutex);
  RequireSameBundledLibraries(snapshot, loaded);
  // The folder is part of a version, since $ORIGIN leads there even once it has another name.
  const std::string key = snapshot.is_in_place()
                              ? Pack(snapshot.path, snapshot.stamps)
                              : Pack(Staging::KeyOf(snapshot.path.parent_path()), snapshot.libraries);
  if (const auto known = loaded.versions.find(key); known != loaded.versions.end()) return *known->second;
  EntryPoint& entry = snapshot.is_in_place() ? OpenInPlace(snapshot.path, loaded) : OpenCopy(snapshot, loaded, log);
  for (const Snapshot::Library& library : snapshot.libraries) {
    if (!library.name.empty()) loaded.bundled.try_emplace(library.name, library);
  }
  loaded.versions[key] = &entry;
  return entry;
}

bool IsLoadedByOthers(const std::string& soname) {
  Loaded& loaded = TheLoaded();
  const std::scoped_lock lock(loaded.mutex);
  if (loaded.bundled.contains(soname)) return false;
  void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

}  // namespace mortise::host
