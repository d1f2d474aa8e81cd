#pragma once

namespace mortise::cli {

// Makes the command behave the same way whoever started it: as PID 1, with SIGCHLD ignored, or under `ulimit -f`.
void SetUpSignals();

}  // namespace mortise::cli
