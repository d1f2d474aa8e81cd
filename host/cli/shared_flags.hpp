// The flags that several commands have, and what they open.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "mortise/mortise.hpp"

namespace mortise::cli {

inline constexpr const char* kModel = "MODEL";

inline Flag JsonFlag() { return {"json", nullptr, "Print the result as JSON"}; }

std::vector<Flag> StoreFlags();
// Those, and where to find plugins.
FlagGroup HostFlags();
HostOptions HostOptionsOf(const Arguments& arguments, MortiseLogLevel default_level = MORTISE_LOG_WARNING);

FlagGroup SessionFlags();
FlagGroup ShapeFlags();
SessionOptions SessionOptionsOf(const Arguments& arguments);
Session OpenSession(const Arguments& arguments);

FlagGroup RunFlags();
RunOptions RunOptionsOf(const Arguments& arguments);
Session OpenSessionToRun(const Arguments& arguments);

FlagGroup InputFlags();
// Null for each that is not given.
std::vector<Tensor> ReadGivenInputs(const Session& session, const Arguments& arguments);
// One tensor for each of the model's inputs.
std::vector<Tensor> ReadInputs(const Session& session, const Arguments& arguments, bool fill_randomly);

}  // namespace mortise::cli
