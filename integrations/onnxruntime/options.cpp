#include "options.hpp"

#include <onnxruntime_session_options_config_keys.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <map>
#include <ranges>

namespace mortise::ort {
namespace {

// The other options of a session name a whole model's inputs, outputs or file, and a session here has only a part.
constexpr auto kSessionKeys = std::to_array<std::string_view>(
    {"prefer", "exclude", "require", "device", "precision", "optimize", "fall_back", "threads", "check_finite"});
constexpr std::string_view kOtherKeys = "dump, plugin_dirs, store_options, isolate, store_timeout and probe";

std::vector<std::string> Split(std::string_view list, char separator) {
  std::vector<std::string> items;
  for (const auto item : std::views::split(list, separator)) {
    if (std::string text = boost::trim_copy(std::string(item.begin(), item.end())); !text.empty())
      items.push_back(std::move(text));
  }
  return items;
}

bool TakesNames(std::string_view key) {
  size_t row = 0;
  while (MortiseSessionOptionInfo(row)->key != key) ++row;
  return MortiseSessionOptionInfo(row)->type == MORTISE_OPTION_NAMES;
}

[[noreturn]] void RejectValue(const std::string& key, const std::string& value, const char* wanted) {
  Throw(Code::kInvalidArgument, "the option '", key, "' is '", value, "'; wanted ", wanted);
}

double ReadSeconds(const std::string& key, const std::string& value) {
  double seconds = 0;
  const char* end = value.data() + value.size();
  if (std::from_chars(value.data(), end, seconds).ptr != end || !(seconds > 0))
    RejectValue(key, value, "a positive number of seconds");
  return seconds;
}

bool ReadSwitch(const std::string& key, const std::string& value) {
  const std::string word = boost::to_lower_copy(value);
  if (word != "true" && word != "1" && word != "false" && word != "0") RejectValue(key, value, "true or false");
  return word == "true" || word == "1";
}

[[noreturn]] void RejectKey(const std::string& key) {
  const bool is_about_shapes = key == "input_shapes" || key.starts_with("dynamic_");
  Throw(Code::kInvalidArgument, kProviderName, " has no option '", key, "'; it takes ",
        kSessionKeys | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>(), ", ", kOtherKeys,
        is_about_shapes ? ". Fix shapes with ONNX Runtime's free-dimension overrides" : "");
}

void SetOption(const std::string& key, const std::string& value, ProviderOptions& options) {
  HostOptions& host = options.host;
  std::vector<std::string>& key_values = options.session.key_values;
  if (std::ranges::contains(kSessionKeys, key)) {
    for (const std::string& each : TakesNames(key) ? Split(value, ',') : std::vector{value})
      key_values.push_back(StrCat(key, "=", each));
  } else if (key == "dump") {
    options.session.dump_file = value;
  } else if (key == "plugin_dirs") {
    host.plugin_directories = Split(value, ':');
  } else if (key == "store_options") {
    host.store_options.append_range(Split(value, ','));
  } else if (key.contains('.')) {
    host.store_options.push_back(StrCat(key, "=", value));
  } else if (key == "isolate") {
    host.isolate = Split(value, ',');
  } else if (key == "store_timeout") {
    host.store_timeout_seconds = ReadSeconds(key, value);
  } else if (key == "probe") {
    host.skip_probe = !ReadSwitch(key, value);
  } else {
    RejectKey(key);
  }
}

}  // namespace

ProviderOptions ReadProviderOptions(const OrtSessionOptions& session) {
  OrtKeyValuePairs* handle = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(&session, &handle));
  auto entries = Ort::KeyValuePairs(handle).GetKeyValuePairs() | std::ranges::to<std::map<std::string, std::string>>();
  if (entries[kOrtSessionOptionEpContextEnable] == "1") {
    Throw(Code::kUnsupported, kProviderName, " does not write EPContext models; `mortise compile` writes a model that ",
          "Mortise itself opens");
  }
  ProviderOptions options{.host = {.read_plugin_path = true},
                          .has_cpu_fallback = entries[kOrtSessionOptionsDisableCPUEPFallback] != "1"};
  const std::string prefix = StrCat("ep.", boost::to_lower_copy(std::string(kProviderName)), ".");
  for (const auto& [key, value] : entries) {
    if (key.starts_with(prefix)) SetOption(key.substr(prefix.size()), value, options);
  }
  return options;
}

}  // namespace mortise::ort
