#pragma once

#include "runtime/graph_run.hpp"

namespace mortise::host {

// Runs a node that the host has taken and that is no control flow, and writes its output. A store would have to read
// and write the whole sequence each time.
void RunSequenceOp(GraphRun& run, const Node& node);

}  // namespace mortise::host
