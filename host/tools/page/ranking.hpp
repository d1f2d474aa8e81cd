// Which operators would move the most work to a store, if it took them.
#pragma once

#include <string>
#include <vector>

#include "tools/output/output.hpp"

namespace mortise::cli {

// Adds "measure" to an explain report, "share" to its nodes, and the ranking to each of its stores. Work is time if the
// report has a profile, and otherwise estimated operations.
void AddRankings(Json& report);

// Adds "focus", the store that the reader most likely cares about. `plugins` is the host's report.
void AddFocus(Json& report, const std::vector<std::string>& preferred, const Json& plugins);

}  // namespace mortise::cli
