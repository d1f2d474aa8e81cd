// Runs the checks in a worker process, and starts another after each death.
#pragma once

#include "base/channel.hpp"
#include "tools/check/checker.hpp"

namespace mortise::host {

inline constexpr const char* kCheckJob = "check";

void CheckPlugin(const CheckOptions& options, Seconds step_limit, const CheckListener& report);

// The worker's side.
void ServeChecks(const Channel& host);

}  // namespace mortise::host
