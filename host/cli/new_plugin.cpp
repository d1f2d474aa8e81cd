#include <algorithm>
#include <cctype>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "mortise/mortise.hpp"
#include "tools/new_plugin/project.hpp"
#include "tools/new_plugin/source_text.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

// A plugin's store would hide a shipped one of the same name, and reports call the host itself "host".
bool IsNameInUse(const std::string& name) {
  const nlohmann::json report = nlohmann::json::parse(Host().PluginsJson());
  for (const nlohmann::json& plugin : report["plugins"]) {
    for (const nlohmann::json& store : plugin["stores"]) {
      if (store["name"] == name) return true;
    }
  }
  return name == "host";
}

void CheckStoreName(const std::string& name) {
  constexpr size_t kLongest = 64;
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '-'; };
  if (name.empty() || name.size() > kLongest || name[0] == '-' || !std::ranges::all_of(name, is_allowed)) {
    BadUsage("NAME is '", name, "'; wanted 1 to ", kLongest, " letters, digits, '_' and '-', with no '-' first");
  }
  if (IsNameInUse(name)) BadUsage("the name '", name, "' is in use; choose another");
}

int NewPlugin(const Arguments& arguments) {
  ProjectRequest request{.name = arguments.Text("NAME"),
                         .is_c = arguments.Choice("lang", {"c", "c++", "cpp"}, 1) == 0,
                         .entry = arguments.Count("entry", 0, 0)};
  if (arguments.Has("from")) request.single_op_file = arguments.Text("from");
  if (arguments.Has("entry") && !arguments.Has("from")) BadUsage("--entry needs --from");
  CheckStoreName(request.name);

  const std::filesystem::path directory = arguments.Text("dir", request.name);
  WriteProject(MakeProject(request), directory);

  const std::string source = QuoteForShell(directory / (request.is_c ? "store.c" : "store.cpp"));
  const std::string build = QuoteForShell(directory / "build");
  std::cout << "Wrote " << source << (request.single_op_file ? ". Fill in what is marked TODO, then:\n" : ". Next:\n")
            << "  cmake -S " << QuoteForShell(directory) << " -B " << build << " && cmake --build " << build << '\n'
            << "  ctest --test-dir " << build << " --output-on-failure\n";
  return 0;
}

}  // namespace

Command NewPluginCommand() {
  return {"new-plugin",
          "NAME",
          "Write a project that builds libNAME.so, with a store called NAME.",
          "  mortise new-plugin my_store --dir my_store\n"
          "  mortise new-plugin my_store --dir my_store --lang c\n"
          "  mortise new-plugin add_custom --dir add_custom --from add_custom.json\n",
          {{"Project",
            {{"dir", "DIR", "Write it in DIR (default: NAME). No file is ever replaced"},
             {"lang", "LANGUAGE", "c++ (the default) or c"},
             {"from", "OP.json", "Take the operator of a single-op file, in place of float32 Relu"},
             {"entry", "K", "Which entry of that file (default: 0)"}}}},
          NewPlugin};
}

}  // namespace mortise::cli
