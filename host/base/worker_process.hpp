// A process for code that may crash or hang. It runs `mortise-worker`, which lies beside the stores that ship.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/channel.hpp"

namespace mortise::host {

// Where the stores that ship and the worker are installed, found from where this library is.
std::filesystem::path PrivateDirectory();

inline constexpr int kSharedDescriptor = 4;
inline constexpr int kFirstLibraryDescriptor = 5;

// It is spawned rather than forked, so it shares no lock or thread with the host. Destroying it kills it.
class WorkerProcess {
 public:
  // The worker finds `libraries` from kFirstLibraryDescriptor on, and `shared`, if it is given, as kSharedDescriptor.
  explicit WorkerProcess(const char* job, const std::vector<int>& libraries = {}, int shared = -1);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  const Channel& channel() const { return channel_; }
  // True in a forked child, which must leave its parent's worker alone.
  bool is_inherited() const { return owner_ != getpid(); }
  // For a worker that has stopped answering. Says what became of it, as in "crashed with SIGSEGV".
  std::string Stop(Seconds time_limit);

 private:
  Channel channel_{Descriptor()};
  // A pidfd. If the program ignores SIGCHLD or collects its children itself, the id of a dead worker is free at once,
  // and may be another process's by the time that we use it.
  Descriptor process_;
  pid_t owner_ = getpid();
};

// The worker's own end. From then on the process ends as soon as the host does, even by SIGKILL.
Channel ConnectToHost();

}  // namespace mortise::host
