#include "base/descriptor.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>

namespace mortise::host {
namespace {

// All guards share the placeholders. Otherwise one could free a number while another thread relies on it being taken.
struct Placeholders {
  std::mutex mutex;
  size_t guards = 0;
  std::array<bool, STDERR_FILENO + 1> is_held{};
};

constinit Placeholders placeholders;

// A child that is forked while another thread holds the lock would never get it.
[[gnu::constructor]] void LockPlaceholdersAcrossFork() {
  const auto unlock = [] { placeholders.mutex.unlock(); };
  pthread_atfork([] { placeholders.mutex.lock(); }, unlock, unlock);
}

bool IsPlaceholder(int number) {
  const int flags = fcntl(number, F_GETFL);
  return flags >= 0 && (flags & O_PATH) != 0;
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

bool Descriptor::Close() { return close(std::exchange(number_, -1)) == 0; }

StandardStreamsGuard::StandardStreamsGuard() {
  const int error = errno;
  const std::scoped_lock lock(placeholders.mutex);
  ++placeholders.guards;
  int number = 0;
  while ((number = open("/", O_PATH | O_CLOEXEC)) >= 0 && number <= STDERR_FILENO) placeholders.is_held[number] = true;
  if (number >= 0) close(number);
  errno = error;
}

StandardStreamsGuard::~StandardStreamsGuard() {
  const int error = errno;
  const std::scoped_lock lock(placeholders.mutex);
  if (--placeholders.guards > 0) return;
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    // The program may have put a stream of its own there with dup2.
    if (std::exchange(placeholders.is_held[number], false) && IsPlaceholder(number)) close(number);
  }
  errno = error;
}

Descriptor OpenDescriptor(const char* path, int flags, unsigned mode) {
  const StandardStreamsGuard guard;
  return Descriptor(open(path, flags | O_CLOEXEC, mode));
}

}  // namespace mortise::host
