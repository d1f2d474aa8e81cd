// The process's one set of compute threads, which all sessions share.
//
// The libraries that offer this do not outlive a fork: a child believes that it has its parent's threads, and computes
// alone. Here it starts its own.
#pragma once

#include <cstddef>

#include "mortise/abi.h"

namespace mortise::host {

// Calls `body(argument, lane, lane)` for each of one or more lanes, and returns when all are done. The caller takes the
// first, and any that no thread is free to take. A thread is started when it is first needed, and sleeps after a
// millisecond of rest.
void RunLanes(size_t lanes, MortiseLoopBody body, void* argument);

}  // namespace mortise::host
