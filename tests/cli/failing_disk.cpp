// Preloaded into the command, it makes writing files go wrong in the ways that the variable DISK_FAULTS lists.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int kStatusOfSuddenEnd = 99;

bool HasFault(const char* name) {
  const char* faults = std::getenv("DISK_FAULTS");
  return faults != nullptr && std::strstr(faults, name) != nullptr;
}

int FailWith(int error) {
  errno = error;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (is_unnamed && HasFault("no_tmpfile")) return FailWith(EOPNOTSUPP);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const long descriptor = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  if ((flags & O_CREAT) != 0 && HasFault("end_at_create")) _exit(kStatusOfSuddenEnd);
  return static_cast<int>(descriptor);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  if (HasFault("no_link")) return FailWith(ENOENT);
  return static_cast<int>(syscall(SYS_linkat, from_folder, from, to_folder, to, flags));
}

int fsync(int descriptor) {
  if (HasFault("end_at_sync")) _exit(kStatusOfSuddenEnd);
  return HasFault("bad_sync") ? FailWith(EIO) : static_cast<int>(syscall(SYS_fsync, descriptor));
}

int close(int descriptor) {
  const bool was_written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
  const long result = syscall(SYS_close, descriptor);
  return was_written && HasFault("bad_close") ? FailWith(EDQUOT) : static_cast<int>(result);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
