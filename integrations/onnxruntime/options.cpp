#include "options.hpp"

#include <onnxruntime_session_options_config_keys.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <functional>
#include <map>
#include <ranges>

namespace mortise::ort {
namespace {

std::vector<std::string> Split(std::string_view list, char separator) {
  std::vector<std::string> items;
  for (const auto item : std::views::split(list, separator)) {
    if (std::string text = boost::trim_copy(std::string(item.begin(), item.end())); !text.empty())
      items.push_back(std::move(text));
  }
  return items;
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

void SetOption(const std::string& key, const std::string& value, HostOptions& host, SessionOptions& session) {
  const auto pass_on = [&](const std::string& text) { session.key_values.push_back(StrCat(key, "=", text)); };
  const auto as_it_is = [&] { pass_on(value); };
  // The other options of a session speak of a whole model's inputs or file, and a session here has only a part.
  const std::map<std::string, std::function<void()>> setters{
      {"plugin_dirs", [&] { host.plugin_directories = Split(value, ':'); }},
      {"store_options", [&] { host.store_options.append_range(Split(value, ',')); }},
      {"isolate", [&] { host.isolate = Split(value, ','); }},
      {"store_timeout", [&] { host.store_timeout_seconds = ReadSeconds(key, value); }},
      {"probe", [&] { host.skip_probe = !ReadSwitch(key, value); }},
      {"prefer", [&] { session.prefer = Split(value, ','); }},
      {"exclude", [&] { session.exclude = Split(value, ','); }},
      {"require", [&] { session.require = Split(value, ','); }},
      {"device", [&] { std::ranges::for_each(Split(value, ','), pass_on); }},
      {"dump", [&] { session.dump_file = value; }},
      {"precision", as_it_is},
      {"optimize", as_it_is},
      {"fall_back", as_it_is},
      {"threads", as_it_is},
      {"seed", as_it_is},
      {"check_finite", as_it_is}};
  if (const auto setter = setters.find(key); setter != setters.end()) return setter->second();
  if (key.contains('.')) return host.store_options.push_back(StrCat(key, "=", value));
  const bool is_about_shapes = key == "input_shapes" || key.starts_with("dynamic_") || key.ends_with("dim_sizes");
  Throw(Code::kInvalidArgument, kProviderName, " has no option '", key, "'; it takes ",
        setters | std::views::keys | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>(),
        is_about_shapes ? ". Fix shapes with ONNX Runtime's free-dimension overrides" : "");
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
    if (key.starts_with(prefix)) SetOption(key.substr(prefix.size()), value, options.host, options.session);
  }
  return options;
}

}  // namespace mortise::ort
