#include "frontend/single_op/json_field.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "graph/ge_names.hpp"

namespace mortise::host {
namespace {

// The library starts with the name of its exception, and quotes bytes that need not be text.
std::string Readable(std::string message) {
  message.erase(0, message.find("] ") + 2);
  std::ranges::replace_if(message, [](char byte) { return (byte & 0x80) != 0; }, '?');
  return message;
}

// Scripts write 2.0 for 2. From 2^53 up, a double may no longer be the number that was written.
bool IsWholeFloat(const nlohmann::json& value) {
  if (!value.is_number_float()) return false;
  const auto number = value.get<double>();
  return number == std::trunc(number) && std::abs(number) < 0x1p53;
}

bool NestsDeeperThan(const nlohmann::json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 || std::ranges::any_of(value, [&](const auto& item) { return NestsDeeperThan(item, levels - 1); });
}

}  // namespace

JsonField JsonField::Parse(std::string_view text, Warner warn) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) host::Reject("it is UTF-16; save it as UTF-8");
  if (text.size() > kMaxJsonBytes) host::Reject("it has ", text.size(), " bytes; the limit is ", kMaxJsonBytes);
  JsonField root;
  try {
    root.value_ = std::make_shared<const nlohmann::json>(
        nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true));
  } catch (const nlohmann::json::exception& error) {
    host::Reject("it is not JSON: ", Readable(error.what()));
  }
  if (NestsDeeperThan(*root.value_, kMaxNesting))
    host::Reject("its lists and objects nest more than ", kMaxNesting, " deep");
  root.warn_ = std::make_shared<const Warner>(std::move(warn));
  return root;
}

JsonField JsonField::Labelled(std::string label) const {
  JsonField field = Child(*value_, "");
  field.label_ = std::move(label);
  return field;
}

bool JsonField::is_list() const { return value_->is_array(); }
bool JsonField::is_string() const { return value_->is_string(); }
bool JsonField::is_bool() const { return value_->is_boolean(); }

std::optional<JsonField> JsonField::Find(std::string_view key) const {
  Expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return Child(*found, StrCat(path_, path_.empty() ? "" : ".", key));
}

JsonField JsonField::operator[](std::string_view key) const {
  std::optional<JsonField> found = Find(key);
  if (!found) Reject("the key '", key, "' is ", value_->contains(key) ? "null" : "missing");
  return *std::move(found);
}

std::vector<JsonField> JsonField::Items() const {
  Expect(is_list(), "a list");
  std::vector<JsonField> items;
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) items.push_back(Child(item, StrCat(path_, "[", items.size(), "]")));
  return items;
}

std::string JsonField::String() const {
  Expect(is_string(), "a string");
  const auto& text = value_->get_ref<const std::string&>();
  Expect(!text.contains('\0'), "a string with no NUL in it");
  return text;
}

bool JsonField::Bool() const {
  if (is_bool()) return value_->get<bool>();
  Expect(*value_ == 0 || *value_ == 1, "true or false");
  return *value_ == 1;
}

int64_t JsonField::Int() const {
  const bool is_too_large = value_->is_number_unsigned() && !std::in_range<int64_t>(value_->get<uint64_t>());
  Expect((value_->is_number_integer() && !is_too_large) || IsWholeFloat(*value_), "an integer that fits int64");
  return value_->get<int64_t>();
}

uint64_t JsonField::Unsigned() const {
  Expect(value_->is_number_unsigned() || (IsWholeFloat(*value_) && Number() >= 0), "an integer of 0 or more");
  return value_->get<uint64_t>();
}

double JsonField::Number() const {
  Expect(value_->is_number(), "a number");
  return value_->get<double>();
}

void JsonField::WarnOfOtherKeys(const std::vector<std::string_view>& known) const {
  Expect(value_->is_object(), "an object");
  for (auto item = value_->begin(); item != value_->end(); ++item) {
    if (std::ranges::contains(known, item.key())) continue;
    Warn("ignoring the unknown key '", item.key(), "'; the nearest known one is '", Nearest(item.key(), known), "'");
  }
}

JsonField JsonField::Child(const nlohmann::json& value, std::string path) const {
  JsonField child = *this;
  child.value_ = {value_, &value};
  child.path_ = std::move(path);
  return child;
}

std::string JsonField::Where() const { return StrCat(label_, label_.empty() || path_.empty() ? "" : ": ", path_); }

void JsonField::Expect(bool is_right, const char* wanted) const {
  if (is_right) return;
  Reject("it is ", is_list() ? "a list" : value_->is_object() ? "an object" : value_->dump(), "; wanted ", wanted);
}

}  // namespace mortise::host
