#include "base/worker_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/system.hpp"

namespace mortise::host {
namespace {

constexpr int kHostSocket = 3;

bool HasHungUp(int socket, int wait_ms) {
  pollfd watched{socket, POLLRDHUP, 0};
  return poll(&watched, 1, wait_ms) > 0;
}

constexpr auto kByPidfd = static_cast<idtype_t>(3);  // glibc has P_PIDFD only from 2.36.

// Nothing if the program ignores SIGCHLD, or has collected the child itself.
std::optional<siginfo_t> KillAndCollect(const Descriptor& process) {
  if (!process.is_open()) return std::nullopt;
  KillByPidfd(process.get());
  siginfo_t ending{};
  if (TEMP_FAILURE_RETRY(waitid(kByPidfd, process.get(), &ending, WEXITED)) != 0) return std::nullopt;
  return ending;
}

// What the program has left open across exec is none of a worker's business: a pipe would never reach its end.
void CloseInheritedFrom(int first) {
  std::vector<int> inherited;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    const int number = std::stoi(entry.path().filename());
    if (number >= first && fcntl(number, F_GETFD) == 0) inherited.push_back(number);
  }
  std::ranges::for_each(inherited, close);
}

}  // namespace

std::filesystem::path PrivateDirectory() {
  const std::filesystem::path library = boost::dll::symbol_location(PrivateDirectory);
  return std::filesystem::weakly_canonical(library).parent_path() / "mortise";
}

WorkerProcess::WorkerProcess(const char* job, const std::vector<int>& libraries, int shared) {
  std::string program = PrivateDirectory() / "mortise-worker";
  const auto check = [&](int error) {
    if (error != 0) Throw(Code::kFailed, "cannot start ", program, ": ", std::generic_category().message(error));
  };
  const StandardStreamsGuard guard;
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno);
  channel_ = Channel(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);
  // Each is first moved to a high number, in case it has one that another is about to get.
  const int first_unused = kFirstLibraryDescriptor + static_cast<int>(libraries.size());
  std::vector<std::pair<Descriptor, int>> passed;
  const auto pass = [&](int descriptor, int number) {
    if (!passed.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, first_unused), number).first.is_open()) check(errno);
  };
  pass(theirs.get(), kHostSocket);
  if (shared >= 0) pass(shared, kSharedDescriptor);
  for (int number = kFirstLibraryDescriptor; const int library : libraries) pass(library, number++);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (shared < 0) posix_spawn_file_actions_addclose(&files, kSharedDescriptor);
  for (const auto& [descriptor, number] : passed) posix_spawn_file_actions_adddup2(&files, descriptor.get(), number);
  // The gap tells the worker where those that are meant for it end.
  posix_spawn_file_actions_addclose(&files, first_unused);
  // What a plugin prints must not mix with the host's results.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  std::string argument = job;
  const std::array<char*, 3> arguments{program.data(), argument.data(), nullptr};
  pid_t id = 0;
  const int error = posix_spawn(&id, program.c_str(), &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  check(error);

  // The worker does nothing until it gets a message, so the id is still its own. ESRCH means that it failed to load
  // and has been collected already, which the first message will find out.
  process_ = Descriptor(OpenPidfd(id));
  if (process_.is_open() || errno == ESRCH) return;
  const std::string cause = std::generic_category().message(errno);
  kill(id, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id, nullptr, 0));
  Throw(Code::kFailed, "cannot start ", program, ": pidfd_open failed: ", cause);
}

WorkerProcess::~WorkerProcess() {
  if (!is_inherited()) KillAndCollect(process_);
}

std::string WorkerProcess::Stop(Seconds time_limit) {
  // A process closes its socket only after its exit status is settled, so killing it then changes nothing.
  const bool had_ended = HasHungUp(channel_.descriptor(), 0);
  const std::optional<siginfo_t> ending = KillAndCollect(std::exchange(process_, Descriptor()));
  if (!had_ended) return StrCat("hung, and was stopped after ", std::llround(time_limit.count() * 1000), " ms");
  if (!ending) return "died";
  if (ending->si_code == CLD_EXITED) return StrCat("exited with status ", ending->si_status);
  const char* name = SignalName(ending->si_status);
  return name != nullptr ? StrCat("crashed with ", name) : StrCat("crashed with signal ", ending->si_status);
}

Channel ConnectToHost() {
  int passed = kHostSocket;
  while (fcntl(passed, F_SETFD, FD_CLOEXEC) == 0 || passed < kFirstLibraryDescriptor) ++passed;
  CloseInheritedFrom(passed);
  // Ctrl-C reaches the whole process group, and what it means is for the host to say.
  std::signal(SIGINT, SIG_IGN);
  // A plugin that prints to a log which has reached `ulimit -f` is not at fault.
  std::signal(SIGXFSZ, SIG_IGN);
  std::thread([] {
    while (!HasHungUp(kHostSocket, -1)) {
    }
    _exit(0);
  }).detach();
  return Channel(Descriptor(kHostSocket));
}

}  // namespace mortise::host
