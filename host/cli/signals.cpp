#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>

namespace mortise::cli {
namespace {

// With the status that a shell reports for a process that the signal killed.
void ExitAsIfKilled(int number) { _exit(128 + number); }

}  // namespace

void SetUpSignals() {
  // If it is ignored, which is inherited, nobody can learn how a worker or Graphviz ended.
  std::signal(SIGCHLD, SIG_DFL);
  // A write past the limit then fails, and is reported. Unlike SIG_IGN, a handler is not passed on to Graphviz, which
  // does not check every write.
  std::signal(SIGXFSZ, [](int /*number*/) {});

  // Linux drops a signal for PID 1, such as a container's first process, unless it has a handler.
  if (getpid() != 1) return;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM}) {
    // Under nohup or in the background, some are meant to be ignored.
    if (std::signal(number, ExitAsIfKilled) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace mortise::cli
