#include "base/file_size_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "mortise/status.hpp"

namespace mortise::host {
namespace {

// The signal goes to the thread that made the call, so that thread can block it and then discard it.
template <class Call>
auto DiscardingFileSizeSignal(const Call& call) {
  sigset_t file_size;
  sigemptyset(&file_size);
  sigaddset(&file_size, SIGXFSZ);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &file_size, &before);
  const auto result = TEMP_FAILURE_RETRY(call());
  const int error = errno;
  const timespec no_wait{};
  if (result < 0 && error == EFBIG) sigtimedwait(&file_size, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return result;
}

}  // namespace

ssize_t WriteWithoutSignal(int descriptor, const void* bytes, size_t size) {
  return DiscardingFileSizeSignal([&] { return write(descriptor, bytes, size); });
}

int ResizeWithoutSignal(int descriptor, off_t size) {
  return static_cast<int>(DiscardingFileSizeSignal([&] { return ftruncate(descriptor, size); }));
}

std::string DescribeFileError(int error) {
  std::string words = std::generic_category().message(error);
  rlimit limit{};
  if (error == EFBIG && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    words += StrCat("; the file size limit (ulimit -f) is ", limit.rlim_cur, " bytes");
  }
  return words;
}

}  // namespace mortise::host
