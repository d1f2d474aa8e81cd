#include "runtime/options.hpp"

#include <charconv>

#include "base/error.hpp"
#include "graph/ge_names.hpp"

namespace mortise::host {
namespace {

OptionValue EmptyValueOf(OptionType type) {
  return std::array<OptionValue, 4>{false, size_t{0}, std::string(),
                                    std::vector<std::string>()}[std::to_underlying(type)];
}

void Parse(const OptionRow& row, std::string_view text, OptionValue& value) {
  const auto reject = [&](const char* wanted) {
    Reject("the option '", row.key, "' is '", text, "'; wanted ", wanted);
  };
  switch (row.type) {
    case OptionType::kSwitch: {
      const bool is_on = EqualIgnoringCase(text, "true") || text == "1";
      if (!is_on && !EqualIgnoringCase(text, "false") && text != "0") reject("true or false");
      value = is_on;
      return;
    }
    case OptionType::kCount: {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), std::get<size_t>(value));
      if (error != std::errc() || end != text.end()) reject("a whole number of 0 or more");
      return;
    }
    case OptionType::kText:
      value = std::string(text);
      return;
    case OptionType::kNames:
      std::get<std::vector<std::string>>(value).emplace_back(text);
  }
}

OptionValue DefaultOf(const OptionRow& row) {
  OptionValue value = EmptyValueOf(row.type);
  if (*row.fallback != '\0') Parse(row, row.fallback, value);
  return value;
}

}  // namespace

Options::Options() { std::ranges::transform(kOptionRows, values_.begin(), DefaultOf); }

void Options::Set(std::string_view key, std::string_view text) {
  std::vector<std::string_view> keys;
  for (size_t row = 0; row < values_.size(); ++row) {
    if (keys.emplace_back(kOptionRows[row].key) == key) return Parse(kOptionRows[row], text, values_[row]);
  }
  Reject("there is no option '", key, "'; the nearest is '", Nearest(key, keys), "'");
}

void Options::Set(std::string_view key_value) {
  const size_t equals = key_value.find('=');
  if (equals == std::string_view::npos) Reject("the option '", key_value, "' is not written as KEY=VALUE");
  Set(key_value.substr(0, equals), key_value.substr(equals + 1));
}

std::vector<std::string> Options::SavedKeyValues() const {
  std::vector<std::string> key_values;
  for (size_t i = 0; i < values_.size(); ++i) {
    const OptionRow& row = kOptionRows[i];
    if (!row.is_saved || values_[i] == DefaultOf(row)) continue;
    const auto add = [&]<class Value>(const Value& value) {
      if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
        for (const std::string& name : value) key_values.push_back(StrCat(row.key, "=", name));
      } else {
        key_values.push_back(StrCat(row.key, "=", value));
      }
    };
    std::visit(add, values_[i]);
  }
  return key_values;
}

void Options::InheritSaved(const Options& saved) {
  for (size_t i = 0; i < values_.size(); ++i) {
    if (kOptionRows[i].is_saved && values_[i] == DefaultOf(kOptionRows[i])) values_[i] = saved.values_[i];
  }
}

std::string CheckedPrecision(const std::string& name) {
  if (name.empty()) return "fp32";
  if (name != "fp32" && name != "bf16" && name != "fp16")
    Reject("the precision is '", name, "'; wanted fp32, bf16 or fp16");
  return name;
}

}  // namespace mortise::host
