// Runs the checks in a worker process, and starts another after each death.
#pragma once

#include <chrono>

#include "base/channel.hpp"
#include "tools/check/checker.hpp"

namespace mortise::host {

inline constexpr const char* kCheckJob = "check";

// `report` receives only the verdicts.
void CheckPlugin(CheckOptions options, std::chrono::duration<double> step_limit, const CheckListener& report);

// The worker's side.
void ServeChecks(const Channel& host);

}  // namespace mortise::host
