#pragma once

#include <functional>
#include <memory>
#include <unordered_set>
#include <vector>

#include "graph/graph.hpp"
#include "mortise/abi.h"

namespace mortise::host {

// A dense ND value in host memory. Both borrow from their argument.
MortiseValue ToAbi(const ValueType& type);
MortiseValue ToAbi(const Tensor& tensor);

// A node as a store sees it. It borrows from the model, the node and the types.
class AbiNode {
 public:
  AbiNode(const Model& model, const Node& node, const TypeMap& types = NoTypes(),
          const std::unordered_set<ValueId>* visible = nullptr);
  AbiNode(const AbiNode&) = delete;
  AbiNode& operator=(const AbiNode&) = delete;

  MortiseNode& abi() { return node_; }
  const MortiseNode* get() const { return &node_; }
  // The inputs, then the outputs. One that is absent is all zeros.
  std::vector<MortiseValue>& operands() { return operands_; }
  // To every operand, and to those of a group's members.
  void AddFlags(const std::function<uint32_t(ValueId)>& flags_of);

  static const TypeMap& NoTypes();

 private:
  void AddAttributes(const Operator& op);

  MortiseNode node_{};
  std::vector<MortiseValue> operands_;
  std::vector<const MortiseValue*> operand_list_;
  std::vector<std::pair<MortiseAttribute, MortiseValue>> attributes_;
  std::vector<const MortiseAttribute*> attribute_list_;
  std::vector<std::unique_ptr<AbiNode>> members_;
  std::vector<const MortiseNode*> member_list_;
  MortiseGraph body_{};
};

// Pointers to the operands, as the ABI passes them: null for those that are absent.
std::vector<const MortiseValue*> OperandList(const std::vector<MortiseValue>& operands);

}  // namespace mortise::host
