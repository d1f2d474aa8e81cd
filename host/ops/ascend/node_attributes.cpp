// An entry's attributes in the kinds that ONNX and the ABI have.
#include <algorithm>

#include "graph/attributes.hpp"
#include "mortise/bytes.hpp"
#include "mortise/status.hpp"
#include "ops/ascend/entry.hpp"

namespace mortise::host {
namespace {

void AppendRows(const SingleOpAttr& attr, std::vector<Attribute>& result) {
  const Shape& lengths = attr.row_lengths;
  const int64_t width = lengths.empty() ? 0 : lengths[0];
  if (std::ranges::count(lengths, width) == std::ssize(lengths)) {
    result.emplace_back(attr.name, MORTISE_ATTRIBUTE_TENSOR,
                        Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(lengths), width}, attr.ints));
  } else {
    result.push_back(IntsAttr(attr.name, attr.ints));
    result.push_back(IntsAttr(attr.name + ".row_lengths", lengths));
  }
}

void AppendAttribute(const SingleOpAttr& attr, std::vector<Attribute>& result) {
  switch (attr.type) {
    case AttrType::kBool:
    case AttrType::kInt:
      return result.push_back(IntAttr(attr.name, attr.ints[0]));
    case AttrType::kDataType:
      return result.push_back(IntAttr(attr.name, static_cast<int64_t>(FromGeDataType(attr.ints[0]))));
    case AttrType::kFloat:
      return result.push_back(FloatAttr(attr.name, attr.floats[0]));
    case AttrType::kString:
      return result.push_back(StringAttr(attr.name, attr.strings[0]));
    case AttrType::kListBool:
    case AttrType::kListInt:
      return result.push_back(IntsAttr(attr.name, attr.ints));
    case AttrType::kListFloat:
      return result.push_back({attr.name, MORTISE_ATTRIBUTE_FLOATS,
                               Tensor::Of<float>(DataType::kFloat32, {std::ssize(attr.floats)}, attr.floats)});
    case AttrType::kListString:
      return result.push_back(
          {attr.name, MORTISE_ATTRIBUTE_STRINGS,
           Tensor::FromBytes({DataType::kString, Shape{std::ssize(attr.strings)}}, PackStrings(attr.strings))});
    case AttrType::kListListInt:
      return AppendRows(attr, result);
  }
}

}  // namespace

std::vector<Attribute> NodeAttributes(const std::vector<SingleOpAttr>& attrs) {
  std::vector<Attribute> result;
  for (const SingleOpAttr& attr : attrs) AppendAttribute(attr, result);
  return result;
}

}  // namespace mortise::host
