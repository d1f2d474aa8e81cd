#include "base/turnstile.hpp"

namespace mortise::host {

Turnstile::Turn Turnstile::Enter(const RunControl& control) {
  // Whoever cancels only sets a flag, so nothing would wake us for that.
  constexpr std::chrono::milliseconds kPollingPeriod(5);
  std::unique_lock lock(mutex_);
  while (free_ == 0) {
    control.ThrowIfCancelled();
    has_room_.wait_for(lock, kPollingPeriod);
  }
  --free_;
  return Turn(this);
}

void Turnstile::Leave::operator()(Turnstile* turnstile) const {
  const std::scoped_lock lock(turnstile->mutex_);
  ++turnstile->free_;
  turnstile->has_room_.notify_one();
}

}  // namespace mortise::host
