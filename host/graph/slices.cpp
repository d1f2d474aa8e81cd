#include "graph/slices.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

// A tensor's elements in a form that can be cut anywhere, whatever their type.
class Elements {
 public:
  explicit Elements(DataType type) : type_(type), width_(DenseByteSize(type, 1)) {
    if (IsMap(type)) Reject("a sequence of maps cannot be sliced or stacked");
  }
  explicit Elements(const Tensor& tensor) : Elements(tensor.data_type()) {
    if (type_ == DataType::kString) {
      strings_ = UnpackStrings(tensor.bytes(), tensor.size());
    } else {
      bytes_ = BitsOf(type_) < 8 ? UnpackBits(tensor.bytes(), tensor.size(), BitsOf(type_)) : tensor.bytes();
    }
  }

  void Append(const Elements& from, size_t first, size_t count) {
    if (type_ == DataType::kString) {
      strings_.insert(strings_.end(), from.strings_.begin() + first, from.strings_.begin() + first + count);
    } else {
      bytes_.append(from.bytes_, first * width_, count * width_);
    }
  }

  Tensor ToTensor(Shape shape) && {
    if (type_ == DataType::kString) {
      bytes_ = PackStrings(strings_);
    } else if (BitsOf(type_) < 8) {
      bytes_ = PackBits(bytes_, BitsOf(type_));
    }
    return Tensor::FromBytes({type_, std::move(shape)}, std::move(bytes_));
  }

 private:
  DataType type_;
  size_t width_;
  std::string bytes_;
  std::vector<std::string_view> strings_;
};

}  // namespace

std::vector<Tensor> Unstack(const Tensor& tensor, size_t axis) {
  if (tensor.type.kind != 0 || axis >= tensor.shape().size()) Reject(ToString(tensor.type), " has no axis ", axis);
  Shape shape = tensor.shape();
  const auto count = static_cast<size_t>(shape[axis]);
  shape.erase(shape.begin() + axis);
  const size_t rows = ElementCount(Dims(shape).first(axis));
  const size_t row_size = ElementCount(Dims(shape).subspan(axis));
  const Elements all(tensor);
  std::vector<Tensor> slices;
  for (size_t position = 0; position < count; ++position) {
    Elements slice(tensor.data_type());
    for (size_t row = 0; row < rows; ++row) slice.Append(all, (row * count + position) * row_size, row_size);
    slices.push_back(std::move(slice).ToTensor(shape));
  }
  return slices;
}

Tensor Stack(const std::vector<Tensor>& slices, const ValueType& slice_type, size_t axis) {
  if (slice_type.kind != 0) Reject("an iteration gave ", ToString(slice_type), "; only tensors can be stacked");
  std::vector<Elements> sources;
  for (const Tensor& slice : slices) {
    if (slice.type != slice_type)
      Reject("one iteration gave ", ToString(slice_type), " and another ", ToString(slice.type));
    sources.emplace_back(slice);
  }
  Shape shape = *slice_type.shape;
  const size_t rows = ElementCount(Dims(shape).first(axis));
  const size_t row_size = ElementCount(Dims(shape).subspan(axis));
  Elements all(slice_type.data_type);
  for (size_t row = 0; row < rows; ++row) {
    for (const Elements& source : sources) all.Append(source, row * row_size, row_size);
  }
  shape.insert(shape.begin() + axis, std::ssize(slices));
  return std::move(all).ToTensor(std::move(shape));
}

std::vector<Tensor> TensorsIn(const Tensor& value) {
  if (value.is_empty_optional()) return {};
  if ((value.type.kind & MORTISE_VALUE_SEQUENCE) == 0) return {value};
  std::vector<Tensor> tensors;
  for (SequenceItem& item : UnpackSequence(value.bytes(), value.size()))
    tensors.push_back(Tensor::FromBytes({value.data_type(), std::move(item.dims)}, std::string(item.bytes)));
  return tensors;
}

Tensor ZerosLike(const Tensor& tensor) {
  if (IsMap(tensor.data_type())) return tensor;
  const bool has_strings = tensor.data_type() == DataType::kString;
  return Tensor::FromBytes(tensor.type, std::string(has_strings ? (tensor.size() + 1) * 8 : tensor.byte_size, '\0'));
}

// An element of 6 bits may lie across two bytes.
std::string PackBits(std::string_view bytes, size_t bits) {
  std::string packed((bytes.size() * bits + 7) / 8, 0);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t first = i * bits;
    const unsigned shifted = (bytes[i] & ((1U << bits) - 1)) << (first % 8);
    packed[first / 8] |= shifted;
    if (first % 8 + bits > 8) packed[first / 8 + 1] |= shifted >> 8;
  }
  return packed;
}

std::string UnpackBits(std::string_view packed, size_t count, size_t bits) {
  std::string bytes(count, 0);
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * bits;
    unsigned word = static_cast<uint8_t>(packed[first / 8]);
    if (first % 8 + bits > 8) word |= static_cast<uint8_t>(packed[first / 8 + 1]) << 8;
    bytes[i] = (word >> (first % 8)) & ((1U << bits) - 1);
  }
  return bytes;
}

}  // namespace mortise::host
