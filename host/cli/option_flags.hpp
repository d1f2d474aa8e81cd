// The flags that come from the library's table of session options.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace mortise::cli {

// Those of the options under this heading, and then `others`.
FlagGroup OptionFlags(const char* heading, const std::vector<Flag>& others = {});

// What the flags that are given say, each as "KEY=VALUE".
std::vector<std::string> KeyValuesOf(const Arguments& arguments);

}  // namespace mortise::cli
