#include "frontend/value_proto.hpp"

#include <onnx/onnx_pb.h>
// onnx_pb.h defines the export macro that this header needs.
#include <onnx/onnx-data.pb.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "graph/maps.hpp"
#include "graph/onnx/protos.hpp"
#include "graph/slices.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

template <class Proto>
Proto Parse(std::string_view file) {
  Proto proto;
  if (!proto.ParseFromString(file)) Reject("it is not an ", proto.GetTypeName(), ", or is cut short");
  return proto;
}

// Protobuf gives an empty string for a message that is too large.
std::string Serialize(const google::protobuf::MessageLite& proto) {
  const size_t size = proto.ByteSizeLong();
  if (size > kMaxMessageBytes) Reject("it would have ", size, " bytes; the limit of a .pb file is ", kMaxMessageBytes);
  return proto.SerializeAsString();
}

Tensor TakeSequence(onnx::SequenceProto& proto, DataType type_if_empty) {
  std::vector<Tensor> tensors;
  std::vector<SequenceItem> items;
  for (onnx::TensorProto& item : *proto.mutable_tensor_values()) {
    const Tensor& tensor = tensors.emplace_back(TakeTensor(item, nullptr));
    if (tensor.data_type() != tensors[0].data_type()) {
      Reject("the sequence mixes ", tensors[0].data_type(), " and ", tensor.data_type());
    }
    items.push_back({tensor.shape(), tensor.bytes()});
  }
  const DataType type = tensors.empty() ? type_if_empty : tensors[0].data_type();
  return Tensor::FromBytes({type, Shape{std::ssize(items)}, MORTISE_VALUE_SEQUENCE}, PackSequence(items));
}

onnx::SequenceProto ToSequenceProto(const Tensor& sequence) {
  onnx::SequenceProto proto;
  proto.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Tensor& tensor : TensorsIn(sequence)) *proto.add_tensor_values() = ToProto(tensor);
  return proto;
}

// ONNX keeps a map's values as a sequence of scalars.
Map TakeMap(onnx::MapProto& proto, DataType type) {
  const bool has_strings = proto.key_type() == onnx::TensorProto::STRING;
  const Tensor keys = has_strings ? Tensor::FromBytes({DataType::kString, Shape{proto.string_keys_size()}},
                                                      PackStrings(proto.string_keys()))
                                  : Tensor::Of<int64_t>(DataType::kInt64, {proto.keys_size()}, proto.keys());
  std::vector<Tensor> values;
  for (onnx::TensorProto& item : *proto.mutable_values()->mutable_tensor_values()) {
    Tensor& value = values.emplace_back(TakeTensor(item, nullptr));
    if (value.size() != 1 || value.data_type() != ValueTypeOf(type))
      Reject("a value of the map is ", ToString(value.type), "; wanted one ", ValueTypeOf(type));
    value.type.shape = Shape();
  }
  return {keys, Stack(values, {ValueTypeOf(type), Shape()}, 0)};
}

Tensor ParseMaps(std::string_view file, const ValueType& expected) {
  if (!expected.shape || expected.shape->empty()) {
    auto proto = Parse<onnx::MapProto>(file);
    // Protobuf reads any other message too, and keeps what does not fit as unknown fields.
    if (!proto.has_key_type() || !proto.unknown_fields().empty()) Reject("it is not an onnx.MapProto");
    return TensorOfMaps({expected.data_type, Shape()}, {TakeMap(proto, expected.data_type)});
  }
  auto proto = Parse<onnx::SequenceProto>(file);
  if (!proto.unknown_fields().empty() || proto.tensor_values_size() + proto.sequence_values_size() > 0)
    Reject("it is not an onnx.SequenceProto of maps");
  std::vector<Map> maps;
  for (onnx::MapProto& map : *proto.mutable_map_values()) maps.push_back(TakeMap(map, expected.data_type));
  return TensorOfMaps({expected.data_type, Shape{std::ssize(maps)}}, maps);
}

onnx::MapProto ToMapProto(const Map& map) {
  onnx::MapProto proto;
  proto.set_key_type(static_cast<int32_t>(map.keys.data_type()));
  if (map.keys.data_type() == DataType::kString) {
    for (const std::string_view key : UnpackStrings(map.keys.bytes(), map.keys.size())) proto.add_string_keys(key);
  } else {
    for (const int64_t key : map.keys.elements<int64_t>()) proto.add_keys(key);
  }
  onnx::SequenceProto& values = *proto.mutable_values();
  values.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Tensor& value : Unstack(map.values, 0)) *values.add_tensor_values() = ToProto(value);
  return proto;
}

std::string FormatMaps(const Tensor& tensor) {
  const std::vector<Map> maps = MapsIn(tensor);
  if (tensor.shape().empty()) return Serialize(ToMapProto(maps[0]));
  onnx::SequenceProto proto;
  proto.set_elem_type(onnx::SequenceProto::MAP);
  for (const Map& map : maps) *proto.add_map_values() = ToMapProto(map);
  return Serialize(proto);
}

}  // namespace

Tensor ParseValueProto(std::string_view file, const ValueType& expected) {
  if (IsMap(expected.data_type)) return ParseMaps(file, expected);
  if ((expected.kind & MORTISE_VALUE_OPTIONAL) != 0) {
    auto proto = Parse<onnx::OptionalProto>(file);
    if (!proto.has_tensor_value() && !proto.has_sequence_value()) return Tensor::EmptyOptional(expected);
    Tensor value = proto.has_tensor_value() ? TakeTensor(*proto.mutable_tensor_value(), nullptr)
                                            : TakeSequence(*proto.mutable_sequence_value(), expected.data_type);
    value.type.kind |= MORTISE_VALUE_OPTIONAL;
    return value;
  }
  if ((expected.kind & MORTISE_VALUE_SEQUENCE) != 0) {
    auto proto = Parse<onnx::SequenceProto>(file);
    return TakeSequence(proto, expected.data_type);
  }
  auto proto = Parse<onnx::TensorProto>(file);
  if (!proto.has_data_type()) Reject("it is not an onnx.TensorProto");
  return TakeTensor(proto, nullptr);
}

std::string FormatValueProto(const Tensor& tensor) {
  if (IsMap(tensor.data_type()) && !tensor.is_empty_optional()) return FormatMaps(tensor);
  const bool is_sequence = (tensor.type.kind & MORTISE_VALUE_SEQUENCE) != 0;
  if ((tensor.type.kind & MORTISE_VALUE_OPTIONAL) == 0) {
    return is_sequence ? Serialize(ToSequenceProto(tensor)) : Serialize(ToProto(tensor));
  }
  onnx::OptionalProto proto;
  if (tensor.is_empty_optional()) {
    proto.set_elem_type(onnx::OptionalProto::UNDEFINED);
  } else if (is_sequence) {
    proto.set_elem_type(onnx::OptionalProto::SEQUENCE);
    *proto.mutable_sequence_value() = ToSequenceProto(tensor);
  } else {
    proto.set_elem_type(onnx::OptionalProto::TENSOR);
    *proto.mutable_tensor_value() = ToProto(tensor);
  }
  return Serialize(proto);
}

}  // namespace mortise::host
