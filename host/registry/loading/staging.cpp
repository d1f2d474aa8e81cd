#include "registry/loading/staging.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <set>

#include "base/wire.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowLastError(const char* action, const fs::path& path) {
  throw fs::filesystem_error(action, path, std::error_code(errno, std::generic_category()));
}

std::string PathOfDescriptor(int number) { return StrCat("/proc/self/fd/", number); }

Descriptor OpenFolder(const fs::path& path) {
  Descriptor folder = OpenDescriptor(path.c_str(), O_PATH | O_DIRECTORY);
  if (!folder.is_open()) ThrowLastError("cannot open the folder", path);
  return folder;
}

int NumberFor(const Descriptor& folder) {
  static auto& numbers = *new std::map<std::string, int>;
  const fs::path path = PathOfDescriptor(folder.get());
  const std::string key = Staging::KeyOf(path);
  if (const auto known = numbers.find(key); known != numbers.end()) return known->second;
  const int number = fcntl(folder.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (number < 0) ThrowLastError("cannot keep the folder", path);
  return numbers[key] = number;
}

// Static constructors run during the load, and may look for files near their library. So the mirror has the plugin's
// folder, the one above it, and those that the loader searches.
void Mirror(const Snapshot& snapshot, const fs::path& root) {
  const fs::path home = snapshot.path.parent_path();
  std::set<fs::path> folders{home, home.parent_path()};
  std::error_code absent;
  for (const fs::path& folder : snapshot.search_folders) {
    if (fs::is_directory(folder, absent)) folders.insert(folder);
  }
  // All folders are made before any link, so that nothing is ever written through a link into a real folder.
  for (const fs::path& folder : folders) create_directories(root / folder.relative_path());
  for (size_t i = 0; i < snapshot.libraries.size(); ++i) {
    fs::create_symlink(PathOfDescriptor(snapshot.copies->at(i).get()),
                       root / snapshot.libraries[i].path.relative_path(), absent);
  }
  for (const fs::path& folder : folders) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      std::error_code is_taken;
      fs::create_symlink(entry.path(), root / entry.path().relative_path(), is_taken);
    }
  }
}

}  // namespace

Staging::TemporaryFolder::TemporaryFolder() {
  // A container whose root is read-only often has no other folder to write to than the second.
  std::error_code absent;
  for (const fs::path& parent : {fs::temp_directory_path(absent), fs::path("/dev/shm")}) {
    std::string name = parent / "mortise-XXXXXX";
    if (parent.empty() || mkdtemp(name.data()) == nullptr) continue;
    path = fs::absolute(name);
    return;
  }
  ThrowLastError("cannot make a temporary folder", {});
}

Staging::TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string Staging::KeyOf(const fs::path& folder) {
  struct stat status{};
  stat(folder.c_str(), &status);
  return Pack(status.st_dev, status.st_ino);
}

Staging::Staging(const Snapshot& snapshot) : real_(OpenFolder(snapshot.path.parent_path())) {
  if (access(PathOfDescriptor(real_.get()).c_str(), F_OK) != 0) ThrowLastError("cannot use", "/proc/self/fd");
  Mirror(snapshot, root_.path);
  const Descriptor mirror = OpenFolder(root_.path / snapshot.path.parent_path().relative_path());
  number_ = NumberFor(real_);
  if (dup3(mirror.get(), number_, O_CLOEXEC) < 0) ThrowLastError("cannot use", root_.path);
}

Staging::~Staging() { dup3(real_.get(), number_, O_CLOEXEC); }

std::string Staging::folder() const { return PathOfDescriptor(number_); }

}  // namespace mortise::host
