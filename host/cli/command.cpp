#include "cli/command.hpp"

#include <algorithm>
#include <boost/program_options.hpp>
#include <charconv>
#include <format>
#include <iostream>

#include "cli/progress.hpp"

namespace mortise::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 110;

po::options_description Describe(const Command& command) {
  po::options_description all(kHelpWidth);
  for (const FlagGroup& group : command.groups) {
    po::options_description options(group.title, kHelpWidth);
    for (const Flag& flag : group.flags) {
      if (flag.value_name == nullptr) {
        options.add_options()(flag.name.c_str(), flag.help.c_str());
      } else if (flag.is_repeatable) {
        options.add_options()(flag.name.c_str(), po::value<std::vector<std::string>>()->value_name(flag.value_name),
                              flag.help.c_str());
      } else {
        options.add_options()(flag.name.c_str(), po::value<std::string>()->value_name(flag.value_name),
                              flag.help.c_str());
      }
    }
    all.add(options);
  }
  all.add_options()("help,h", "Show this help");
  return all;
}

Arguments Parse(const Command& command, const po::options_description& options, const std::vector<std::string>& words) {
  std::map<std::string, std::vector<std::string>> values;
  try {
    // An abbreviation that works today would break when a later release adds a flag.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(words).options(options).style(style).run();
    po::variables_map checks_repetition;
    po::store(parsed, checks_repetition);
    for (const po::option& option : parsed.options) {
      const bool is_operand = option.position_key >= 0;
      if (is_operand &&
          (command.operand == nullptr || (option.position_key > 0 && command.operands != Command::Operands::kMany))) {
        throw po::error(StrCat("unexpected argument '", option.value[0], "'"));
      }
      values[is_operand ? command.operand : option.string_key].append_range(option.value);
    }
  } catch (const po::error& error) {
    BadUsage(error.what(), "; see `mortise ", command.name, " --help`");
  }
  return Arguments(std::move(values));
}

}  // namespace

size_t Arguments::Count(const std::string& flag, size_t fallback, size_t least) const {
  if (!Has(flag)) return fallback;
  const std::string text = Text(flag);
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < least) {
    BadUsage("--", flag, " is '", text, "'; wanted a whole number from ", least, " up");
  }
  return count;
}

double Arguments::Number(const std::string& flag, double fallback, double least, double most) const {
  if (!Has(flag)) return fallback;
  const std::string text = Text(flag);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most) return number;
  BadUsage(std::format("--{} is '{}'; wanted a number from {} to {}", flag, text, least, most));
}

size_t Arguments::Choice(const std::string& flag, const std::vector<std::string>& choices, size_t fallback) const {
  if (!Has(flag)) return fallback;
  const auto chosen = std::ranges::find(choices, Text(flag));
  if (chosen != choices.end()) return chosen - choices.begin();
  std::string wanted;
  for (const std::string& choice : choices) wanted += StrCat(wanted.empty() ? "" : ", ", choice);
  BadUsage("--", flag, " is '", Text(flag), "'; wanted one of ", wanted);
}

int ReportError(const std::exception& error) {
  constexpr int kUnsupported = 3;
  std::cerr << "mortise: error: " << error.what() << '\n';
  const auto* ours = dynamic_cast<const Error*>(&error);
  const Code code = ours != nullptr ? ours->code() : Code::kFailed;
  if (code == Code::kInvalidArgument) return kBadUsage;
  if (code == Code::kUnsupported) return kUnsupported;
  return code == Code::kStoreLost ? kPluginDied : kFailed;
}

int Execute(const Command& command, const std::vector<std::string>& words) {
  const po::options_description options = Describe(command);
  const Arguments arguments = Parse(command, options, words);
  if (arguments.Has("help")) {
    std::cout << "Usage: mortise " << command.name << ' ' << (command.operand ? StrCat(command.operand, " ") : "")
              << "[OPTIONS]\n\n"
              << command.summary << "\n\n"
              << options << "\nExamples:\n"
              << command.examples;
    return 0;
  }
  if (command.operand != nullptr && command.operands != Command::Operands::kOptional &&
      !arguments.Has(command.operand)) {
    BadUsage(command.operand, " is missing; see `mortise ", command.name, " --help`");
  }
  const Progress progress(command.name);
  return command.run(arguments);
}

}  // namespace mortise::cli
