#include <algorithm>
#include <format>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "mortise/diagnostics.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

constexpr const char* kDumpFiles = "FILE...";

std::vector<std::filesystem::path> ListDumpFiles(const std::vector<std::string>& operands) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path operand : operands) {
    std::error_code reported_when_read;
    if (!is_directory(operand, reported_when_read)) {
      files.push_back(operand);
      continue;
    }
    const size_t first = files.size();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(operand)) {
      const bool is_hidden = entry.path().filename().native().starts_with('.');
      const bool is_converted = entry.path().extension() == ".npy" || entry.path().extension() == ".pb";
      if (entry.is_regular_file() && !is_hidden && !is_converted) files.push_back(entry.path());
    }
    if (files.size() == first) BadUsage(operand.native(), ": it holds no file");
    std::sort(files.begin() + static_cast<ptrdiff_t>(first), files.end());
  }
  return files;
}

void PrintDump(const Json& report) {
  const auto number = [](const Json& value) -> std::string {
    return value.is_number()   ? std::format("{:.6g}", value.get<double>())
           : value.is_string() ? value.get<std::string>()
                               : "-";
  };
  PrintTable({{report["file"]}});
  std::vector<std::vector<std::string>> rows{
      {"", "type", "layout", "stored as", "min", "max", "mean", "NaN", "made by"}};
  for (const Json& tensor : report["tensors"]) {
    const std::string type = tensor["data_type"];
    rows.push_back({StrCat(tensor["role"].get<std::string>(), " ", tensor["index"].dump()),
                    tensor["is_sequence"] ? StrCat("sequence of ", tensor["shape"][0].dump(), " ", type)
                                          : type + tensor["shape"].dump(),
                    tensor["layout"], tensor["format"], number(tensor["min"]), number(tensor["max"]),
                    number(tensor["mean"]), tensor["nan_count"].dump(),
                    tensor["original_name"].is_null() ? "" : tensor["original_name"]});
  }
  PrintTable(rows, "  ");
}

Json ReadDump(const Host& host, const std::filesystem::path& file, const Arguments& arguments) {
  const Dump dump(host, file);
  Json report = Json::parse(dump.ReportJson());
  for (size_t i = 0; arguments.Has("output-dir") && i < report["tensors"].size(); ++i) {
    Json& tensor = report["tensors"][i];
    const Tensor dumped = dump.tensor(i);
    const bool is_array = tensor["is_sequence"] == false && !IsMap(dumped.type());
    const std::string name = StrCat(file.filename().native(), ".", tensor["role"].get<std::string>(), ".",
                                    tensor["index"].dump(), is_array ? ".npy" : ".pb");
    tensor["saved"] = std::filesystem::path(arguments.Text("output-dir")) / name;
    dumped.Save(tensor["saved"]);
  }
  return report;
}

// What is saved is named after the file alone, so the arrays of one would replace those of the other.
void RejectSameNames(const std::vector<std::filesystem::path>& files) {
  std::map<std::filesystem::path, std::filesystem::path> by_name;
  for (const std::filesystem::path& file : files) {
    const std::filesystem::path& first = by_name.try_emplace(file.filename(), file).first->second;
    if (first != file)
      BadUsage(first.native(), " and ", file.native(), " have the same name; give each its own --output-dir");
  }
}

// A file that cannot be read does not stop the others.
int ReadDumps(const Arguments& arguments) {
  const Host host(HostOptionsOf(arguments));
  const std::vector<std::filesystem::path> files = ListDumpFiles(arguments.All(kDumpFiles));
  if (arguments.Has("output-dir")) RejectSameNames(files);
  MakeDirectory(arguments.Text("output-dir"));
  Json reports = Json::array();
  int status = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    Progress::Set(i, files.size());
    try {
      reports.push_back(ReadDump(host, files[i], arguments));
      if (!arguments.Has("json")) PrintDump(reports.back());
    } catch (const Error& error) {
      status = ReportError(error);
    }
  }
  if (arguments.Has("json")) PrintJson({{"files", reports}});
  return status;
}

}  // namespace

Command DumpCommand() {
  return {"dump",
          kDumpFiles,
          "Describe dump files, or those in a folder, or convert them to .npy.",
          "  mortise dump dump/20260101120000/0/model/1/0\n"
          "  mortise dump Conv2D.conv1.2.0.1767268800000000 --output-dir arrays\n",
          {{"Output",
            {{"output-dir", "DIR", "Write each tensor there as FILE.output.0.npy, in its origin layout"}, JsonFlag()}},
           HostFlags()},
          ReadDumps,
          Command::Operands::kMany};
}

}  // namespace mortise::cli
