#include "interrupt.hpp"

#include <dlfcn.h>
#include <nanobind/nanobind.h>

#include <csignal>

namespace mortise::python {
namespace {

using SignalHandler = void (*)(int);

unsigned long main_thread = 0;
volatile int32_t interrupted = 0;
volatile SignalHandler python_handler = nullptr;
SignalHandler foreign_handler = nullptr;

void OnInterrupt(int number) {
  python_handler(number);
  interrupted = 1;
}

// Nobody else's handler is wrapped: it might call the one that it replaced, which could be ours.
bool BelongsToPython(SignalHandler handler) {
  Dl_info theirs{};
  Dl_info interpreter{};
  return dladdr(reinterpret_cast<void*>(handler), &theirs) != 0 &&
         dladdr(reinterpret_cast<void*>(&PyErr_CheckSignals), &interpreter) != 0 &&
         theirs.dli_fbase == interpreter.dli_fbase;
}

}  // namespace

void RememberMainThread() {
  main_thread =
      nanobind::cast<unsigned long>(nanobind::module_::import_("threading").attr("main_thread")().attr("ident"));
}

volatile int32_t* WatchForInterrupt() {
  if (PyThread_get_thread_ident() != main_thread) return nullptr;
  // Asked at every run, since signal.signal() removes our handler, and notebooks call it for every cell.
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler != OnInterrupt) {
    if (action.sa_handler == foreign_handler) return nullptr;
    if (action.sa_handler != python_handler && !BelongsToPython(action.sa_handler)) {
      foreign_handler = action.sa_handler;
      return nullptr;
    }
    python_handler = action.sa_handler;
    action.sa_handler = OnInterrupt;
    sigaction(SIGINT, &action, nullptr);
  }
  interrupted = 0;
  return &interrupted;
}

void ThrowIfSignalled() {
  if (PyErr_CheckSignals() != 0) nanobind::raise_python_error();
}

}  // namespace mortise::python
