#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "mortise/single_op.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFlagsForAscendHardware{"core_type",
                                             "aicore_num",
                                             "op_select_implmode",
                                             "optypelist_for_implmode",
                                             "debug_dir",
                                             "op_debug_level",
                                             "op_compiler_cache_mode",
                                             "op_compiler_cache_dir",
                                             "op_precision_mode",
                                             "modify_mixlist",
                                             "auto_tune_mode",
                                             "mdl_bank_path",
                                             "op_bank_path",
                                             "device_id",
                                             "framework",
                                             "input_format",
                                             "output_type",
                                             "enable_small_channel",
                                             "enable_single_stream",
                                             "enable_compress_weight",
                                             "compress_weight_conf",
                                             "buffer_optimize",
                                             "disable_reuse_memory",
                                             "fusion_switch_file",
                                             "enable_scope_fusion_passes",
                                             "keep_dtype",
                                             "host_env_os",
                                             "host_env_cpu",
                                             "deterministic",
                                             "display_model_info",
                                             "check_report"};

FlagGroup AtcFlags() {
  FlagGroup group{"As atc spells them",
                  {{"model", "FILE", "The same as MODEL"},
                   {"input_shape_range", "SHAPES", "The same as --input_shape, as in \"x:[1~8,64]\""},
                   {"precision_mode", "MODE",
                    "force_fp16, allow_fp32_to_fp16 and allow_mix_precision mean --precision fp16; force_fp32 and "
                    "must_keep_origin_dtype mean fp32"},
                   {"soc_version", "NAME", "The same as --target, if a store lists that name"},
                   {"log", "LEVEL", "debug, info, warning, error or null"}}};
  for (const char* name : kFlagsForAscendHardware) group.flags.push_back({name, "X", "Accepted, with no effect"});
  return group;
}

void ApplyAtcFlags(const Arguments& arguments, HostOptions& host, SessionOptions& session) {
  for (const char* name : kFlagsForAscendHardware) {
    if (arguments.Has(name)) std::cerr << "mortise: note: --" << name << " has no meaning here, and is ignored\n";
  }
  if (arguments.Has("input_shape_range")) {
    if (arguments.Has("input_shape")) BadUsage("give --input_shape or --input_shape_range, not both");
    session.input_shapes = arguments.Text("input_shape_range");
  }
  if (arguments.Has("log") && !arguments.Has("log-level")) {
    const size_t level = arguments.Choice("log", {"debug", "info", "warning", "error", "null"}, 0);
    host.log_level = static_cast<MortiseLogLevel>(MORTISE_LOG_DEBUG + level);
  }
  if (arguments.Has("precision_mode") && !arguments.Has("precision")) {
    const size_t mode = arguments.Choice(
        "precision_mode",
        {"force_fp32", "must_keep_origin_dtype", "force_fp16", "allow_fp32_to_fp16", "allow_mix_precision"}, 0);
    session.precision = mode < 2 ? "fp32" : "fp16";
  }
}

// Scripts written for atc name a chip whether or not there is a store for it.
void ApplySocVersion(const Arguments& arguments, const Host& host, SessionOptions& session) {
  if (!arguments.Has("soc_version")) return;
  const Json name = arguments.Text("soc_version");
  const Json report = Json::parse(host.PluginsJson());
  const auto lists_it = [&](const Json& store) { return std::ranges::contains(store["targets"], name); };
  if (std::ranges::any_of(report["plugins"],
                          [&](const Json& plugin) { return std::ranges::any_of(plugin["stores"], lists_it); })) {
    session.key_values.push_back("target=" + name.get<std::string>());
  } else {
    std::cerr << "mortise: note: --soc_version is no store's target, and is ignored\n";
  }
}

std::vector<fs::path> FilesForEntries(const std::string& path, const fs::path& directory) {
  std::vector<SingleOpBuildParam> entries;
  std::vector<std::string> warnings;
  ThrowIfFailed(SingleOpParser::ParseSingleOpList(path, entries, &warnings));
  for (const std::string& warning : warnings) std::cerr << "mortise: warning: " << warning << '\n';
  std::vector<fs::path> files;
  for (const SingleOpBuildParam& entry : entries) {
    const fs::path file = directory / (entry.file_stem + ".mtm");
    if (const auto same = std::ranges::find(files, file); same != files.end()) {
      BadUsage(path, ": entries ", same - files.begin(), " and ", files.size(), " have the same name, '",
               entry.file_stem, "'");
    }
    files.push_back(file);
  }
  return files;
}

// An entry that fails does not stop the others. The exit status is that of the first.
int CompileEntries(HostOptions host_options, SessionOptions options, const std::string& path,
                   const Arguments& arguments) {
  const fs::path directory = arguments.Text("output", ".");
  if (host::SuffixOf(path) != ".json") BadUsage(path, ": the name of a single-op file must end in .json");
  const std::vector<fs::path> files = FilesForEntries(path, directory);
  // Each entry's compilation reads the file again, and the reader's warnings have been shown.
  host_options.log = [log = host_options.log, &path](MortiseLogLevel level, std::string_view source,
                                                     std::string_view message) {
    if (!message.starts_with(path)) log(level, source, message);
  };
  const Host host(host_options);
  ApplySocVersion(arguments, host, options);
  MakeDirectory(directory);
  options.entry = arguments.Count("entry", 0, 0);
  const size_t end = arguments.Has("entry") ? options.entry + 1 : files.size();
  if (end > files.size()) BadUsage(path, ": there is no entry ", options.entry, "; it has ", files.size());
  int status = 0;
  for (; options.entry < end; ++options.entry) {
    Progress::Set(options.entry, end);
    try {
      Compile(host, path, files[options.entry], options);
      std::cout << files[options.entry].native() << '\n';
    } catch (const Error& error) {
      const int failure = ReportError(error);
      if (status == 0) status = failure;
    }
  }
  return status;
}

int CompileFiles(const Arguments& arguments) {
  if (std::ranges::count_if(std::array{kModel, "model", "singleop"},
                            [&](const char* flag) { return arguments.Has(flag); }) != 1) {
    BadUsage("give either a MODEL or --singleop FILE; see `mortise compile --help`");
  }
  HostOptions host = HostOptionsOf(arguments);
  SessionOptions options = SessionOptionsOf(arguments);
  options.strip = arguments.Has("strip");
  ApplyAtcFlags(arguments, host, options);
  if (arguments.Has("singleop")) return CompileEntries(host, options, arguments.Text("singleop"), arguments);

  if (!arguments.Has("output")) BadUsage("--output is missing; give the name of the .mtm file to write");
  fs::path output = arguments.Text("output");
  // atc's users leave the suffix out.
  if (output.extension() != ".mtm") output += ".mtm";
  if (output.filename() == ".mtm")
    BadUsage("--output is the folder '", arguments.Text("output"), "'; wanted the name of a file");
  MakeDirectory(output.parent_path());
  const Host loaded(host);
  ApplySocVersion(arguments, loaded, options);
  Compile(loaded, arguments.Text(kModel, arguments.Text("model")), output, options);
  std::cout << output.native() << '\n';
  return 0;
}

}  // namespace

Command CompileCommand() {
  return {"compile",
          kModel,
          "Compile a model, or each entry of a single-op file, to .mtm files that load quickly.",
          "  mortise compile model.onnx --output model.mtm --input_shape \"image:1,3,224,224\"\n"
          "  mortise compile model.onnx --output model.mtm --input_shape \"image:-1,3,224,224\" --dynamic_batch_size "
          "1,4,8\n"
          "  mortise compile --singleop op.json --output op_models\n",
          {{"Files",
            {{"output", "PATH", "The file to write or, with --singleop, the folder"},
             {"singleop", "FILE", "Compile every entry of this file, each named by atc's rule"},
             {"strip", nullptr, "Leave out the original weights. The file is smaller, and cannot be compiled again"}}},
           ShapeFlags(),
           SessionFlags(),
           HostFlags(),
           AtcFlags()},
          CompileFiles,
          Command::Operands::kOptional};
}

}  // namespace mortise::cli
