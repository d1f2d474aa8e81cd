// What glibc has only in releases after 2.28, which is the oldest that the packages run on.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace mortise::host {

inline pid_t ThreadId() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// These two have the same numbers on every architecture.
inline int OpenPidfd(pid_t id) { return static_cast<int>(syscall(434, id, 0)); }
inline void KillByPidfd(int process) { syscall(424, process, SIGKILL, nullptr, 0); }

// Null unless it is one that ends a process unasked, or that people send to end one. A signal handler may call it.
constexpr const char* SignalName(int number) {
  struct Name {
    int number;
    const char* text;
  };
  constexpr Name kNames[] = {{SIGABRT, "SIGABRT"}, {SIGALRM, "SIGALRM"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                             {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},   {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"},
                             {SIGPIPE, "SIGPIPE"}, {SIGQUIT, "SIGQUIT"}, {SIGSEGV, "SIGSEGV"}, {SIGSYS, "SIGSYS"},
                             {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"},
                             {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  for (const Name& name : kNames) {
    if (name.number == number) return name.text;
  }
  return nullptr;
}

}  // namespace mortise::host
