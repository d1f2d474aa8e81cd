#include "cli/shared_flags.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "cli/option_flags.hpp"
#include "cli/tensor_flag.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

// By MortiseLogLevel.
const std::vector<std::string>& LevelNames() {
  static const std::vector<std::string> names{"trace", "debug", "info", "warning", "error", "off"};
  return names;
}

std::string CacheFolder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return StrCat(cache, "/mortise");
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? StrCat(home, "/.cache/mortise") : "";
}

// The session, or if --input names inputs that have defaults, one that takes those too.
Session WithGivenDefaultInputs(const Session& session, const Arguments& arguments) {
  const std::vector<std::string> flags = arguments.All("input");
  std::vector<std::string> names;
  for (const MortisePort* port : session.default_inputs()) {
    const std::string prefix = StrCat(port->name, "=");
    if (std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(prefix); }))
      names.emplace_back(port->name);
  }
  return names.empty() ? session : session.Feeding(names);
}

}  // namespace

std::vector<Flag> StoreFlags() {
  return {{"option", "S.KEY=VALUE", "Give an option to store S. Repeatable", true},
          {"threads", "N", "Compute on N threads (default: one for each usable CPU)"},
          {"log-level", "LEVEL", "trace, debug, info, warning (the default), error or off"}};
}

FlagGroup HostFlags() {
  FlagGroup group{
      "Plugins",
      {{"plugin-dir", "DIR", "Search DIR for plugins, before MORTISE_PLUGIN_PATH and those that ship. Repeatable",
        true},
       {"isolate", "S", "Run store S in a worker process, so that it cannot crash this one. Repeatable", true},
       {"store-timeout", "SECONDS", "A worker that takes longer over one call or task has hung (default: 30)"}}};
  group.flags.append_range(StoreFlags());
  return group;
}

HostOptions HostOptionsOf(const Arguments& arguments, MortiseLogLevel default_level) {
  // "warn" is what spdlog's users type.
  const bool is_warn = arguments.Text("log-level") == "warn";
  const size_t level =
      is_warn ? size_t{MORTISE_LOG_WARNING} : arguments.Choice("log-level", LevelNames(), default_level);
  return {.plugin_directories = arguments.All("plugin-dir"),
          .read_plugin_path = true,
          .store_options = arguments.All("option"),
          .threads = arguments.Count("threads", 0, 1),
          .log =
              [](MortiseLogLevel severity, std::string_view source, std::string_view message) {
                std::cerr << StrCat("mortise: ", LevelNames()[severity], ": [", source, "] ", message, "\n");
              },
          .log_level = static_cast<MortiseLogLevel>(level),
          .isolate = arguments.All("isolate"),
          .store_timeout_seconds = arguments.Seconds("store-timeout"),
          .probe_cache = CacheFolder()};
}

FlagGroup SessionFlags() {
  return OptionFlags("Placement", {{"on-store-failure", "WHAT",
                                    "When a store is lost: fail (the default), or fallback to finish on the others"}});
}

FlagGroup ShapeFlags() { return OptionFlags("Shapes"); }

SessionOptions SessionOptionsOf(const Arguments& arguments) {
  return {.fall_back = arguments.Choice("on-store-failure", {"fail", "fallback"}, 0) == 1,
          .key_values = KeyValuesOf(arguments)};
}

FlagGroup RunFlags() {
  return OptionFlags("Watching a run",
                     {{"profile", "FILE", "Write a Chrome trace, and print the time by operator and store"},
                      {"time-limit", "SECONDS", "Stop a run that takes longer"}});
}

RunOptions RunOptionsOf(const Arguments& arguments) { return {.time_limit_seconds = arguments.Seconds("time-limit")}; }

Session OpenSessionToRun(const Arguments& arguments) {
  SessionOptions options = SessionOptionsOf(arguments);
  options.profile = arguments.Has("profile");
  // Before the run, so that it is not timed only for the times to be lost.
  if (options.profile) MakeDirectory(std::filesystem::path(arguments.Text("profile")).parent_path());
  return WithGivenDefaultInputs({Host(HostOptionsOf(arguments)), arguments.Text(kModel), options}, arguments);
}

Session OpenSession(const Arguments& arguments) {
  return WithGivenDefaultInputs({Host(HostOptionsOf(arguments)), arguments.Text(kModel), SessionOptionsOf(arguments)},
                                arguments);
}

FlagGroup InputFlags() {
  return {"Inputs",
          {{"input", "NAME=FILE",
            "A .npy, an ONNX .pb, or a raw .bin in the declared type or as FILE:TYPE:SHAPE; a .json for a map. "
            "NAME may be a position. Repeatable",
            true},
           {"random-inputs", nullptr, "Make up the inputs that are not given; open dimensions are 1"},
           {"seed", "N", "The seed of those inputs (default: 0)"}}};
}

std::vector<Tensor> ReadGivenInputs(const Session& session, const Arguments& arguments) {
  std::vector<Tensor> inputs(session.input_count());
  for (const std::string& text : arguments.All("input")) {
    const auto [position, path] = SplitTensorFlag(session, Side::kInput, text);
    const MortisePort& port = session.input(position);
    if (inputs[position]) BadUsage("input '", port.name, "' is given twice");
    try {
      inputs[position] = LoadTensorFlag(path, *port.type);
    } catch (const Error& error) {
      throw Error(error.code(), StrCat("input '", port.name, "': ", error.what()));
    }
  }
  return inputs;
}

std::vector<Tensor> ReadInputs(const Session& session, const Arguments& arguments, bool fill_randomly) {
  std::vector<Tensor> inputs = ReadGivenInputs(session, arguments);
  if (fill_randomly) return session.RandomInputs("", arguments.Count("seed", 0, 0), inputs);

  std::string missing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const MortisePort& port = session.input(i);
    if (!inputs[i]) missing += StrCat(missing.empty() ? "" : ", ", "'", port.name, "' (", port.description, ")");
  }
  if (missing.empty()) return inputs;
  BadUsage("the model wants input ", missing, "; give --input NAME=FILE, or --random-inputs");
}

}  // namespace mortise::cli
