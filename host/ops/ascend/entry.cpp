// An entry in words: in messages, and as the name of a file.
#include <algorithm>
#include <charconv>
#include <span>

#include "base/error.hpp"
#include "ops/ascend/entry.hpp"

namespace mortise::host {
namespace {

constexpr size_t kLongestStem = 128;

std::string PatternedStem(const SingleOpBuildParam& entry) {
  std::string stem = StrCat(entry.index, "_", entry.op);
  // Whatever the operator is called, the stem stays one name.
  std::ranges::replace_if(stem, [](char letter) { return letter == '/' || letter == '\\'; }, '_');
  for (const auto* side : {&entry.inputs, &entry.outputs}) {
    for (const SingleOpTensorDesc& desc : *side) {
      stem += StrCat("_", ToGeDataType(desc.data_type), "_", desc.format);
      for (const int64_t size : desc.shape.value_or(Shape{-2})) stem += StrCat("_", size);
    }
  }
  return stem.substr(0, kLongestStem);
}

}  // namespace

const SingleOpAttr* SingleOpBuildParam::FindAttr(std::string_view attr_name) const {
  const auto found = std::ranges::find(attrs, attr_name, &SingleOpAttr::name);
  return found != attrs.end() ? &*found : nullptr;
}

std::string FileStem(const SingleOpBuildParam& entry) {
  const std::string& name = entry.name;
  if (name.empty()) return PatternedStem(entry);
  if (name.find_first_of("/\\") != std::string::npos || name == "." || name == "..") {
    Reject("the name '", name, "' is a path; wanted a file name with no directory");
  }
  return name;
}

std::string Describe(const SingleOpBuildParam& entry) { return StrCat("entry ", entry.index, " (", entry.op, ")"); }

std::string ValueToString(const SingleOpAttr& attr) {
  std::vector<std::string> items;
  const bool is_bool = attr.type == AttrType::kBool || attr.type == AttrType::kListBool;
  if (attr.type == AttrType::kListListInt) {
    std::span<const int64_t> rest = attr.ints;
    for (const int64_t length : attr.row_lengths) {
      items.push_back(StrCat("[", Join(rest.first(length), ",", std::identity()), "]"));
      rest = rest.subspan(length);
    }
  } else {
    for (const int64_t number : attr.ints) items.push_back(!is_bool ? StrCat(number) : number != 0 ? "true" : "false");
  }
  for (const float number : attr.floats) {
    char digits[32];
    items.emplace_back(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }
  for (const std::string& text : attr.strings) items.push_back(StrCat("\"", text, "\""));
  const std::string joined = Join(items, ",", std::identity());
  return IsList(attr.type) ? StrCat("[", joined, "]") : joined;
}

}  // namespace mortise::host
