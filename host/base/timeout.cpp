#include "base/timeout.hpp"

#include <poll.h>

#include <algorithm>

namespace mortise::host {

// No clock leaves out every kind of pause. A pause shows as a short wait that took far too long, so each wait is
// charged no more than it asked for.
bool Timeout::WaitBriefly(int descriptor, short events) {
  constexpr std::chrono::milliseconds kLongestWait(20);
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Seconds>(left_, {}, kLongestWait));
  const auto start = std::chrono::steady_clock::now();
  pollfd watched{descriptor, events, 0};
  const bool has_come = poll(&watched, 1, static_cast<int>(wait.count())) > 0;
  left_ -= std::min<Seconds>(std::chrono::steady_clock::now() - start, wait);
  return has_come;
}

}  // namespace mortise::host
