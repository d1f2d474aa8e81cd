// Ctrl-C during a run. Python's handler only notes a signal until the interpreter next runs, so ours stands before it,
// and also sets the flag that a run watches.
#pragma once

#include <cstdint>

namespace mortise::python {

// All need the GIL.
void RememberMainThread();
// A cleared flag that the next SIGINT sets. Null where Python would not see that signal: off the main thread, or if it
// is ignored or handled by someone else.
volatile int32_t* WatchForInterrupt();
// Runs Python's handlers of the signals that have come, and throws what they raise.
void ThrowIfSignalled();

}  // namespace mortise::python
