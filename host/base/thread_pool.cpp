#include "base/thread_pool.hpp"

#include <algorithm>
#include <utility>

#include "base/cpus.hpp"
#include "base/error.hpp"
#include "base/threads.hpp"

namespace mortise::host {
namespace {

thread_local const MortiseThreadPool* lent_threads = nullptr;

struct SharedLoop {
  size_t count;
  MortiseLoopBody body;
  void* argument;
  alignas(64) std::atomic<size_t> next;

  // Each lane starts at its own index, so that a loop of one item per thread keeps its data on the same core.
  static void RunLane(void* opaque, size_t lane, size_t /*thread*/) {
    auto& loop = *static_cast<SharedLoop*>(opaque);
    for (size_t index = lane; index < loop.count; index = loop.next.fetch_add(1, std::memory_order_relaxed)) {
      loop.body(loop.argument, index, lane);
    }
  }
};

}  // namespace

ThreadPool::ThreadPool(size_t thread_count, size_t limit)
    : abi_{sizeof abi_, this, thread_count > 0 ? thread_count : UsableCpus(), ParallelFor},
      most_lanes_(std::min({abi_.thread_count, limit, UsableCpus()})) {
  if (thread_count > kMaxThreads) Reject("the thread count is ", thread_count, "; at most ", kMaxThreads, " may run");
}

void ThreadPool::ParallelFor(void* context, size_t count, MortiseLoopBody body, void* argument) {
  auto& pool = *static_cast<ThreadPool*>(context);
  const MortiseThreadPool* lent = lent_threads;
  const size_t lanes = std::min({count, pool.most_lanes_, lent != nullptr ? lent->thread_count : count});
  if (lanes <= 1 || pool.is_busy_.test_and_set(std::memory_order_acquire)) {
    for (size_t index = 0; index < count; ++index) body(argument, index, 0);
    return;
  }
  SharedLoop loop{count, body, argument, lanes};
  if (lent != nullptr) {
    const LentThreads not_for_nested_loops(nullptr);
    lent->parallel_for(lent->context, lanes, SharedLoop::RunLane, &loop);
  } else {
    RunLanes(lanes, SharedLoop::RunLane, &loop);
  }
  pool.is_busy_.clear(std::memory_order_release);
}

LentThreads::LentThreads(const MortiseThreadPool* lent) : outer_(std::exchange(lent_threads, lent)) {}
LentThreads::~LentThreads() { lent_threads = outer_; }

}  // namespace mortise::host
