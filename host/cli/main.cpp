#include <algorithm>
#include <iomanip>
#include <iostream>

#include "base/descriptor.hpp"
#include "cli/command.hpp"
#include "cli/plugin_crash.hpp"
#include "cli/signals.hpp"
#include "mortise/mortise.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

void PrintOverview(std::ostream& out, const std::vector<Command>& commands) {
  out << "Usage: mortise COMMAND [OPTIONS]\n\nRuns ONNX models and single-op files on kernel stores, which it loads as "
         "plugins.\n\nCommands:\n";
  for (const Command& command : commands) {
    out << "  " << std::left << std::setw(14) << command.name << command.summary << '\n';
  }
  out << "\nExamples:\n"
         "  mortise run model.onnx --input image=cat.npy --output-dir results\n"
         "  mortise explain model.onnx --plugin-dir my_store/build\n"
         "  mortise run --help\n\n"
         "Exit status: 0 done; 1 a run or check failed; 2 bad usage or input; 3 no store supports some node;\n"
         "4 a plugin died or hung.\n";
}

int Dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands{PluginsCommand(),   RunCommand(),        ExplainCommand(), BenchCommand(),
                                      CompileCommand(),   InspectCommand(),    CompareCommand(), DumpCommand(),
                                      NewPluginCommand(), CheckPluginCommand()};
  if (words.empty()) {
    PrintOverview(std::cerr, commands);
    return kBadUsage;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    PrintOverview(std::cout, commands);
    return 0;
  }
  if (words[0] == "--version") {
    std::cout << "mortise " << MortiseVersion() << " (plugin ABI " << MORTISE_ABI_MAJOR << '.' << MORTISE_ABI_MINOR
              << ")\n";
    return 0;
  }
  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) {
    BadUsage("there is no command '", words[0], "'; see `mortise --help`");
  }
  return Execute(*command, {words.begin() + 1, words.end()});
}

}  // namespace
}  // namespace mortise::cli

int main(int argc, char** argv) {
  const mortise::host::StandardStreamsGuard guard;
  mortise::cli::SetUpSignals();
  mortise::cli::ReportPluginCrashes();
  try {
    const int status = mortise::cli::Dispatch({argv + 1, argv + argc});
    mortise::cli::FlushResults();
    return status;
  } catch (const std::exception& error) {
    return mortise::cli::ReportError(error);
  }
}
