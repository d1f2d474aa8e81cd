// What a session knows, as JSON. docs/api.md gives the keys, which only ever grow.
#pragma once

#include <string>

#include "runtime/session.hpp"

namespace mortise::host {

std::string ExplainReport(Session& session);
std::string StatisticsReport(Session& session);

}  // namespace mortise::host
