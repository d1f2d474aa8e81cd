// Holds an entry to its operator's prototype, and fills in what the file leaves to it.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/words.hpp"
#include "ops/ascend/entry.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host {
namespace {

// Names the operands that have no name after their ports. Returns how many a variadic port takes.
int64_t BindPorts(std::string_view spelled, std::vector<SingleOpTensorDesc>& operands, const char* key) {
  const std::vector<std::string_view> ports = Words(spelled, ' ');
  // Later prototypes have more optional inputs, and files that leave those out are as good as any.
  const bool is_variadic = spelled.contains('*');
  size_t count = operands.size();
  while (count > (is_variadic ? 0 : ports.size()) && operands[count - 1].is_absent()) --count;
  const auto required = ports.size() - std::ranges::count(spelled, '?');
  if (count < required || (count > ports.size() && !is_variadic)) {
    Reject(key, " has ", count, " tensors; the operator has ",
           ports.empty() ? "none" : Join(ports, ", ", std::identity()));
  }
  operands.resize(count);

  const size_t variadic_count = is_variadic ? count - ports.size() + 1 : 0;
  size_t position = 0;
  for (const std::string_view port : ports) {
    const std::string_view stem = port.substr(0, port.find_first_of("?*"));
    for (size_t i = 0; i < (port.ends_with('*') ? variadic_count : 1) && position < count; ++i, ++position) {
      SingleOpTensorDesc& operand = operands[position];
      if (operand.is_absent() && !port.ends_with('?'))
        Reject(key, "[", position, "] is left out, but ", stem, " is required");
      if (operand.name.empty()) operand.name = port.ends_with('*') ? StrCat(stem, i) : StrCat(stem);
    }
  }
  return static_cast<int64_t>(variadic_count);
}

void GiveDistinctNames(SingleOpBuildParam& entry) {
  std::set<std::string> taken;
  for (const auto& [operands, stem] : {std::pair(&entry.inputs, "x"), std::pair(&entry.outputs, "y")}) {
    for (size_t i = 0; i < operands->size(); ++i) {
      SingleOpTensorDesc& operand = (*operands)[i];
      if (operand.is_absent()) continue;
      const std::string wanted = operand.name.empty() ? StrCat(stem, i) : operand.name;
      operand.name = wanted;
      for (int copy = 1; !taken.insert(operand.name).second; ++copy) operand.name = StrCat(wanted, "_", copy);
    }
  }
}

// Files are loose about types, and a whole number says the same as a bool, a float or a list of one.
void Coerce(SingleOpAttr& attr, AttrType wanted) {
  const auto is_whole = [](AttrType type) {
    return type == AttrType::kInt || type == AttrType::kBool || type == AttrType::kDataType;
  };
  const bool is_same_number = is_whole(attr.type) && (is_whole(wanted) || wanted == AttrType::kListInt);
  if (attr.type == AttrType::kInt && wanted == AttrType::kFloat) {
    attr.floats = {static_cast<float>(std::exchange(attr.ints, {})[0])};
  } else if (attr.type != wanted && !is_same_number) {
    Reject("attribute '", attr.name, "' has type ", AttrTypeName(attr.type), "; wanted ", AttrTypeName(wanted));
  }
  attr.type = wanted;
}

void BindAttr(const ascend::AttributeSpec& spec, SingleOpBuildParam& entry) {
  if (const auto given = std::ranges::find(entry.attrs, spec.name, &SingleOpAttr::name); given != entry.attrs.end()) {
    if (spec.type) Coerce(*given, *spec.type);
  } else if (spec.fallback) {
    entry.attrs.push_back(*spec.fallback);
  } else {
    Reject("attr lacks '", spec.name, "', of type ", spec.type ? AttrTypeName(*spec.type) : "any",
           ", which the operator requires");
  }
}

void BindPrototype(const ascend::Prototype& prototype, SingleOpBuildParam& entry) {
  const int64_t variadic_count = BindPorts(prototype.inputs, entry.inputs, "input_desc");
  BindPorts(prototype.outputs, entry.outputs, "output_desc");
  if (variadic_count > 0 && entry.FindAttr("N") == nullptr)
    entry.attrs.push_back({"N", AttrType::kInt, {variadic_count}});
  for (const ascend::AttributeSpec& attribute : AttributesOf(prototype)) BindAttr(attribute, entry);
  if (variadic_count > 0 && entry.FindAttr("N")->ints[0] != variadic_count) {
    Reject("attribute 'N' is ", entry.FindAttr("N")->ints[0], ", but input_desc has ", variadic_count,
           " tensors for x");
  }
}

}  // namespace

SingleOpBuildParam CompleteSingleOp(SingleOpBuildParam entry) {
  const auto complete = [&] {
    if (const ascend::Prototype* prototype = ascend::FindPrototype(entry)) BindPrototype(*prototype, entry);
    if (entry.outputs.empty()) Reject("output_desc has no tensor, so there is nothing to compute");
  };
  WithContext([&] { return Describe(entry); }, complete);
  GiveDistinctNames(entry);
  return entry;
}

}  // namespace mortise::host
