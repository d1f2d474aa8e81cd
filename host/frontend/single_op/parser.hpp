// The JSON that `atc --singleop` reads, as plain data. docs/single-op.md describes the format.
#pragma once

#include <filesystem>
#include <vector>

#include "base/log.hpp"
#include "ops/ascend/entry.hpp"

namespace mortise::host {

// One bad entry rejects the file. Errors and warnings name the file, and then the line and column or the entry and key.
std::vector<SingleOpBuildParam> ParseSingleOpFile(const std::filesystem::path& path, const Log& log);

}  // namespace mortise::host
