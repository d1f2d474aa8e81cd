#pragma once

#include "runtime/graph_run.hpp"

namespace mortise::host {

// Runs an If, Loop or Scan, and writes its outputs. What is only passed in, out or round stays wherever it is; the host
// reads just conditions, trip counts and what it slices or stacks. False if GraphRun::Run was.
[[nodiscard]] bool RunControlFlow(GraphRun& run, const Node& node);

}  // namespace mortise::host
