#include "cli/option_flags.hpp"

#include <algorithm>
#include <cctype>

#include "mortise/mortise.h"

namespace mortise::cli {
namespace {

std::vector<const MortiseOptionInfo*> OptionsWithFlags() {
  std::vector<const MortiseOptionInfo*> options;
  for (size_t i = 0; const MortiseOptionInfo* option = MortiseSessionOptionInfo(i); ++i) {
    if (option->heading != nullptr) options.push_back(option);
  }
  return options;
}

// The flag of such a switch turns it off.
bool IsOnByDefault(const MortiseOptionInfo& option) {
  return option.type == MORTISE_OPTION_SWITCH && option.default_value == std::string_view("true");
}

Flag FlagOf(const MortiseOptionInfo& option) {
  const bool is_list = option.type == MORTISE_OPTION_NAMES;
  Flag flag{option.key, option.value_name, StrCat(option.help, is_list ? ". Repeatable" : ""), is_list};
  std::ranges::replace(flag.name, '_', '-');
  if (IsOnByDefault(option)) {
    flag.name.insert(0, "no-");
    flag.help[0] = static_cast<char>(std::tolower(flag.help[0]));
    flag.help.insert(0, "Do not ");
  }
  if (option.flag != nullptr) flag.name = option.flag;
  return flag;
}

}  // namespace

FlagGroup OptionFlags(const char* heading, const std::vector<Flag>& others) {
  FlagGroup group{heading};
  for (const MortiseOptionInfo* option : OptionsWithFlags()) {
    if (option->heading == std::string_view(heading)) group.flags.push_back(FlagOf(*option));
  }
  group.flags.append_range(others);
  return group;
}

std::vector<std::string> KeyValuesOf(const Arguments& arguments) {
  std::vector<std::string> key_values;
  for (const MortiseOptionInfo* option : OptionsWithFlags()) {
    const std::string flag = FlagOf(*option).name;
    if (!arguments.Has(flag)) continue;
    std::vector<std::string> values = arguments.All(flag);
    if (option->type == MORTISE_OPTION_SWITCH) values = {IsOnByDefault(*option) ? "false" : "true"};
    // The library would check it too, but its error could not name the flag.
    if (option->type == MORTISE_OPTION_COUNT) values = {std::to_string(arguments.Count(flag, 0, 0))};
    for (const std::string& value : values) key_values.push_back(StrCat(option->key, "=", value));
  }
  return key_values;
}

}  // namespace mortise::cli
