#include "values.hpp"

#include <algorithm>
#include <ranges>

#include "mortise/bytes.hpp"

namespace mortise::ort {
namespace {

// ONNX Runtime numbers the later types otherwise than ONNX does.
bool CanCross(ONNXTensorElementDataType type) {
  return type != ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED && type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1;
}

bool ReadTensorType(Ort::ConstTensorTypeAndShapeInfo info, onnx::TypeProto::Tensor& tensor) {
  tensor.set_elem_type(info.GetElementType());
  if (info.HasShape()) {
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const auto [size, name] : std::views::zip(info.GetShape(), info.GetSymbolicDimensions())) {
      auto& dim = *shape.add_dim();
      if (size >= 0) dim.set_dim_value(size);
      if (size < 0 && name != nullptr && *name != '\0') dim.set_dim_param(name);
    }
  }
  return CanCross(info.GetElementType());
}

bool ReadType(Ort::ConstTypeInfo info, onnx::TypeProto& type) {
  switch (info.GetONNXType()) {
    case ONNX_TYPE_TENSOR:
      return ReadTensorType(info.GetTensorTypeAndShapeInfo(), *type.mutable_tensor_type());
    case ONNX_TYPE_SEQUENCE:
      return ReadType(info.GetSequenceTypeInfo().GetSequenceElementType().GetConst(),
                      *type.mutable_sequence_type()->mutable_elem_type());
    case ONNX_TYPE_OPTIONAL:
      return ReadType(info.GetOptionalTypeInfo().GetOptionalElementType().GetConst(),
                      *type.mutable_optional_type()->mutable_elem_type());
    case ONNX_TYPE_MAP:
      type.mutable_map_type()->set_key_type(info.GetMapTypeInfo().GetMapKeyType());
      return ReadType(info.GetMapTypeInfo().GetMapValueType().GetConst(),
                      *type.mutable_map_type()->mutable_value_type());
    default:
      return false;
  }
}

}  // namespace

onnx::ValueInfoProto ToProto(Ort::ConstValueInfo value) {
  onnx::ValueInfoProto proto;
  proto.set_name(value.GetName());
  const OrtTypeInfo* info = nullptr;
  const Ort::Status has_type(Ort::GetApi().GetValueInfoTypeInfo(value, &info));
  if (info != nullptr && !ReadType(Ort::ConstTypeInfo(info), *proto.mutable_type())) proto.clear_type();
  return proto;
}

TensorView::TensorView(Ort::ConstValue value) : source(value) {
  if (!value.IsTensor()) Throw(Code::kUnsupported, "a value is no dense tensor");
  ONNXTensorElementDataType element{};  // NOLINT(bugprone-invalid-enum-default-initialization): it has a zero.
  const int64_t* sizes = nullptr;
  size_t rank = 0;
  Ort::ThrowOnError(Ort::GetApi().GetTensorElementTypeAndShapeDataReference(value, &element, &sizes, &rank));
  if (!CanCross(element)) Throw(Code::kUnsupported, "a tensor has ONNX Runtime's element type ", int{element});
  type = static_cast<DataType>(element);
  dims = {sizes, rank};
  if (type != DataType::kString)
    bytes = {static_cast<const char*>(value.GetTensorRawData()), DenseByteSize(type, ElementCount(dims))};
}

std::vector<std::string> TensorView::ReadStrings() const {
  std::vector<std::string> strings(ElementCount(dims));
  for (size_t i = 0; i < strings.size(); ++i) strings[i] = source.GetStringTensorElement(i);
  return strings;
}

onnx::TensorProto TensorView::Header() const {
  onnx::TensorProto proto;
  proto.set_data_type(static_cast<int32_t>(type));
  proto.mutable_dims()->Assign(dims.begin(), dims.end());
  return proto;
}

onnx::TensorProto TensorView::ToProto() const {
  onnx::TensorProto proto = Header();
  if (type == DataType::kString) {
    for (std::string& string : ReadStrings()) proto.add_string_data(std::move(string));
  } else {
    proto.set_raw_data(bytes);
  }
  return proto;
}

Ort::UnownedValue OutputOf(Ort::KernelContext context, size_t position, DataType type, Dims dims) {
  Ort::UnownedValue output = context.GetOutput(position, dims.data(), dims.size());
  if (const DataType wanted = TensorView(Ort::ConstValue(output)).type; wanted != type)
    Fail("a store has made a result of type ", type, ", where ONNX Runtime wants ", wanted);
  return output;
}

void CopyResult(const Tensor& result, Ort::UnownedValue target) {
  if (result.type() == DataType::kString) {
    for (const auto [i, string] : std::views::enumerate(UnpackStrings(result.bytes(), result.size())))
      std::ranges::copy(string, target.GetResizedStringTensorElementBuffer(i, string.size()));
  } else if (char* bytes = target.GetTensorMutableData<char>(); bytes != result.data<char>()) {
    std::ranges::copy(result.bytes(), bytes);
  }
}

}  // namespace mortise::ort
