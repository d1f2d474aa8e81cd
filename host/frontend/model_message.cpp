#include "frontend/model_message.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "base/pages.hpp"

namespace mortise::host {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

enum class WireType : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint32_t DelimitedTag(uint32_t field) { return field << 3 | static_cast<uint32_t>(WireType::kDelimited); }

// A false length must not become an allocation, so it has to fit in the enclosing message.
bool ReadFieldLength(CodedInputStream& stream, int& length) {
  return stream.ReadVarintSizeAsInt(&length) && length <= stream.BytesUntilLimit();
}

bool AppendFieldBytes(CodedInputStream& stream, int length, std::string& bytes) {
  // Pages that the kernel has just cleared are still in cache when they are written.
  constexpr size_t kBlock = 256 << 10;
  const size_t start = bytes.size();
  bool is_read = true;
  bytes.resize_and_overwrite(start + length, [&](char* data, size_t size) {
    for (size_t at = start; is_read && at < size; at += kBlock) {
      const size_t count = std::min(kBlock, size - at);
      PopulatePages(data + at, count);
      is_read = stream.ReadRaw(data + at, static_cast<int>(count));
    }
    return is_read ? size : start;
  });
  return is_read;
}

void AppendFieldVarint(uint64_t number, std::string& bytes) {
  uint8_t encoded[10];
  bytes.append(encoded, CodedOutputStream::WriteVarint64ToArray(number, encoded));
}

// Appends the field as it is encoded. ONNX has no groups.
bool CopyField(CodedInputStream& stream, uint32_t tag, std::string& bytes) {
  AppendFieldVarint(tag, bytes);
  switch (static_cast<WireType>(tag & 7)) {
    case WireType::kVarint: {
      uint64_t number = 0;
      if (!stream.ReadVarint64(&number)) return false;
      AppendFieldVarint(number, bytes);
      return true;
    }
    case WireType::kFixed64:
      return AppendFieldBytes(stream, sizeof(uint64_t), bytes);
    case WireType::kFixed32:
      return AppendFieldBytes(stream, sizeof(uint32_t), bytes);
    case WireType::kDelimited: {
      int length = 0;
      if (!ReadFieldLength(stream, length)) return false;
      AppendFieldVarint(length, bytes);
      return AppendFieldBytes(stream, length, bytes);
    }
  }
  return false;
}

// Reads up to the stream's limit. `read_field` is offered each tag, and returns nothing to leave that field to
// protobuf.
template <class ReadField>
bool MergeFields(CodedInputStream& stream, google::protobuf::MessageLite& message, const ReadField& read_field) {
  std::string others;
  while (stream.BytesUntilLimit() > 0) {
    const uint32_t tag = stream.ReadTag();
    const std::optional<bool> is_read = read_field(tag);
    if (tag == 0 || !(is_read ? *is_read : CopyField(stream, tag, others))) return false;
  }
  CodedInputStream rest(reinterpret_cast<const uint8_t*>(others.data()), static_cast<int>(others.size()));
  rest.SetRecursionLimit(stream.RecursionBudget());
  return message.MergeFromCodedStream(&rest) && rest.ConsumedEntireMessage();
}

// Calls `read` with the stream limited to the field that follows.
template <class Read>
bool ReadDelimited(CodedInputStream& stream, const Read& read) {
  int length = 0;
  if (!ReadFieldLength(stream, length)) return false;
  const CodedInputStream::Limit outer = stream.PushLimit(length);
  if (!read() || stream.BytesUntilLimit() != 0) return false;
  stream.PopLimit(outer);
  return true;
}

bool MergeTensor(CodedInputStream& stream, onnx::TensorProto& tensor) {
  return MergeFields(stream, tensor, [&](uint32_t tag) -> std::optional<bool> {
    if (tag != DelimitedTag(onnx::TensorProto::kRawDataFieldNumber)) return std::nullopt;
    tensor.clear_raw_data();
    return ReadDelimited(
        stream, [&] { return AppendFieldBytes(stream, stream.BytesUntilLimit(), *tensor.mutable_raw_data()); });
  });
}

bool MergeGraph(CodedInputStream& stream, onnx::GraphProto& graph) {
  return MergeFields(stream, graph, [&](uint32_t tag) -> std::optional<bool> {
    if (tag == DelimitedTag(onnx::GraphProto::kInitializerFieldNumber))
      return ReadDelimited(stream, [&] { return MergeTensor(stream, *graph.add_initializer()); });
    if (tag != DelimitedTag(onnx::GraphProto::kNodeFieldNumber)) return std::nullopt;
    // A node may hold weights too, so it is not copied first.
    return ReadDelimited(
        stream, [&] { return graph.add_node()->MergeFromCodedStream(&stream) && stream.ConsumedEntireMessage(); });
  });
}

}  // namespace

bool ParseModelMessage(CodedInputStream& stream, int size, onnx::ModelProto& model) {
  static_cast<void>(stream.PushLimit(size));
  return MergeFields(stream, model, [&](uint32_t tag) -> std::optional<bool> {
    if (tag != DelimitedTag(onnx::ModelProto::kGraphFieldNumber)) return std::nullopt;
    return ReadDelimited(stream, [&] { return MergeGraph(stream, *model.mutable_graph()); });
  });
}

}  // namespace mortise::host
