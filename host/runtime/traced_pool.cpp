#include "runtime/traced_pool.hpp"

#include <vector>

#include "base/system.hpp"

namespace mortise::host {

void TracedPool::ParallelFor(void* context, size_t count, MortiseLoopBody body, void* argument) {
  struct Share {
    int thread = 0;
    Tracer::Interval time;
  };
  struct Loop {
    MortiseLoopBody body;
    void* argument;
    std::vector<Share> shares;
  };
  const auto& self = *static_cast<const TracedPool*>(context);
  Loop loop{body, argument, std::vector<Share>(self.pool_.thread_count)};
  const auto timed = [](void* opaque, size_t index, size_t worker) {
    Loop& running = *static_cast<Loop*>(opaque);
    Share& share = running.shares[worker];
    if (share.thread == 0) share = {ThreadId()};
    running.body(running.argument, index, worker);
    share.time.end = Clock::now();
  };
  self.pool_.parallel_for(self.pool_.context, count, timed, &loop);
  for (const Share& share : loop.shares) {
    if (share.thread != 0) self.tracer_.OnWork(share.thread, share.time);
  }
}

}  // namespace mortise::host
