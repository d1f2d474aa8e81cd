#include <format>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/data_set.hpp"
#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "mortise/diagnostics.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

std::string ErrorText(const Json& error) {
  return error == std::numeric_limits<double>::max() ? "inf" : std::format("{:.2e}", error.get<double>());
}

std::vector<std::string> ErrorColumns(const Json& row) {
  return {ErrorText(row["max_abs_error"]), ErrorText(row["max_rel_error"]),
          std::format("{:.6f}", row["cosine"].get<double>())};
}

std::string ListOfNames(const Json& names) {
  std::string text;
  for (const Json& name : names) text += StrCat(text.empty() ? "'" : ", '", name.get<std::string>(), "'");
  return text;
}

void PrintNodes(const Json& nodes) {
  std::vector<std::vector<std::string>> rows{
      {"node", "operator", "abs error", "rel error", "cosine", "allowed", "accumulated"}};
  for (const Json& node : nodes) {
    std::vector<std::string>& row = rows.emplace_back(std::vector<std::string>{node["name"], node["op"]});
    row.append_range(node["verdict"] == "unchecked" ? std::vector<std::string>(3, "-") : ErrorColumns(node));
    row.insert(row.end(), {ErrorText(node["tolerance"]), ErrorText(node.value("accumulated", node)["max_rel_error"]),
                           node["verdict"] == "passed" ? "" : node["verdict"]});
  }
  PrintTable(rows);
}

void PrintOutputs(const Json& report) {
  const auto share = [](const Json& value) {
    return value.is_null() ? "-" : std::format("{:.1f}%", 100 * value.get<double>());
  };
  std::vector<std::vector<std::string>> rows{
      {}, {"output", "abs error", "rel error", "cosine", "same top 1", "same top " + report["top_k"].dump()}};
  for (const Json& output : report["outputs"]) {
    std::vector<std::string>& row = rows.emplace_back(std::vector<std::string>{output["name"]});
    row.append_range(ErrorColumns(output));
    row.insert(row.end(), {share(output["top_1_agreement"]), share(output["top_k_agreement"])});
  }
  PrintTable(rows);
}

void PrintUnmatched(const Json& report) {
  std::vector<std::vector<std::string>> rows{{}};
  for (const Json& entry : report["unmatched"]) rows.push_back({"not matched", entry["file"], entry["reason"]});
  if (!report["not_dumped"].empty()) rows.push_back({"not dumped", ListOfNames(report["not_dumped"])});
  PrintTable(rows);
}

void PrintSizes(const Json& sizes) {
  std::vector<std::vector<std::string>> rows;
  for (const Json& size : sizes) {
    if (rows.empty()) rows.emplace_back();
    const bool is_skipped = !size["skipped"].is_null();
    rows.push_back({is_skipped ? "skipped" : "tried", size["shapes"],
                    is_skipped ? "the reference fails: " + size["skipped"].get<std::string>() : ""});
  }
  PrintTable(rows);
}

void PrintAgreement(const Json& nodes, bool compared_nothing) {
  std::map<std::string, size_t> unchecked;
  for (const Json& node : nodes) {
    if (node["verdict"] == "unchecked") ++unchecked[node["reason"]];
  }
  std::vector<std::vector<std::string>> lines{{},
                                              {compared_nothing    ? "Nothing could be checked."
                                               : unchecked.empty() ? "No divergence."
                                                                   : "No divergence in what could be checked."}};
  for (const auto& [reason, count] : unchecked)
    lines.push_back({StrCat("  ", count, " of ", nodes.size(), " unchecked: ", reason)});
  PrintTable(lines);
}

void PrintDivergence(const Json& found, const Json& report) {
  std::vector<std::vector<std::string>> lines{
      {},
      {StrCat("First divergence: node '", found["node"].get<std::string>(), "' (", found["op"].get<std::string>(), ")",
              found["store"].is_null() ? "" : " on store " + ListOfNames(found["store"]))},
      {"  " + found["detail"].get<std::string>()}};
  if (found.contains("input")) lines.push_back({"  with the inputs " + found["input"].get<std::string>()});
  if (!report.value("sizes", Json()).empty())
    lines.push_back({"  with the shapes " + found["shapes"].get<std::string>()});
  if (found.value("suspects", Json()).size() > 1) {
    lines.push_back(
        {StrCat("  The fault may be in any of ", ListOfNames(found["suspects"]), ", which the store runs together.")});
  }
  if (found.value("group_nodes", Json()).size() > 1 && found["fails_alone"]) {
    lines.push_back({StrCat("  It is fused in ", ListOfNames(found["group_nodes"]),
                            ". The smallest part that fails is ", ListOfNames(found["nodes"]), ".")});
  }
  if (!found.value("fails_alone", true))
    lines.push_back({"  It is wrong in the whole model, and not when run by itself."});
  if (found.contains("replay")) lines.push_back({"  To replay it: " + found["replay"].get<std::string>()});
  PrintTable(lines);
}

std::string ReplayComparison(const Arguments& arguments, const std::filesystem::path& folder) {
  std::vector<std::string> words{"compare", folder / "model.onnx", "--inputs",
                                 folder,    "--failure-dir",       folder.parent_path()};
  for (const std::string flag :
       {"store", "reference", "rtol", "atol", "precision", "threads", "option", "isolate", "device"}) {
    for (const std::string& value : arguments.All(flag)) words.insert(words.end(), {"--" + flag, value});
  }
  for (const std::string& directory : arguments.All("plugin-dir"))
    words.insert(words.end(), {"--plugin-dir", std::filesystem::absolute(directory)});
  if (arguments.Has("no-optimize")) words.emplace_back("--no-optimize");
  return CommandLine(words);
}

std::vector<std::filesystem::path> AddSamples(const Session& session, const Arguments& arguments, Comparer& comparer) {
  if (!arguments.Has("inputs")) {
    const bool fills_for_dumps = arguments.Has("against") && arguments.Has("random-inputs");
    comparer.Add(fills_for_dumps ? ReadInputs(session, arguments, true) : ReadGivenInputs(session, arguments));
    return {};
  }
  const std::vector<Tensor> common = ReadGivenInputs(session, arguments);
  std::vector<std::filesystem::path> samples = ListSamples(session, arguments.Text("inputs"));
  if (arguments.Has("against") && samples.size() > 1)
    BadUsage("dumps are of one run, and --inputs holds ", samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    if (samples.size() > 1) Progress::Set(i, samples.size());
    try {
      comparer.Add(LoadSample(session, samples[i], common));
    } catch (const Error& error) {
      throw Error(error.code(), StrCat(samples[i].native(), ": ", error.what()));
    }
  }
  return samples;
}

int CompareModel(const Arguments& arguments) {
  if (!arguments.Has("store") && !arguments.Has("against"))
    BadUsage("give --store S, or --against DIR; see `mortise compare --help`");
  const auto tolerance = [&](const char* flag) {
    return arguments.Has(flag) ? std::optional(arguments.Tolerance(flag)) : std::nullopt;
  };
  const CompareOptions options{arguments.Text("store"),
                               arguments.Text("against"),
                               arguments.Text("reference"),
                               tolerance("rtol"),
                               tolerance("atol"),
                               arguments.Count("top-k", 0, 1),
                               arguments.Text("failure-dir", "mortise-failures"),
                               arguments.Count("seed", 0, 0)};
  Session session = OpenSession(arguments);
  if (arguments.Has("inputs")) session = FeedingDefaultsOf(session, arguments.Text("inputs"));
  Comparer comparer(session, options);
  const std::vector<std::filesystem::path> samples = AddSamples(session, arguments, comparer);

  Json report = Json::parse(comparer.ReportJson());
  Json& found = report["first_divergence"];
  if (found.contains("sample") && !samples.empty()) found["input"] = samples[found["sample"]];
  if (found.contains("saved") && !found["saved"].is_null())
    found["replay"] = ReplayComparison(arguments, found["saved"]);
  const bool compared_nothing = report["compared"] == 0;
  if (arguments.Has("json")) {
    PrintJson(report);
  } else if (!report["nodes"].empty() || arguments.Has("against")) {
    PrintNodes(report["nodes"]);
    arguments.Has("against") ? PrintUnmatched(report) : PrintOutputs(report);
    PrintSizes(report.value("sizes", Json::array()));
    found.is_null() ? PrintAgreement(report["nodes"], compared_nothing) : PrintDivergence(found, report);
  }
  if (compared_nothing && found.is_null()) {
    std::cerr << "mortise: error: nothing was compared: "
              << (!report["nodes"].empty() ? "every node is unchecked"
                  : arguments.Has("against")
                      ? "no dump matches a node"
                      : StrCat("store '", options.store, "' takes no node of this model; `mortise explain` says why"))
              << '\n';
  }
  return found.is_null() && !compared_nothing ? 0 : kFailed;
}

}  // namespace

Command CompareCommand() {
  return {"compare",
          kModel,
          "Find the first node where a store, or a set of dumps, leaves the reference.",
          "  mortise compare model.onnx --plugin-dir my_store/build --store my_store\n"
          "  mortise compare model.onnx --store aicore --precision bf16 --inputs validation/\n"
          "  mortise compare model.onnx --against dumps_from_the_board/ --input image=cat.npy\n",
          {{"Comparing",
            {{"store", "S", "The store to judge"},
             {"against", "DIR", "Judge the dump files in DIR, matched by the names of their nodes"},
             {"reference", "R", "Judge by store R, rather than by the reference stores"},
             {"inputs", "DIR", "A data set: a file or a folder for each sample"},
             {"rtol", "X", "The relative tolerance (default: by data type and the length of the sums)"},
             {"atol", "X", "The absolute tolerance (default: by the size of the tensor's values and terms)"},
             {"top-k", "K", "How many of the best scores to compare (default: 5)"},
             {"failure-dir", "DIR", "Where the failing part is saved (default: mortise-failures)"},
             JsonFlag()}},
           InputFlags(),
           SessionFlags(),
           ShapeFlags(),
           HostFlags()},
          CompareModel};
}

}  // namespace mortise::cli
