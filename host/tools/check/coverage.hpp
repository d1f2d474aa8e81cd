// What has been tried of one operator or group, for the report.
#pragma once

#include <map>
#include <set>
#include <string>

namespace mortise::host {

struct Coverage {
  // One line.
  std::string Summary() const;
  // docs/check-plugin.md gives the keys.
  std::string ToJson() const;

  size_t cases = 0;  // That ran, and were right.
  size_t pairs = 0;
  size_t shared_graphs = 0;
  size_t most_shapes = 0;  // In one session.
  size_t cases_with_lengths = 0;
  std::set<std::string> granted;
  std::map<char, int64_t> longest;
  // By factor. A level that one recipe's nodes were refused with may have been tried with another's.
  std::map<std::string, std::set<std::string>> tried;
  std::map<std::string, std::set<std::string>> refused;
};

}  // namespace mortise::host
