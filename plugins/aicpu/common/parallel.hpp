// Loops on the host's threads. How work is cut never changes a result.
#pragma once

#include <cstdint>

#include "common/function_ref.hpp"
#include "mortise/services.hpp"

namespace mortise::aicpu {

// Calls body(task, worker). A single task runs on the caller, which leaves the pool to the loops inside it.
void ParallelTasks(ThreadPool pool, int64_t count, FunctionRef<void(int64_t, int64_t)> body);

// Calls body(begin, end) on ranges that cover [0, count). `cost` is about the elements that one index touches.
void ParallelRanges(ThreadPool pool, int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> body);

// Like ParallelRanges, but calls body(index) for each index.
void ParallelFor(ThreadPool pool, int64_t count, int64_t cost, FunctionRef<void(int64_t)> body);

}  // namespace mortise::aicpu
