// What a subcommand is, and its view of the command line. Boost.Program_options stays behind it, in command.cpp.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mortise/status.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {

struct Flag {
  std::string name;
  const char* value_name;  // Null for a switch.
  std::string help;
  bool is_repeatable = false;
};

struct FlagGroup {
  const char* title;
  std::vector<Flag> flags;
};

class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values) : values_(std::move(values)) {}

  bool Has(const std::string& flag) const { return values_.contains(flag); }
  std::vector<std::string> All(const std::string& flag) const {
    return Has(flag) ? values_.at(flag) : std::vector<std::string>();
  }
  std::string Text(const std::string& flag, const std::string& fallback = "") const {
    return Has(flag) ? values_.at(flag).back() : fallback;
  }
  // These throw an error that names the flag and what it takes.
  size_t Count(const std::string& flag, size_t fallback, size_t least) const;
  double Number(const std::string& flag, double fallback, double least, double most) const;
  double Seconds(const std::string& flag) const { return Number(flag, 0, 0.001, 1e9); }
  double Tolerance(const std::string& flag, double fallback = 0) const { return Number(flag, fallback, 0, 1e30); }
  size_t Choice(const std::string& flag, const std::vector<std::string>& choices, size_t fallback) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  const char* name;
  const char* operand;  // The name under which Arguments has the positional arguments, or null.
  const char* summary;
  const char* examples;
  std::vector<FlagGroup> groups;
  int (*run)(const Arguments& arguments);
  enum class Operands { kOne, kOptional, kMany } operands = Operands::kOne;
};

inline constexpr int kFailed = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kPluginDied = 4;

// Prints an error, and returns the exit status for it.
int ReportError(const std::exception& error);

// Parses `words`, which follow the command's name, and runs it or prints its help. Returns the exit status.
int Execute(const Command& command, const std::vector<std::string>& words);

Command PluginsCommand();
Command RunCommand();
Command ExplainCommand();
Command BenchCommand();
Command CompileCommand();
Command InspectCommand();
Command NewPluginCommand();
Command CompareCommand();
Command DumpCommand();
Command CheckPluginCommand();

}  // namespace mortise::cli
