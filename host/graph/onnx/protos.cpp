#include "graph/onnx/protos.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/onnx/external_data.hpp"
#include "graph/slices.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

// The typed fields hold narrow elements, or a byte of packed ones, in the low bytes of wider numbers.
template <class Field>
std::string LowBytes(const Field& field, size_t width = sizeof(typename Field::value_type)) {
  std::string bytes;
  bytes.reserve(field.size() * width);
  for (const auto& number : field) bytes.append(reinterpret_cast<const char*>(&number), width);
  return bytes;
}

std::string TypedBytes(const onnx::TensorProto& proto, const ValueType& type) {
  switch (type.data_type) {
    case DataType::kString:
      if (static_cast<size_t>(proto.string_data_size()) != CheckedElementCount(*type.shape)) {
        Reject("it has ", proto.string_data_size(), " strings, which do not fill shape ", *type.shape);
      }
      return PackStrings(proto.string_data());
    case DataType::kFloat32:
    case DataType::kComplex64:
      return LowBytes(proto.float_data());
    case DataType::kFloat64:
    case DataType::kComplex128:
      return LowBytes(proto.double_data());
    case DataType::kInt64:
      return LowBytes(proto.int64_data());
    case DataType::kUint32:
    case DataType::kUint64:
      return LowBytes(proto.uint64_data(), DenseByteSize(type.data_type, 1));
    case DataType::kFloat6E2M3:
    case DataType::kFloat6E3M2:
      if (static_cast<size_t>(proto.int32_data_size()) != CheckedElementCount(*type.shape))
        Reject("it has ", proto.int32_data_size(), " elements, which do not fill shape ", *type.shape);
      return PackBits(LowBytes(proto.int32_data(), 1), BitsOf(type.data_type));
    default:
      return LowBytes(proto.int32_data(), DenseByteSize(type.data_type, 1));
  }
}

template <class Strings>
Tensor StringTensor(Shape shape, const Strings& strings) {
  return Tensor::FromBytes({DataType::kString, std::move(shape)}, PackStrings(strings));
}

std::optional<Tensor> AttributeValue(const onnx::AttributeProto& proto, DataSource source) {
  switch (proto.type()) {
    case onnx::AttributeProto::FLOAT:
      return Tensor::Scalar(DataType::kFloat32, proto.f());
    case onnx::AttributeProto::INT:
      return Tensor::Scalar(DataType::kInt64, proto.i());
    case onnx::AttributeProto::STRING:
      return StringTensor({}, std::array{proto.s()});
    case onnx::AttributeProto::FLOATS:
      return Tensor::Of<float>(DataType::kFloat32, {proto.floats_size()}, proto.floats());
    case onnx::AttributeProto::INTS:
      return Tensor::Of<int64_t>(DataType::kInt64, {proto.ints_size()}, proto.ints());
    case onnx::AttributeProto::STRINGS:
      return StringTensor({proto.strings_size()}, proto.strings());
    case onnx::AttributeProto::TENSOR: {
      onnx::TensorProto copy = proto.t();
      return TakeTensor(copy, source);
    }
    case onnx::AttributeProto::SPARSE_TENSOR: {
      onnx::SparseTensorProto copy = proto.sparse_tensor();
      return TakeTensor(copy, source);
    }
    default:
      return std::nullopt;
  }
}

DataType MapTypeOf(const onnx::TypeProto::Map& map) {
  return MapOf(static_cast<DataType>(map.key_type()),
               static_cast<DataType>(map.value_type().tensor_type().elem_type()));
}

}  // namespace

ValueType FromProto(const onnx::TypeProto& proto) {
  if (proto.has_optional_type()) {
    ValueType type = FromProto(proto.optional_type().elem_type());
    type.kind |= MORTISE_VALUE_OPTIONAL;
    return type;
  }
  if (proto.has_map_type()) return {MapTypeOf(proto.map_type()), Shape()};
  if (proto.sequence_type().elem_type().has_map_type())
    return {MapTypeOf(proto.sequence_type().elem_type().map_type()), Shape{MORTISE_UNKNOWN}};
  if (proto.has_sequence_type()) {
    const auto data_type = static_cast<DataType>(proto.sequence_type().elem_type().tensor_type().elem_type());
    return {data_type, Shape{MORTISE_UNKNOWN}, MORTISE_VALUE_SEQUENCE};
  }
  ValueType type{static_cast<DataType>(proto.tensor_type().elem_type())};
  if (!proto.tensor_type().has_shape()) return type;
  type.shape.emplace();
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    type.shape->push_back(dim.has_dim_value() ? dim.dim_value() : MORTISE_UNKNOWN);
  }
  return type;
}

onnx::TypeProto ToProto(const ValueType& type) {
  onnx::TypeProto proto;
  onnx::TypeProto* inner = &proto;
  const bool is_sequence = (type.kind & MORTISE_VALUE_SEQUENCE) != 0;
  if ((type.kind & MORTISE_VALUE_OPTIONAL) != 0) inner = inner->mutable_optional_type()->mutable_elem_type();
  if (IsMap(type.data_type)) {
    if (type.shape && !type.shape->empty()) inner = inner->mutable_sequence_type()->mutable_elem_type();
    inner->mutable_map_type()->set_key_type(static_cast<int32_t>(KeyTypeOf(type.data_type)));
    *inner->mutable_map_type()->mutable_value_type() = ToProto(ValueType{ValueTypeOf(type.data_type), Shape()});
    return proto;
  }
  if (is_sequence) inner = inner->mutable_sequence_type()->mutable_elem_type();
  inner->mutable_tensor_type()->set_elem_type(static_cast<int32_t>(type.data_type));
  if (is_sequence || !type.shape) return proto;
  onnx::TensorShapeProto& shape = *inner->mutable_tensor_type()->mutable_shape();
  for (const int64_t size : *type.shape) {
    auto& dim = *shape.add_dim();
    if (size >= 0) dim.set_dim_value(size);
  }
  return proto;
}

Tensor TakeTensor(onnx::TensorProto& proto, DataSource source) {
  const ValueType type{static_cast<DataType>(proto.data_type()), Shape(proto.dims().begin(), proto.dims().end())};
  if (IsMap(type.data_type)) Reject("its data type is ", proto.data_type(), ", which is none of ONNX's");
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    if (source == nullptr) Reject("its data is in another file, which only a model loaded from a path can have");
    return source->Read(proto, type);
  }
  const bool is_raw = proto.has_raw_data() && type.data_type != DataType::kString;
  return Tensor::FromBytes(type, is_raw ? std::move(*proto.mutable_raw_data()) : TypedBytes(proto, type));
}

Tensor TakeTensor(onnx::SparseTensorProto& proto, DataSource source) {
  const Tensor values = TakeTensor(*proto.mutable_values(), source);
  const Tensor indices = TakeTensor(*proto.mutable_indices(), source);
  const Shape shape(proto.dims().begin(), proto.dims().end());
  // An index is either a position in the flat tensor or a row of coordinates.
  const Shape bounds = indices.shape().size() == 2 ? shape : Shape{static_cast<int64_t>(CheckedElementCount(shape))};
  const size_t width = BitsOf(values.data_type()) / 8;
  if (width == 0 || indices.data_type() != DataType::kInt64 || indices.size() != values.size() * bounds.size()) {
    Reject("a sparse tensor has values ", ToString(values.type), " and indices ", ToString(indices.type),
           "; wanted elements of whole bytes, and an int64 index for each");
  }
  std::string dense(CheckedByteSize(values.data_type(), shape), '\0');
  const int64_t* index = indices.elements<int64_t>().data();
  for (size_t i = 0; i < values.size(); ++i) {
    size_t position = 0;
    for (const int64_t bound : bounds) {
      if (*index < 0 || *index >= bound) Reject("sparse index ", *index, " is outside shape ", shape);
      position = position * bound + *index++;
    }
    dense.replace(position * width, width, values.bytes().substr(i * width, width));
  }
  return Tensor::FromBytes({values.data_type(), shape}, std::move(dense));
}

onnx::TensorProto ToProto(const Tensor& tensor) {
  onnx::TensorProto proto;
  proto.set_data_type(static_cast<int32_t>(tensor.data_type()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  if (tensor.data_type() == DataType::kString) {
    for (const std::string_view string : UnpackStrings(tensor.bytes(), tensor.size())) proto.add_string_data(string);
  } else {
    proto.set_raw_data(tensor.bytes());
  }
  return proto;
}

std::optional<Attribute> FromProto(const onnx::AttributeProto& proto, DataSource source) {
  std::optional<Tensor> value = AttributeValue(proto, source);
  if (!value) return std::nullopt;
  const auto type = proto.has_sparse_tensor() ? onnx::AttributeProto::TENSOR : proto.type();
  return Attribute{proto.name(), static_cast<MortiseAttributeType>(type), *std::move(value)};
}

onnx::AttributeProto ToProto(const Attribute& attribute) {
  onnx::AttributeProto proto;
  const Tensor& value = attribute.value;
  proto.set_name(attribute.name);
  proto.set_type(static_cast<onnx::AttributeProto::AttributeType>(attribute.type));
  switch (attribute.type) {
    case MORTISE_ATTRIBUTE_INT:
      proto.set_i(value.elements<int64_t>()[0]);
      break;
    case MORTISE_ATTRIBUTE_FLOAT:
      proto.set_f(value.elements<float>()[0]);
      break;
    case MORTISE_ATTRIBUTE_STRING:
      proto.set_s(UnpackStrings(value.bytes(), 1)[0]);
      break;
    case MORTISE_ATTRIBUTE_INTS:
      proto.mutable_ints()->Assign(value.elements<int64_t>().begin(), value.elements<int64_t>().end());
      break;
    case MORTISE_ATTRIBUTE_FLOATS:
      proto.mutable_floats()->Assign(value.elements<float>().begin(), value.elements<float>().end());
      break;
    case MORTISE_ATTRIBUTE_STRINGS:
      for (const std::string_view text : UnpackStrings(value.bytes(), value.size())) proto.add_strings(text);
      break;
    case MORTISE_ATTRIBUTE_TENSOR:
      *proto.mutable_t() = ToProto(value);
  }
  return proto;
}

}  // namespace mortise::host
