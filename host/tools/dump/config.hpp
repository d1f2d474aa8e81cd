// The "dump" object of an acl.json.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.hpp"

namespace mortise::host {

// As in "0|5|10-20". Without any, every step is dumped.
class DumpSteps {
 public:
  explicit DumpSteps(std::string_view text);
  bool Contains(uint64_t step) const;

 private:
  std::vector<std::pair<uint64_t, uint64_t>> ranges_;
};

struct DumpConfig {
  struct Choice {
    std::string model_name;        // Empty for any.
    std::set<std::string> layers;  // Empty for all.
  };

  std::filesystem::path path;
  std::vector<Choice> list;  // Empty for everything.
  bool inputs = false;
  bool outputs = true;
  std::optional<bool> single_ops;  // dump_op_switch, if it is given.
  std::string steps;
};

// Errors and warnings start with the label.
DumpConfig ParseDumpConfig(std::string_view json, const std::string& label, const Log& log);

}  // namespace mortise::host
