#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/dump/origin_layout.hpp"

namespace mortise::host {

// A dump file's inputs and then its outputs, and a JSON report with an entry for each. Absent ones are left out, and
// the others are in their origin layouts if the file determines those.
struct OpenedDump {
  std::vector<Tensor> tensors;
  std::string report;
};

OpenedDump OpenDump(const std::shared_ptr<const Registry>& registry, const std::filesystem::path& path);

}  // namespace mortise::host
