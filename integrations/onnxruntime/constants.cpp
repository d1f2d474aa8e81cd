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

Constant Constants::Add(Ort::ConstValueInfo constant) {
  const std::string name = constant.GetName();
  if (IsReplaced(name))
    Throw(Code::kUnsupported, "the program adds its own initializer '", name, "', which providers are not shown");
  Ort::ConstValue value;
  Ort::ThrowOnError(constant.GetInitializer(value));
  const TensorView tensor(value);
  Entry& entry = by_content_[ContentKey(name, tensor)];
  if (entry.constant) return entry.constant;

  const bool is_large = tensor.bytes.size() > kLargestInlineBytes;
  onnx::TensorProto proto = is_large ? tensor.Header() : tensor.ToProto();
  proto.set_name(StrCat(name, " #", count_++));
  if (is_large) {
    entry.stored = file_.Append(tensor.bytes);
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    auto& offset = *proto.add_external_data();
    offset.set_key("offset");
    offset.set_value(std::to_string(entry.stored.offset));
  }
  return entry.constant = std::make_shared<onnx::TensorProto>(std::move(proto));
}

void Constants::DropUnused() {
  std::erase_if(by_content_, [&](const auto& item) {
    if (item.second.constant.use_count() > 1) return false;
    file_.Free(item.second.stored);
    return true;
  });
}

// A graph still has the file's value of an initializer that the session's options replace, and those cannot be read.
// But they refuse a second initializer of one name.
bool Constants::IsReplaced(const std::string& name) {
  if (const auto known = is_replaced_.find(name); known != is_replaced_.end()) return known->second;
  float element = 0;
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
  const Ort::Value any = Ort::Value::CreateTensor<float>(memory, &element, 1, nullptr, 0);
  return is_replaced_[name] = !Ort::Status(Ort::GetApi().AddInitializer(session_, name.c_str(), any)).IsOK();
}

}  // namespace mortise::ort
