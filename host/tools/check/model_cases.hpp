// The nodes of a real model, as cases.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/check/trial.hpp"

namespace mortise::host {

// One for each node or group that the store takes, with the model's own weights and the values that the reference gives
// on random inputs. Of those that differ only in their numbers, it gives the first two.
std::vector<Case> CasesOfModel(const Bench& bench, const std::filesystem::path& path);

}  // namespace mortise::host
