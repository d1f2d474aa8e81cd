#include "constants.hpp"

#include <xxhash.h>

#include "values.hpp"

namespace mortise::ort {
namespace {

constexpr size_t kLargestInlineBytes = 1024;

// ONNX Runtime shows a constant once for each graph that reads it, and its optimisers may change it between two looks.
std::string ContentKey(const std::string& name, const TensorView& tensor) {
  onnx::TensorProto key = tensor.type == DataType::kString ? tensor.ToProto() : tensor.Header();
  const XXH128_hash_t hash = XXH3_128bits(tensor.bytes.data(), tensor.bytes.size());
  key.set_name(name);
  key.add_uint64_data(hash.low64);
  key.add_uint64_data(hash.high64);
  return key.SerializeAsString();
}

}  // namespace

const onnx::TensorProto& Constants::Add(Ort::ConstValueInfo constant) {
  Ort::ConstValue value;
  Ort::ThrowOnError(constant.GetInitializer(value));
  const TensorView tensor(value);
  std::string key = ContentKey(constant.GetName(), tensor);
  if (const auto known = by_content_.find(key); known != by_content_.end()) return known->second;

  const bool is_large = tensor.bytes.size() > kLargestInlineBytes;
  onnx::TensorProto proto = is_large ? tensor.Header() : tensor.ToProto();
  proto.set_name(StrCat(constant.GetName(), " #", by_content_.size()));
  if (is_large) {
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    auto& offset = *proto.add_external_data();
    offset.set_key("offset");
    offset.set_value(std::to_string(file_.Append(tensor.bytes)));
  }
  return by_content_[std::move(key)] = std::move(proto);
}

}  // namespace mortise::ort
