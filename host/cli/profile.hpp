#pragma once

#include "cli/command.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {

// Writes the trace that --profile asks for, and returns its totals by operator. Null without that flag.
Json SaveProfile(const Session& session, const Arguments& arguments);

void PrintProfile(const Json& operators);

}  // namespace mortise::cli
