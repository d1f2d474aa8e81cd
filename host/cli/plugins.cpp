#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/shared_flags.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

void PrintStore(const Json& store) {
  constexpr size_t kLineWidth = 100;
  std::set<std::string> ops;
  for (const Json& op : store["ops"]) {
    const std::string domain = op["domain"];
    ops.insert(StrCat(domain, domain.empty() ? "" : ".", op["type"].get<std::string>()));
  }
  std::cout << "  store " << store["name"].get<std::string>() << ' ' << store["version"].get<std::string>()
            << (store["reference"].get<bool>() ? " (reference)" : "") << ", " << ops.size()
            << (ops.size() == 1 ? " operator\n" : " operators\n");
  for (size_t i = 0; i < store["devices"].size(); ++i) {
    std::cout << "    device " << i << ": " << store["devices"][i].get<std::string>() << '\n';
  }
  for (const std::string kind : {"target", "group"}) {
    for (const Json& name : store[kind + "s"]) std::cout << "    " << kind << ": " << name.get<std::string>() << '\n';
  }
  std::vector<std::vector<std::string>> lines;
  for (const std::string& op : ops) {
    if (lines.empty() || lines.back()[0].size() + op.size() > kLineWidth) lines.push_back({""});
    lines.back()[0] += op + " ";
  }
  PrintTable(lines, "    ");
}

int ListPlugins(const Arguments& arguments) {
  // The listing gives the reasons that would otherwise be warnings.
  const Json report = Json::parse(Host(HostOptionsOf(arguments, MORTISE_LOG_ERROR)).PluginsJson());
  if (arguments.Has("json")) {
    PrintJson(report);
    return 0;
  }
  for (const Json& plugin : report["plugins"]) {
    std::cout << plugin["path"].get<std::string>() << ": "
              << (plugin["no_device"].get<bool>() ? "no device" : plugin["status"].get<std::string>()) << '\n';
    if (!plugin["reason"].is_null()) std::cout << "  " << plugin["reason"].get<std::string>() << '\n';
    for (const Json& store : plugin["stores"]) PrintStore(store);
  }
  std::cout << (report["plugins"].empty() ? "No plugin was found. " : "\n") << "Directories searched:\n";
  for (const Json& directory : report["directories"]) std::cout << "  " << directory.get<std::string>() << '\n';
  return 0;
}

}  // namespace

Command PluginsCommand() {
  return {"plugins",
          nullptr,
          "List every candidate library, its verdict, stores and operators.",
          "  mortise plugins\n"
          "  mortise plugins --plugin-dir my_store/build --json\n",
          {{"Output", {JsonFlag()}}, HostFlags()},
          ListPlugins};
}

}  // namespace mortise::cli
