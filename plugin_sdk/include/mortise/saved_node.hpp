// A node as plain bytes and back, so that a loaded task can have it. It is the task format of a KernelStore.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mortise/bytes.hpp"
#include "mortise/node.hpp"

namespace mortise {
namespace detail {

inline void SaveValue(Value value, bool at_any_size, ByteWriter& out) {
  out.Put(static_cast<bool>(value));
  if (!value) return;
  const MortiseValue& abi = value.abi();
  out.PutBytes(abi.name);
  out.Put(abi.id);
  out.Put(abi.flags);
  for (const int32_t field : {abi.data_type, abi.format, abi.rank, abi.memory_space}) out.Put(field);
  for (const int64_t dim : value.dims()) out.Put(dim);
  out.Put(abi.byte_size);
  const bool is_small_constant = value.is_constant() && value.has_data() && abi.byte_size <= kLargestSavedConstant;
  out.Put(at_any_size || is_small_constant);
  if (at_any_size || is_small_constant) out.PutBytes(value.bytes());
}

// Tells a node from all others of its session, whatever its shapes, and without reading all of a large attribute. An id
// alone would not do, since a session may compile its model more than once.
inline std::string IdentityOf(Node node) {
  ByteWriter identity;
  for (const std::string_view text : {node.name(), node.domain(), node.op_type()}) identity.PutBytes(text);
  for (size_t i = 0; i < node.input_count() + node.output_count(); ++i) {
    const Value value = i < node.input_count() ? node.Input(i) : node.Output(i - node.input_count());
    identity.Put(value ? value.type() : DataType::kUndefined);
    if (!value || i < node.input_count()) continue;
    identity.Put(value.id());
    identity.PutBytes(value.name());
  }
  for (const MortiseAttribute* attribute : node.attributes()) {
    const std::string_view bytes = Value(attribute->value).bytes();
    identity.Put<uint64_t>(bytes.size());
    identity.PutBytes(bytes.substr(0, kLargestSavedConstant));
  }
  return identity.bytes();
}

}  // namespace detail

// Of its inputs' data, only constants of up to kLargestSavedConstant bytes are kept.
inline void SaveNode(Node node, ByteWriter& out, bool with_large_attributes = true) {
  for (const std::string_view text : {node.name(), node.domain(), node.op_type(), node.compiled(), node.planned()}) {
    out.PutBytes(text);
  }
  out.Put<int32_t>(node.version());
  out.Put<uint32_t>(static_cast<uint32_t>(node.input_count()));
  for (size_t i = 0; i < node.input_count(); ++i) detail::SaveValue(node.Input(i), false, out);
  out.Put<uint32_t>(static_cast<uint32_t>(node.output_count()));
  for (size_t i = 0; i < node.output_count(); ++i) detail::SaveValue(node.Output(i), false, out);
  out.Put<uint32_t>(static_cast<uint32_t>(node.attributes().size()));
  for (const MortiseAttribute* attribute : node.attributes()) {
    out.PutBytes(attribute->name);
    out.Put(attribute->type);
    detail::SaveValue(Value(attribute->value), with_large_attributes, out);
  }
  const std::vector<Node> members = node.Members();
  out.Put<uint32_t>(static_cast<uint32_t>(members.size()));
  for (const Node member : members) SaveNode(member, out, with_large_attributes);
}

// Reads what SaveNode wrote, and owns all that its node points to.
class SavedNode {
 public:
  explicit SavedNode(ByteReader& in) { node_ = ReadNode(in); }

  Node node() const { return Node(node_); }

 private:
  static constexpr size_t kChunkWords = 128;

  // Zeroed, and aligned for any struct of the ABI.
  template <class T>
  T* Make(size_t count = 1) {
    const size_t words = count * sizeof(T) / sizeof(uint64_t) + 1;  // NOLINT(bugprone-sizeof-expression)
    if (chunks_.empty() || used_words_ + words > chunks_.back().size()) {
      chunks_.emplace_back(std::max(words, kChunkWords));
      used_words_ = 0;
    }
    used_words_ += words;
    return reinterpret_cast<T*>(chunks_.back().data() + used_words_ - words);
  }
  // Followed by a zero, so that it serves as a C string too.
  char* Keep(std::string_view bytes) {
    char* copy = Make<char>(bytes.size());
    std::copy(bytes.begin(), bytes.end(), copy);
    return copy;
  }
  template <class T>
  const T* const* ReadList(ByteReader& in, size_t& count, const T* (SavedNode::*read)(ByteReader&)) {
    count = in.Get<uint32_t>();
    const T** list = Make<const T*>(count);
    for (size_t i = 0; i < count; ++i) list[i] = (this->*read)(in);
    return list;
  }

  const MortiseValue* ReadValue(ByteReader& in) {
    if (in.Get<uint8_t>() == 0) return nullptr;
    auto* value = Make<MortiseValue>();
    value->struct_size = sizeof *value;
    value->name = Keep(in.GetBytes());
    value->id = in.Get<uint64_t>();
    value->flags = in.Get<uint32_t>();
    for (int32_t* field : {&value->data_type, &value->format, &value->rank, &value->memory_space}) {
      *field = in.Get<int32_t>();
    }
    const auto rank = static_cast<size_t>(std::max(value->rank, 0));
    value->dims = reinterpret_cast<const int64_t*>(Keep(in.Take(rank * sizeof(int64_t))));
    value->byte_size = in.Get<uint64_t>();
    if (in.Get<uint8_t>() != 0) value->handle = Keep(in.GetBytes());
    return value;
  }

  const MortiseAttribute* ReadAttribute(ByteReader& in) {
    auto* attribute = Make<MortiseAttribute>();
    *attribute = {sizeof *attribute, Keep(in.GetBytes()), in.Get<int32_t>(), ReadValue(in)};
    return attribute;
  }

  const MortiseNode* ReadNode(ByteReader& in) {
    auto* node = Make<MortiseNode>();
    node->struct_size = sizeof *node;
    for (const char** text : {&node->name, &node->domain, &node->op_type}) *text = Keep(in.GetBytes());
    const std::string_view compiled = in.GetBytes();
    const std::string_view planned = in.GetBytes();
    node->compiled = Keep(compiled);
    node->compiled_size = compiled.size();
    node->planned = Keep(planned);
    node->planned_size = planned.size();
    node->version = in.Get<int32_t>();
    node->inputs = ReadList(in, node->input_count, &SavedNode::ReadValue);
    node->outputs = ReadList(in, node->output_count, &SavedNode::ReadValue);
    node->attributes = ReadList(in, node->attribute_count, &SavedNode::ReadAttribute);
    auto* body = Make<MortiseGraph>();
    body->struct_size = sizeof *body;
    body->nodes = ReadList(in, body->node_count, &SavedNode::ReadNode);
    if (body->node_count > 0) node->body = body;
    return node;
  }

  std::vector<std::vector<uint64_t>> chunks_;
  size_t used_words_ = 0;
  const MortiseNode* node_ = nullptr;
};

}  // namespace mortise
