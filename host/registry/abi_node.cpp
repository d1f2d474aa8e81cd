#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

MortiseValue DescribeValue(const Model& model, const TypeMap& types, ValueId id) {
  const Value& value = model[id];
  MortiseValue abi = ToAbi(TypeOf(model, types, id));
  abi.name = value.name.c_str();
  abi.id = static_cast<uint64_t>(id);
  if (value.constant) {
    abi.flags |= MORTISE_VALUE_CONSTANT;
    abi.handle = value.constant->data.get();
    abi.byte_size = value.constant->byte_size;
  }
  return abi;
}

}  // namespace

MortiseValue ToAbi(const ValueType& type) {
  return {.struct_size = sizeof(MortiseValue),
          .name = "",
          .flags = type.kind,
          .data_type = static_cast<int32_t>(type.data_type),
          .format = MORTISE_FORMAT_ND,
          .rank = type.shape ? static_cast<int32_t>(type.shape->size()) : MORTISE_UNKNOWN,
          .dims = type.shape ? type.shape->data() : nullptr,
          .memory_space = MORTISE_HOST_MEMORY,
          .byte_size = type.is_plannable() ? CheckedByteSize(type.data_type, *type.shape) : 0};
}

MortiseValue ToAbi(const Tensor& tensor) {
  MortiseValue abi = ToAbi(tensor.type);
  abi.handle = tensor.data.get();
  abi.byte_size = tensor.byte_size;
  return abi;
}

std::vector<const MortiseValue*> OperandList(const std::vector<MortiseValue>& operands) {
  std::vector<const MortiseValue*> list;
  list.reserve(operands.size());
  for (const MortiseValue& operand : operands) list.push_back(operand.struct_size > 0 ? &operand : nullptr);
  return list;
}

const TypeMap& AbiNode::NoTypes() {
  static const TypeMap none;
  return none;
}

AbiNode::AbiNode(const Model& model, const Node& node, const TypeMap& types,
                 const std::unordered_set<ValueId>* visible) {
  operands_.reserve(node.inputs.size() + node.outputs.size());
  for (const std::vector<ValueId>* ids : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *ids) {
      operands_.push_back(id == kAbsent ? MortiseValue{} : DescribeValue(model, types, id));
      if (visible != nullptr && visible->contains(id)) operands_.back().flags |= MORTISE_VALUE_VISIBLE;
    }
  }
  operand_list_ = OperandList(operands_);
  AddAttributes(*node.op);
  for (const Node& member : node.members) {
    member_list_.push_back(members_.emplace_back(std::make_unique<AbiNode>(model, member, types))->get());
  }
  body_ = {sizeof body_, member_list_.data(), member_list_.size()};
  node_ = {.struct_size = sizeof node_,
           .name = node.name.c_str(),
           .domain = node.op->domain.c_str(),
           .op_type = node.op->type.c_str(),
           .version = node.op->version,
           .inputs = operand_list_.data(),
           .input_count = node.inputs.size(),
           .outputs = operand_list_.data() + node.inputs.size(),
           .output_count = node.outputs.size(),
           .attributes = attribute_list_.data(),
           .attribute_count = attribute_list_.size(),
           .body = node.is_group() ? &body_ : nullptr};
}

void AbiNode::AddFlags(const std::function<uint32_t(ValueId)>& flags_of) {
  for (MortiseValue& operand : operands_) {
    if (operand.struct_size > 0) operand.flags |= flags_of(static_cast<ValueId>(operand.id));
  }
  for (const std::unique_ptr<AbiNode>& member : members_) member->AddFlags(flags_of);
}

void AbiNode::AddAttributes(const Operator& op) {
  attributes_.reserve(op.attributes.size());
  for (const Attribute& attribute : op.attributes) {
    auto& [abi, value] = attributes_.emplace_back();
    value = ToAbi(attribute.value);
    value.flags |= MORTISE_VALUE_CONSTANT;
    abi = {sizeof abi, attribute.name.c_str(), attribute.type, &value};
    attribute_list_.push_back(&abi);
  }
}

}  // namespace mortise::host
