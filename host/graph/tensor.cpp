#include "graph/tensor.hpp"

#include <algorithm>
#include <cstdint>

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

// Far past any memory, and low enough that no product with an element's bits overflows.
constexpr size_t kMaxElements = size_t{1} << 48;

// Zeros are skipped like open dimensions, so that the strides of an empty tensor cannot overflow either.
size_t CountPositive(Dims dims) {
  if (dims.size() > kMaxRank) Reject("a shape has rank ", dims.size(), "; the limit is ", kMaxRank);
  size_t count = 1;
  for (const int64_t dim : dims) {
    if (dim > 0 && (__builtin_mul_overflow(count, dim, &count) || count > kMaxElements)) {
      Reject("shape ", dims, " has more than 2^48 elements");
    }
  }
  return count;
}

size_t CheckTensorBytes(DataType type, Dims dims, size_t count) {
  // A string or a map takes at least its offset.
  const size_t size = DenseByteSize(type == DataType::kString || IsMap(type) ? DataType::kUint64 : type, count);
  if (size > kMaxTensorBytes) {
    Reject(type, dims, " needs ", size, " bytes; the limit for a tensor is ", kMaxTensorBytes >> 30, " GiB");
  }
  return size;
}

void ValidateBytes(DataType type, Dims dims, std::string_view bytes) {
  if (type == DataType::kString) {
    UnpackStrings(bytes, CheckedElementCount(dims));
  } else if (IsMap(type)) {
    if (dims.size() > 1) Reject("maps have shape ", dims, "; wanted rank 0 for one map, or rank 1 for a sequence");
    for (const MapItem& map : UnpackMaps(bytes, CheckedElementCount(dims))) {
      const Shape entries{static_cast<int64_t>(map.size)};
      ValidateBytes(KeyTypeOf(type), entries, map.keys);
      ValidateBytes(ValueTypeOf(type), entries, map.values);
    }
  } else if (const size_t wanted = CheckedByteSize(type, dims); bytes.size() != wanted) {
    Reject("the data has ", bytes.size(), " bytes; ", type, dims, " needs ", wanted);
  }
}

}  // namespace

bool ValueType::has_static_shape() const {
  return shape && std::ranges::all_of(*shape, [](int64_t dim) { return dim >= 0; });
}

std::string ToString(const ValueType& type) {
  const char* optional = (type.kind & MORTISE_VALUE_OPTIONAL) != 0 ? "optional " : "";
  if ((type.kind & MORTISE_VALUE_SEQUENCE) != 0) return StrCat(optional, "sequence of ", type.data_type);
  if (IsMap(type.data_type))
    return StrCat(optional, type.shape && !type.shape->empty() ? "sequence of " : "", type.data_type);
  return StrCat(optional, type.data_type, type.shape ? mortise::ToString(*type.shape) : "");
}

ValueType CommonType(const ValueType& a, const ValueType& b) {
  ValueType common{a.is_known() ? a.data_type : b.data_type, std::nullopt, a.kind | b.kind};
  if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
    common.shape = a.shape;
    std::ranges::transform(*a.shape, *b.shape, common.shape->begin(),
                           [](int64_t x, int64_t y) { return x == y ? x : MORTISE_UNKNOWN; });
  }
  return common;
}

void CheckLimits(const ValueType& type) {
  if (!type.shape) return;
  const size_t count = CountPositive(*type.shape);
  if (!std::ranges::contains(*type.shape, 0)) CheckTensorBytes(type.data_type, *type.shape, count);
}

size_t CheckedElementCount(Dims dims) {
  CountPositive(dims);
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; }))
    Reject("shape ", dims, " has a negative dimension");
  return ElementCount(dims);
}

size_t CheckedByteSize(DataType type, Dims dims) {
  if (BitsOf(type) == 0) Reject("data type ", static_cast<int>(type), " (", type, ") has no fixed size");
  return CheckTensorBytes(type, dims, CheckedElementCount(dims));
}

Tensor Tensor::Allocate(DataType data_type, Shape shape) {
  const size_t byte_size = CheckedByteSize(data_type, shape);
  return {{data_type, std::move(shape)}, Buffer::Allocate(byte_size), byte_size};
}

Tensor Tensor::FromBytes(ValueType type, std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  Tensor tensor{std::move(type), Buffer({owner, owner->data()}, owner->size()), owner->size()};
  tensor.Validate();
  return tensor;
}

Tensor Tensor::EmptyOptional(const ValueType& type) {
  return FromBytes({type.data_type, std::nullopt, type.kind | MORTISE_VALUE_OPTIONAL | MORTISE_VALUE_EMPTY}, {});
}

Tensor Tensor::Clone() const {
  Tensor copy{type, Buffer::Allocate(byte_size), byte_size};
  std::ranges::copy(bytes(), static_cast<char*>(copy.data.get()));
  return copy;
}

void Tensor::Validate() const {
  if (is_empty_optional()) return;
  if ((type.kind & MORTISE_VALUE_SEQUENCE) == 0) return ValidateBytes(data_type(), shape(), bytes());
  if (IsMap(data_type())) Reject("a sequence of maps has rank 1, and not the flag of a sequence");
  if (shape().size() != 1) Reject("a sequence has shape ", shape(), "; wanted its length alone");
  for (const SequenceItem& item : UnpackSequence(bytes(), CheckedElementCount(shape()))) {
    ValidateBytes(data_type(), item.dims, item.bytes);
  }
}

}  // namespace mortise::host
