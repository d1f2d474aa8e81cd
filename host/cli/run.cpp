#include <algorithm>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/expectations.hpp"
#include "cli/profile.hpp"
#include "cli/shared_flags.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

// Before the run, so that a result is not computed only to be lost.
std::vector<std::string> PrepareOutputFiles(const Session& session, const Arguments& arguments) {
  const std::vector<std::string> formats{"npy", "pb", "bin"};
  const std::string& asked = formats[arguments.Choice("output-format", formats, 0)];
  if (!arguments.Has("output-dir")) return {};
  const std::filesystem::path directory = arguments.Text("output-dir");
  std::vector<std::string> files;
  for (size_t i = 0; i < session.output_count(); ++i) {
    const MortisePort& port = session.output(i);
    const bool is_map = IsMap(static_cast<DataType>(port.type->data_type));
    // Classifiers end in maps as a rule, and their labels are still best had as .npy.
    const std::string format = is_map && !arguments.Has("output-format") ? "pb" : asked;
    const bool is_text = port.type->data_type == MORTISE_STRING;
    if (format != "pb" && (port.type->flags != 0 || is_map || (format == "bin" && is_text))) {
      BadUsage("output '", port.name, "' is ", port.description, ", which a .", format,
               " file cannot hold; use --output-format pb");
    }
    files.push_back(directory / StrCat("output_", i, ".", format));
  }
  MakeDirectory(directory);
  return files;
}

void PrintSummary(const Session& session, const std::vector<Tensor>& outputs, const Json& stores, const Json& checks) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    rows.push_back({session.output(i).name, TypeText(outputs[i]), Preview(outputs[i])});
  PrintTable(rows);
  rows = {{}, {"store", "nodes", "tasks"}};
  for (const Json& store : stores) rows.push_back({store["name"], store["nodes"].dump(), store["tasks"].dump()});
  PrintTable(rows);
  rows = {{}};
  for (const Json& check : checks)
    rows.push_back({check["name"], check["passed"] ? "as expected" : "NOT AS EXPECTED", check["detail"]});
  if (!checks.empty()) PrintTable(rows);
}

int Run(const Arguments& arguments) {
  const Session session = OpenSessionToRun(arguments);
  const std::vector<Tensor> inputs = ReadInputs(session, arguments, arguments.Has("random-inputs"));
  const Expectations expectations(session, arguments);
  const std::vector<std::string> files = PrepareOutputFiles(session, arguments);
  const std::vector<Tensor> outputs = session.Run(inputs, RunOptionsOf(arguments));
  for (size_t i = 0; i < files.size(); ++i) outputs[i].Save(files[i]);

  const Json statistics = Json::parse(session.StatisticsJson());
  const Json profile = SaveProfile(session, arguments);
  const Json checks = expectations.Check(outputs);
  const int status =
      std::ranges::all_of(checks, [](const Json& check) -> bool { return check["passed"]; }) ? 0 : kFailed;
  if (!arguments.Has("json")) {
    PrintSummary(session, outputs, statistics["stores"], checks);
    PrintProfile(profile);
    return status;
  }
  Json described = Json::array();
  for (size_t i = 0; i < outputs.size(); ++i) {
    described.push_back({{"name", session.output(i).name},
                         {"data_type", NameOf(outputs[i].type())},
                         {"shape", outputs[i].dims().ToVector()},
                         {"file", files.empty() ? Json() : Json(files[i])}});
  }
  PrintJson({{"outputs", described},
             {"stores", statistics["stores"]},
             {"compilations", statistics["compilations"]},
             {"stretches", statistics["stretches"]},
             {"expected", checks},
             {"operators", profile}});
  return status;
}

}  // namespace

Command RunCommand() {
  return {"run",
          kModel,
          "Run a model once, and summarise its outputs and which store ran how much.",
          "  mortise run model.onnx --input image=cat.npy --output-dir results\n"
          "  mortise run model.onnx --random-inputs --input_shape \"input_ids:1,128\"\n"
          "  mortise run model.onnx --input 0=x.pb --plugin-dir my_store/build --require my_store\n"
          "  mortise run op.json --input 0=a.bin --input 1=b.bin --expect 0=golden.bin --rtol 1e-3\n",
          {InputFlags(),
           {"Output",
            {{"output-dir", "DIR", "Write output_0.npy, output_1.npy, ... there, making the folder if need be"},
             {"output-format", "F", "npy (the default, but for maps), pb for ONNX's protos, or bin for raw bytes"},
             JsonFlag()}},
           ExpectationFlags(),
           RunFlags(),
           SessionFlags(),
           ShapeFlags(),
           HostFlags()},
          Run};
}

}  // namespace mortise::cli
