#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.hpp"
#include "graph/buffer.hpp"
#include "mortise/data_type.hpp"

namespace mortise::host {

// What is known of a value. A sequence's shape is its length, and says nothing of its tensors.
struct ValueType {
  DataType data_type = DataType::kUndefined;
  std::optional<Shape> shape;  // Absent if even the rank is unknown.
  uint32_t kind = 0;           // MORTISE_VALUE_SEQUENCE, _OPTIONAL and _EMPTY.

  bool operator==(const ValueType&) const = default;
  bool is_known() const { return data_type != DataType::kUndefined; }
  bool has_static_shape() const;
  // Its byte size follows from its type, so it can have a place in a plan.
  bool is_plannable() const { return kind == 0 && BitsOf(data_type) > 0 && has_static_shape(); }
};

// As in "float32[1,?,224]" or "sequence of int64".
std::string ToString(const ValueType& type);

// What holds for both.
ValueType CommonType(const ValueType& a, const ValueType& b);

// Throws if the rank, or the size of what is known of the shape, is past its limit.
void CheckLimits(const ValueType& type);

// Both throw if a dimension is negative, or the shape is past a limit.
size_t CheckedElementCount(Dims dims);
size_t CheckedByteSize(DataType type, Dims dims);

// A value in ND format and host memory, in the layout of the ABI. Copies share the bytes.
struct Tensor {
  ValueType type;
  Buffer data;
  size_t byte_size = 0;

  // Dense and uninitialised.
  static Tensor Allocate(DataType data_type, Shape shape);
  // Throws unless the bytes fit the type.
  static Tensor FromBytes(ValueType type, std::string bytes);
  static Tensor EmptyOptional(const ValueType& type);
  template <class T>
  static Tensor Of(DataType data_type, Shape shape, Span<const T> elements) {
    return FromBytes({data_type, std::move(shape)},
                     {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)});
  }
  template <class T>
  static Tensor Scalar(DataType data_type, T element) {
    return Of<T>(data_type, {}, {&element, 1});
  }

  DataType data_type() const { return type.data_type; }
  const Shape& shape() const { return *type.shape; }
  size_t size() const { return ElementCount(shape()); }
  bool is_empty_optional() const { return (type.kind & MORTISE_VALUE_EMPTY) != 0; }
  std::string_view bytes() const { return {static_cast<const char*>(data.get()), byte_size}; }
  template <class T>
  Span<const T> elements() const {
    return {static_cast<const T*>(data.get()), size()};
  }

  // A copy with bytes of its own.
  Tensor Clone() const;
  // Throws unless the bytes are what the type and shape call for.
  void Validate() const;
};

}  // namespace mortise::host
