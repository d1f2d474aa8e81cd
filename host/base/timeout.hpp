#pragma once

#include <chrono>

namespace mortise::host {

using Seconds = std::chrono::duration<double>;

// A moment on the wall clock, which comes whether or not the process is running.
using Deadline = std::chrono::steady_clock::time_point;

inline Deadline After(Seconds time) {
  constexpr std::chrono::years kForever(100);
  return time < kForever ? std::chrono::steady_clock::now() + std::chrono::duration_cast<Deadline::duration>(time)
                         : Deadline::max();
}

// How much longer to wait for a worker before it counts as hung. Time in which this process is paused, as by Ctrl-Z,
// a frozen container or a suspended machine, does not count, since the worker was paused with it.
class Timeout {
 public:
  explicit Timeout(Seconds limit) : left_(limit) {}

  bool has_expired() const { return left_ <= Seconds::zero(); }
  // Waits for one of poll's `events`, but for 20 ms at most. Returns whether it came.
  bool WaitBriefly(int descriptor, short events);

 private:
  Seconds left_;
};

}  // namespace mortise::host
