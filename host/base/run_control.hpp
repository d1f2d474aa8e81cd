#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "base/error.hpp"

namespace mortise::host {

// A run's number in its session, and the flag that cancels it.
struct RunControl {
  static constexpr int32_t kNeverCancelled = 0;

  uint64_t number = 0;
  const volatile int32_t* cancelled = &kNeverCancelled;

  bool is_cancelled() const { return __atomic_load_n(cancelled, __ATOMIC_RELAXED) != 0; }
  void ThrowIfCancelled() const {
    if (is_cancelled()) Throw(Code::kCancelled, "the run was cancelled");
  }
};

// A flag that is set after some time, or soon after another is. Tasks can then watch one flag for both.
class TimeLimit {
 public:
  TimeLimit(std::chrono::duration<double> limit, RunControl outer);

  const volatile int32_t* flag() const { return &flag_; }

 private:
  int32_t flag_ = 0;
  std::jthread timer_;
};

}  // namespace mortise::host
