#include "graph/attributes.hpp"

#include <array>

#include "mortise/bytes.hpp"

namespace mortise::host {

Attribute IntAttr(std::string name, int64_t value) {
  return {std::move(name), MORTISE_ATTRIBUTE_INT, Tensor::Scalar(DataType::kInt64, value)};
}

Attribute IntsAttr(std::string name, const Shape& values) {
  return {std::move(name), MORTISE_ATTRIBUTE_INTS, Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(values)}, values)};
}

Attribute FloatAttr(std::string name, float value) {
  return {std::move(name), MORTISE_ATTRIBUTE_FLOAT, Tensor::Scalar(DataType::kFloat32, value)};
}

Attribute StringAttr(std::string name, const std::string& value) {
  return {std::move(name), MORTISE_ATTRIBUTE_STRING,
          Tensor::FromBytes({DataType::kString, Shape()}, PackStrings(std::array{value}))};
}

}  // namespace mortise::host
