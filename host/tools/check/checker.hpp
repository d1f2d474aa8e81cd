// The checks of a plugin, in this process.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "mortise/check.h"
#include "registry/registry.hpp"
#include "tools/check/journal.hpp"

namespace mortise::host {

// MortiseCheckOptions says what these mean.
struct CheckOptions {
  std::filesystem::path library;
  RegistryOptions host;
  std::string precision;
  std::vector<std::string> ops;
  std::vector<std::string> case_directories;
  bool only_cases = false;
  std::filesystem::path failure_directory;
  std::vector<std::string> models;
};

// MortiseCheckResult says what these mean.
struct CheckVerdict {
  MortiseCheckVerdict verdict = MORTISE_CHECK_PASSED;
  std::string name;
  std::string detail;
  std::string saved;
  std::string coverage;

  auto fields(this auto& self) { return std::tie(self.verdict, self.name, self.detail, self.saved, self.coverage); }
};

using CheckListener = std::function<void(const CheckVerdict&)>;

void RunChecks(const CheckOptions& options, Journal& journal, const CheckListener& report);

}  // namespace mortise::host
