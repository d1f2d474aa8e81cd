// Writing a file whole or not at all. files.hpp has the declarations.
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <tuple>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/file_size_limit.hpp"
#include "base/files.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

using Parts = std::vector<std::string_view>;

void CheckWritten(bool has_worked) {
  if (!has_worked) Throw(Code::kFailed, "cannot write it: ", DescribeFileError(errno));
}

fs::path FolderOf(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// A link in /proc, such as /proc/1/fd/1, stands for a file that some process has open.
bool IsInProc(const fs::path& path) {
  struct statfs file_system{};
  return statfs(FolderOf(path).c_str(), &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

bool ListsOurDescriptors(const fs::path& folder) {
  // Comparing the names also works where /proc is not mounted.
  std::error_code absent;
  return std::ranges::any_of(std::array{"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"},
                             [&](const char* ours) { return folder == ours || fs::equivalent(folder, ours, absent); });
}

void WriteAll(int descriptor, const Parts& parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = WriteWithoutSignal(descriptor, rest.data(), rest.size());
      if (written < 0 && errno == EAGAIN) {
        // An inherited pipe may be non-blocking.
        pollfd watched{descriptor, POLLOUT, 0};
        poll(&watched, 1, -1);
        continue;
      }
      CheckWritten(written > 0);
      rest.remove_prefix(written);
    }
  }
}

// Ownership is best effort, since only root may give a file away. Nobody gains access where it fails. The result of
// fchmod is ignored too: file systems such as FAT refuse it, and the file then keeps the private mode it was made with.
void CopyPermissions(const fs::path& from, const struct stat& old, const Descriptor& to) {
  constexpr const char* kAcl = "system.posix_acl_access";
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  constexpr auto kSameGroup = static_cast<gid_t>(-1);
  // The new file may have inherited an access control list from its folder.
  fremovexattr(to.get(), kAcl);
  mode_t mode = old.st_mode & ACCESSPERMS;
  if (fchown(to.get(), kSameOwner, old.st_gid) == 0) {
    std::string acl(XATTR_SIZE_MAX, 0);
    const ssize_t size = getxattr(from.c_str(), kAcl, acl.data(), acl.size());
    if (size > 0) CheckWritten(fsetxattr(to.get(), kAcl, acl.data(), size, 0) == 0);
  } else {
    // Users move between "group" and "others" when the group changes, so both get only what both had.
    const mode_t common = mode & (mode >> 3) & S_IRWXO;
    mode = (mode & S_IRWXU) | common << 3 | common;
  }
  fchmod(to.get(), mode);
  std::ignore = fchown(to.get(), old.st_uid, kSameGroup);
}

// The first way needs privileges before Linux 6.10, and the second needs /proc.
bool GiveName(const Descriptor& unnamed, const fs::path& name) {
  const std::string handle = StrCat("/proc/self/fd/", unnamed.get());
  return linkat(unnamed.get(), "", AT_FDCWD, name.c_str(), AT_EMPTY_PATH) == 0 ||
         linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// `old` describes the file that is at `path` now, if there is one.
void WriteAtomically(const fs::path& path, const std::optional<struct stat>& old, const Parts& parts,
                     Durability durability) {
  // Renaming needs only the folder's permission, and would overwrite a file that was made read-only to protect it.
  if (old) CheckWritten(faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
  const mode_t first_mode = old ? old->st_mode & S_IRWXU : DEFFILEMODE;
  const auto fill = [&](const Descriptor& file) {
    if (old) CopyPermissions(path, *old, file);
    WriteAll(file.get(), parts);
    if (durability == Durability::kInCache) return;
    // EINVAL means that the file system has nothing to synchronise.
    CheckWritten(TEMP_FAILURE_RETRY(fsync(file.get())) == 0 || errno == EINVAL);
  };

  // A file without a name goes away with the process, however that ends. Network file systems have none.
  Descriptor file = OpenDescriptor(FolderOf(path).c_str(), O_WRONLY | O_TMPFILE, first_mode);
  if (file.is_open()) fill(file);
  // Linking cannot replace a file, so only a new one can do without a temporary name.
  const bool is_in_place = !old && file.is_open() && GiveName(file, path);
  const fs::path name = is_in_place ? path : FolderOf(path) / (".mortise-partial-" + RandomName());
  const bool is_filled = is_in_place || (file.is_open() && GiveName(file, name));
  if (!is_filled) {
    file = OpenDescriptor(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, first_mode);
    CheckWritten(file.is_open());
  }
  try {
    if (!is_filled) fill(file);
    CheckWritten(file.Close());
    if (!is_in_place) CheckWritten(rename(name.c_str(), path.c_str()) == 0);
  } catch (...) {
    unlink(name.c_str());
    throw;
  }
}

}  // namespace

void WriteFile(const fs::path& path, const Parts& parts, Durability durability) {
  // Opening it again would give a second position in the file, and the two writers would overwrite each other.
  if (const std::optional<int> descriptor = DescriptorNamedBy(path)) return WriteAll(*descriptor, parts);

  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  CheckWritten(exists || errno == ENOENT);
  const std::vector<fs::path> chain = LinkChain(path);
  if (!exists) return WriteAtomically(chain.back(), std::nullopt, parts, durability);
  if (S_ISREG(old.st_mode) && std::ranges::none_of(chain, IsInProc))
    return WriteAtomically(chain.back(), old, parts, durability);

  Descriptor stream = OpenDescriptor(path.c_str(), O_WRONLY | O_NOCTTY | (S_ISREG(old.st_mode) ? O_APPEND : 0));
  CheckWritten(stream.is_open());
  WriteAll(stream.get(), parts);
  CheckWritten(stream.Close());
}

std::optional<int> DescriptorNamedBy(const fs::path& path) {
  for (const fs::path& link : LinkChain(path)) {
    const std::string name = link.filename();
    int number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    const bool is_number = error == std::errc() && end == name.data() + name.size();
    if (is_number && ListsOurDescriptors(FolderOf(link))) return number;
  }
  return std::nullopt;
}

std::string RandomName() {
  uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) {
    Throw(Code::kFailed, "cannot choose a temporary name: ", DescribeFileError(errno));
  }
  return std::to_string(number);
}

}  // namespace mortise::host
