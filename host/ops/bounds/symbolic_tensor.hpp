// What is known of a value for all the input shapes within their ranges.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "graph/tensor.hpp"
#include "ops/bounds/size.hpp"

namespace mortise::host::bounds {

// A whole number, of whatever type, or else the range of a float. If that range is not finite, it may be NaN too.
using Element = std::variant<Size, Interval>;
using Elements = std::vector<Element>;

// Shapes and what they are computed from are short. The elements of a longer tensor are not followed.
inline constexpr int64_t kMostElements = 64;

struct SymbolicTensor {
  DataType data_type = DataType::kUndefined;
  std::optional<Sizes> shape;        // Absent if the rank is unknown.
  std::optional<Elements> elements;  // Only if the shape is constant, and then as many as it says.

  // With a new variable for each open dimension.
  static SymbolicTensor OfType(const ValueType& type);
  static SymbolicTensor Of(const Tensor& tensor);

  // -1 for each dimension that is not constant.
  ValueType type() const;
  // Whether the shape is constant and small, and the type is one that shapes are computed in.
  bool may_have_elements() const;
  // Absent unless every element is constant.
  std::optional<Tensor> ToTensor() const;
};

Interval RangeOf(const Element& element);

// What the element becomes in that type, as by Cast.
Element Converted(const Element& element, DataType type);

inline bool IsFloat(DataType type) { return type == DataType::kFloat32 || type == DataType::kFloat64; }

}  // namespace mortise::host::bounds
