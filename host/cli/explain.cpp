#include <algorithm>
#include <format>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/shared_flags.hpp"
#include "tools/output/output.hpp"
#include "tools/page/page.hpp"
#include "tools/page/ranking.hpp"
#include "tools/page/trace.hpp"

namespace mortise::cli {
namespace {

constexpr size_t kOperatorsPrinted = 10;

std::string CountOfNodes(size_t count) { return StrCat(count, count == 1 ? " node" : " nodes"); }

std::string ShareOf(const Json& tally) {
  const double percent = 100 * tally["share"].get<double>();
  return percent > 0 && percent < 0.01 ? "<0.01%" : std::format("{:.2f}%", percent);
}

std::string Remarks(const Json& node) {
  std::string text;
  const auto add = [&](const std::string& remark) { text += StrCat(text.empty() ? "" : "; ", remark); };
  if (!node["group"].is_null()) add(StrCat("fused as ", node["group"].get<std::string>()));
  if (!node["note"].is_null()) add(node["note"]);
  for (const Json& refusal : node["refusals"]) {
    add(StrCat("not ", refusal["store"].get<std::string>(), ": ", refusal["reason"].get<std::string>()));
  }
  return text;
}

void PrintTransfers(const char* title, const Json& transfers) {
  std::vector<std::vector<std::string>> rows{{}, {title, "from", "to", "bytes"}};
  for (const Json& row : transfers) rows.push_back({row["value"], row["from"], row["to"], row["bytes"].dump()});
  if (!transfers.empty()) PrintTable(rows);
}

void PrintPlacement(const Json& report) {
  std::vector<std::vector<std::string>> rows{{"node", "operator", "store", "why"}};
  std::map<std::string, size_t> totals;
  for (const Json& node : report["nodes"]) {
    const std::string store = node["store"].is_null() ? "-" : node["store"];
    rows.push_back({node["name"], node["op"], store, Remarks(node)});
    ++totals[node["store"].is_null() ? "folded or not needed" : store];
  }
  PrintTable(rows);
  rows = {{}};
  for (const auto& [store, count] : totals) rows.push_back({store, CountOfNodes(count)});
  PrintTable(rows);
  PrintTransfers("copied", report["copies"]);
  PrintTransfers("converted", report["conversions"]);
  std::cout << '\n';
}

std::string MainCause(const Json& causes) {
  const std::string cause = causes[0]["listed"] ? "refused: " + causes[0]["reason"].get<std::string>() : "not listed";
  return causes.size() > 1 ? StrCat(cause, " (1 of ", causes.size(), " reasons)") : cause;
}

void PrintRanking(const Json& store, const Json& measure) {
  const std::string name = store["name"];
  const Json::array_t missing = store["missing"];
  std::cout << name << " has " << ShareOf(store["taken"]) << " of the "
            << (measure == "time" ? "measured time" : "estimated operations")
            << (missing.empty() ? ", and lacks no operator.\n" : ". Adding these would move the most work to it:\n");
  std::vector<std::vector<std::string>> rows;
  for (const Json& entry : missing | std::views::take(kOperatorsPrinted)) {
    rows.push_back({entry["op"], ShareOf(entry), CountOfNodes(entry["nodes"].size()), MainCause(entry["causes"])});
  }
  PrintTable(rows, "  ");
  if (missing.size() > kOperatorsPrinted) std::cout << "  and " << missing.size() - kOperatorsPrinted << " more\n";
  if (const Json& others = store["not_asked"]; !others["nodes"].empty()) {
    std::cout << "It lists the operators of " << CountOfNodes(others["nodes"].size()) << " (" << ShareOf(others)
              << ") that another store took first; try --prefer " << name << ".\n";
  }
}

Json MakeExplainReport(const Arguments& arguments) {
  const Host host(HostOptionsOf(arguments));
  Json report = Json::parse(Session(host, arguments.Text(kModel), SessionOptionsOf(arguments)).ExplainJson());
  if (arguments.Has("profile")) {
    AddTimes(report, arguments.Text("profile"));
    if (const size_t moved = report["profile"]["nodes_on_other_stores"]; moved > 0) {
      std::cerr << "mortise: warning: the trace has " << CountOfNodes(moved)
                << " on another store than here; give `run` and `explain` the same flags\n";
    }
  }
  AddRankings(report);
  std::vector<std::string> preferred = arguments.All("require");
  preferred.append_range(arguments.All("prefer"));
  AddFocus(report, preferred, Json::parse(host.PluginsJson()));
  return report;
}

// A page gets passed on, so it has no more of the path than it takes to tell one model.onnx from another.
std::string TitleOf(const std::filesystem::path& model) {
  return model.stem() == "model" ? model.parent_path().filename() / model.filename() : model.filename();
}

int Explain(const Arguments& arguments) {
  const Json report = MakeExplainReport(arguments);
  if (arguments.Has("html")) WriteText(arguments.Text("html"), MakePage(TitleOf(arguments.Text(kModel)), report));
  if (arguments.Has("json")) {
    PrintJson(report);
    return 0;
  }
  if (!arguments.Has("html")) PrintPlacement(report);
  for (const Json& store : report["stores"]) {
    if (store["name"] == report["focus"]) PrintRanking(store, report["measure"]);
  }
  return 0;
}

}  // namespace

Command ExplainCommand() {
  return {"explain",
          kModel,
          "Show where each node of a model goes, and why not elsewhere.",
          "  mortise explain model.onnx\n"
          "  mortise explain model.onnx --plugin-dir my_store/build --prefer my_store --json\n"
          "  mortise explain model.onnx --html model.html --profile trace.json\n",
          {{"Output",
            {JsonFlag(),
             {"html", "FILE", "Draw the model as one page that needs no network. Needs Graphviz"},
             {"profile", "TRACE", "Weigh the nodes by their time in a trace that `run --profile` wrote"}}},
           SessionFlags(),
           ShapeFlags(),
           HostFlags()},
          Explain};
}

}  // namespace mortise::cli
