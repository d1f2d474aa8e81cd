// The checks of a plugin, in this process.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mortise/check.h"
#include "registry/registry.hpp"

namespace mortise::host {

// Where an earlier process died. Its check is reported as failed, and those after it are run.
struct Death {
  size_t check = 0;
  size_t step = 0;
  std::string cause;  // Empty if none has.
};

// MortiseCheckOptions says what these mean.
struct CheckOptions {
  std::filesystem::path library;
  RegistryOptions host;
  std::string precision;
  std::vector<std::string> ops;
  std::vector<std::string> case_directories;
  bool only_cases = false;
  std::filesystem::path failure_directory;
  Death death;
};

// Sent before each step, so that whoever watches the process can say where it died, and with each verdict.
struct CheckEvent {
  size_t check = 0;
  size_t step = 0;
  int32_t verdict = 0;  // 0 while it runs.
  std::string name;
  std::string detail;
  std::string saved;
};

using CheckListener = std::function<void(const CheckEvent&)>;

void RunChecks(const CheckOptions& options, const CheckListener& report);

}  // namespace mortise::host
