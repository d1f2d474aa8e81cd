#include "common/parallel.hpp"

#include <algorithm>

#include "common/shapes.hpp"

namespace mortise::aicpu {
namespace {

// The elements in one task: enough to outweigh handing a task to another thread, and few enough to stay in cache.
constexpr int64_t kElementsPerTask = 1 << 15;

}  // namespace

void ParallelTasks(ThreadPool pool, int64_t count, FunctionRef<void(int64_t, int64_t)> body) {
  if (count == 1) body(0, 0);
  if (count > 1) pool.ParallelFor(count, body);
}

void ParallelRanges(ThreadPool pool, int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> body) {
  const int64_t length = CeilDiv(kElementsPerTask, std::max<int64_t>(cost, 1));
  ParallelTasks(pool, CeilDiv(count, length),
                [&](int64_t task, int64_t /*worker*/) { body(task * length, std::min(count, (task + 1) * length)); });
}

void ParallelFor(ThreadPool pool, int64_t count, int64_t cost, FunctionRef<void(int64_t)> body) {
  ParallelRanges(pool, count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) body(index);
  });
}

}  // namespace mortise::aicpu
