#include <algorithm>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/shared_flags.hpp"
#include "mortise/check.h"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

constexpr const char* kLibrary = "LIBRARY";
// By MortiseCheckVerdict.
constexpr std::array kVerdicts{"", "passed", "FAILED", "untested", "unchecked"};

struct Finding {
  std::string name;
  int32_t verdict;
  std::string detail;
  std::string replay;
  std::string coverage;
};

struct Findings {
  const Arguments& arguments;
  std::vector<Finding> all;

  size_t Count(int32_t verdict) const { return std::ranges::count(all, verdict, &Finding::verdict); }
};

std::string ReplayCommand(const Arguments& arguments, const std::string& folder) {
  std::vector<std::string> words{"check-plugin", std::filesystem::absolute(arguments.Text(kLibrary)), "--only-cases",
                                 "--cases", folder};
  for (const std::string flag : {"option", "precision", "threads", "timeout"}) {
    for (const std::string& value : arguments.All(flag)) words.insert(words.end(), {"--" + flag, value});
  }
  return CommandLine(words);
}

void AddFinding(void* context, const MortiseCheckResult* result) {
  Findings& findings = *static_cast<Findings*>(context);
  const std::string replay = *result->saved != '\0' ? ReplayCommand(findings.arguments, result->saved) : "";
  findings.all.push_back({result->name, result->verdict, result->detail, replay, result->coverage});
  if (findings.arguments.Has("json")) return;
  PrintTable({{std::format("{:<10} {:<22} {}", kVerdicts.at(result->verdict), result->name, result->detail)}});
  if (!replay.empty()) std::cout << "           To replay it: " << replay << '\n';
  std::cout.flush();
}

// What was not run is neither a pass nor a failure, so it is listed apart.
Json FindingsJson(const Findings& findings) {
  Json report{{"checks", Json::array()}, {"untested", Json::array()}, {"unchecked", Json::array()}};
  for (const auto& [name, verdict, detail, replay, coverage] : findings.all) {
    if (verdict == MORTISE_CHECK_UNTESTED || verdict == MORTISE_CHECK_UNCHECKED) {
      report[kVerdicts.at(verdict)].push_back({{"name", name}, {"detail", detail}});
    } else {
      report["checks"].push_back({{"name", name},
                                  {"passed", verdict == MORTISE_CHECK_PASSED},
                                  {"detail", detail},
                                  {"replay", replay.empty() ? Json() : Json(replay)},
                                  {"coverage", coverage.empty() ? Json() : Json::parse(coverage)}});
    }
  }
  return report;
}

std::string JunitXml(const Findings& findings) {
  const std::string suite = EscapeMarkup(std::filesystem::path(findings.arguments.Text(kLibrary)).filename().native());
  std::string xml = std::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" "
      "skipped=\"{}\">\n",
      suite, findings.all.size(), findings.Count(MORTISE_CHECK_FAILED),
      findings.Count(MORTISE_CHECK_UNTESTED) + findings.Count(MORTISE_CHECK_UNCHECKED));
  for (const auto& [name, verdict, detail, replay, coverage] : findings.all) {
    xml += std::format(R"(  <testcase classname="{}" name="{}">)", suite, EscapeMarkup(name));
    if (verdict != MORTISE_CHECK_PASSED) {
      xml += std::format(R"(<{0} message="{1}">{2}</{0}>)", verdict == MORTISE_CHECK_FAILED ? "failure" : "skipped",
                         EscapeMarkup(detail), EscapeMarkup(replay));
    }
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n";
}

int CheckLibrary(const Arguments& arguments) {
  std::vector<std::string> ops;
  for (const std::string& list : arguments.All("ops")) {
    for (const auto op : std::views::split(list, ',')) ops.emplace_back(op.begin(), op.end());
  }
  const std::vector<std::string> cases = arguments.All("cases");
  const std::vector<std::string> models = arguments.All("model");
  if (arguments.Has("only-cases") && cases.empty() && models.empty()) BadUsage("--only-cases needs --cases or --model");
  HostOptions host = HostOptionsOf(arguments);
  const detail::PlainHostOptions plain_host(host, &host.log);
  const std::string precision = arguments.Text("precision", "fp32");
  const std::string failures = arguments.Text("failure-dir", "mortise-failures");
  const std::vector<const char*> op_list = detail::CStrings(ops);
  const std::vector<const char*> case_list = detail::CStrings(cases);
  const std::vector<const char*> model_list = detail::CStrings(models);
  const MortiseCheckOptions options{sizeof options,    plain_host.get(),
                                    precision.c_str(), op_list.data(),
                                    case_list.data(),  arguments.Has("only-cases") ? 1 : 0,
                                    failures.c_str(),  arguments.Seconds("timeout"),
                                    model_list.data()};
  Findings findings{arguments};
  detail::Check(MortiseCheckPlugin(arguments.Text(kLibrary).c_str(), &options, AddFinding, &findings));

  if (arguments.Has("json")) {
    PrintJson(FindingsJson(findings));
  } else {
    std::cout << std::format("\n{} passed, {} failed, {} untested, {} unchecked\n",
                             findings.Count(MORTISE_CHECK_PASSED), findings.Count(MORTISE_CHECK_FAILED),
                             findings.Count(MORTISE_CHECK_UNTESTED), findings.Count(MORTISE_CHECK_UNCHECKED));
  }
  if (arguments.Has("junit")) WriteText(arguments.Text("junit"), JunitXml(findings));
  return findings.Count(MORTISE_CHECK_FAILED) > 0 ? kFailed : 0;
}

}  // namespace

Command CheckPluginCommand() {
  return {"check-plugin",
          kLibrary,
          "Check that a plugin keeps the ABI's rules, and that all it claims is true.",
          "  mortise check-plugin my_store/build/libmy_store.so\n"
          "  mortise check-plugin libnpu.so --ops Conv,MatMul --precision fp16 --junit report.xml\n"
          "  mortise check-plugin libnpu.so --cases tests/my_operators --model resnet50.onnx\n",
          {{"What to check",
            {{"ops", "A,B", "Only these operators. Repeatable", true},
             {"cases", "DIR",
              "Also your own cases: a folder in ONNX's test layout, a folder of those, or a single-op file. Repeatable",
              true},
             {"model", "FILE", "Also the nodes and groups that the store takes of this ONNX model. Repeatable", true},
             {"only-cases", nullptr, "Generate no cases"},
             {"precision", "P", "What the store may lower float32 to: fp32 (the default), bf16 or fp16"},
             {"timeout", "SECONDS", "One step that takes longer has hung (default: 30)"}}},
           {"Output",
            {JsonFlag(),
             {"junit", "FILE", "Also write the result as JUnit XML"},
             {"failure-dir", "DIR", "Where failed cases are saved (default: mortise-failures)"}}},
           {"The store", StoreFlags()}},
          CheckLibrary};
}

}  // namespace mortise::cli
