#include "cli/plugin_crash.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>
#include <tuple>

#include "base/system.hpp"
#include "cli/command.hpp"
#include "mortise/abi.h"

namespace mortise::cli {
namespace {

// The innermost library on the stack that has the entry point, or null.
const char* PluginOnStack() {
  std::array<void*, 128> frames{};
  for (const void* frame : std::span(frames.data(), backtrace(frames.data(), frames.size()))) {
    Dl_info library{};
    if (dladdr(frame, &library) == 0) continue;
    void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle != nullptr && dlsym(handle, MORTISE_ENTRY_POINT) != nullptr) return library.dli_fname;
  }
  return nullptr;
}

// The loader's functions are not safe here, and may wait for a lock that the crash holds. The alarm bounds that.
void OnCrash(int number) {
  alarm(2);
  const char* plugin = PluginOnStack();
  if (plugin == nullptr) {
    std::raise(number);
    return;
  }
  // A plugin is loaded under a name that leads through /proc.
  static std::array<char, PATH_MAX> path;
  if (realpath(plugin, path.data()) != nullptr) plugin = path.data();
  for (const char* words : {"mortise: error: the plugin ", plugin, " crashed with ", host::SignalName(number),
                            ". Run its store with --isolate to find the node\n"}) {
    std::ignore = write(STDERR_FILENO, words, std::strlen(words));
  }
  _exit(kPluginDied);
}

}  // namespace

void ReportPluginCrashes() {
  // For a plugin that has used up the main thread's stack.
  static std::array<char, size_t{1} << 17> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = OnCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigaction(number, &action, nullptr);
}

}  // namespace mortise::cli
