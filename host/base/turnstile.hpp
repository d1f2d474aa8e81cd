#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "base/run_control.hpp"

namespace mortise::host {

// Lets a limited number of threads through at a time. Unlike with a mutex, a run that waits here can be cancelled.
class Turnstile {
  struct Leave {
    void operator()(Turnstile* turnstile) const;
  };

 public:
  // The turn lasts as long as this does.
  using Turn = std::unique_ptr<Turnstile, Leave>;

  explicit Turnstile(size_t limit = 1) : free_(limit) {}

  // Throws kCancelled if that happens first.
  [[nodiscard]] Turn Enter(const RunControl& control = {});

 private:
  std::mutex mutex_;
  std::condition_variable has_room_;
  size_t free_;
};

}  // namespace mortise::host
