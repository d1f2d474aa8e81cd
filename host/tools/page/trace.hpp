#pragma once

#include <filesystem>

#include "tools/output/output.hpp"

namespace mortise::cli {

// Adds "profile" to an explain report, and "time_us" to its nodes, from a trace that `run --profile` wrote. The members
// of a fused group share its time by their estimated operations. Throws if the file is no trace of this model.
void AddTimes(Json& report, const std::filesystem::path& trace);

}  // namespace mortise::cli
