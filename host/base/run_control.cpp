#include "base/run_control.hpp"

#include <condition_variable>
#include <mutex>

#include "base/channel.hpp"

namespace mortise::host {

TimeLimit::TimeLimit(std::chrono::duration<double> limit, RunControl outer)
    : timer_([this, outer, deadline = After(limit)](const std::stop_token& stop) {
        constexpr std::chrono::milliseconds kPollingPeriod(10);
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        while (!stop.stop_requested() && !outer.is_cancelled() && Deadline::clock::now() < deadline) {
          sleeper.wait_until(lock, stop, std::min(deadline, Deadline::clock::now() + kPollingPeriod),
                             [] { return false; });
        }
        __atomic_store_n(&flag_, 1, __ATOMIC_RELAXED);
      }) {}

}  // namespace mortise::host
