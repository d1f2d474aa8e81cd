#include "runtime/sequences.hpp"

namespace mortise::host {
namespace {

bool HasInput(const Node& node, size_t input) { return input < node.inputs.size() && node.inputs[input] != kAbsent; }

// `last` is the highest position allowed, and the default.
size_t PositionIn(const TensorList& list, int64_t last, GraphRun& run, const Node& node, size_t input) {
  if (!HasInput(node, input) && last < 0) Fail("the sequence is empty");
  if (!HasInput(node, input)) return static_cast<size_t>(last);
  const Tensor& position = run.ReadOnHost(node.inputs[input]);
  const bool is_wide = position.data_type() == DataType::kInt64;
  if (!position.type.is_plannable() || position.size() != 1 || (!is_wide && position.data_type() != DataType::kInt32))
    Fail("the position is ", ToString(position.type), "; wanted one number");
  const int64_t given = is_wide ? position.elements<int64_t>()[0] : position.elements<int32_t>()[0];
  const int64_t index = given < 0 ? given + std::ssize(list) : given;
  if (index < 0 || index > last) Fail("position ", given, " is outside a sequence of ", list.size());
  return static_cast<size_t>(index);
}

void WriteList(GraphRun& run, const Node& node, TensorList list) {
  const ValueType type{run.model()[node.outputs[0]].type.data_type, Shape{std::ssize(list)}, MORTISE_VALUE_SEQUENCE};
  run.Write(node.outputs[0], RunValue{.tensor = {type}, .list = std::move(list)});
}

void PassOn(GraphRun& run, const Node& node) {
  const ValueId output = node.outputs[0];
  if (!HasInput(node, 0)) return run.Write(output, Tensor::EmptyOptional(run.model()[output].type));
  RunValue value = run.Read(node.inputs[0]);
  // As a list, a sequence that a loop passes on is unpacked once and not in every iteration.
  if ((value.tensor.type.kind & MORTISE_VALUE_SEQUENCE) != 0 && !value.tensor.is_empty_optional())
    value.list = run.ReadAsList(node.inputs[0]);
  run.Write(output, std::move(value));
}

}  // namespace

void RunSequenceOp(GraphRun& run, const Node& node) {
  const ValueId output = node.outputs[0];
  switch (node.op->traits.host_op) {
    case HostOp::kHasElement: {
      const bool has_element = HasInput(node, 0) && !run.Read(node.inputs[0]).tensor.is_empty_optional();
      return run.Write(output, Tensor::Scalar(DataType::kBool, has_element));
    }
    case HostOp::kSequenceConstruct: {
      TensorList list;
      for (const ValueId id : node.inputs) list.Insert(list.size(), run.ReadOnHost(id));
      return WriteList(run, node, std::move(list));
    }
    case HostOp::kSequenceLength:
      return run.Write(output, Tensor::Scalar<int64_t>(DataType::kInt64, std::ssize(run.ReadAsList(node.inputs[0]))));
    case HostOp::kSequenceAt: {
      const TensorList& list = run.ReadAsList(node.inputs[0]);
      return run.Write(output, list[PositionIn(list, std::ssize(list) - 1, run, node, 1)]);
    }
    case HostOp::kSequenceInsert: {
      TensorList list = run.ReadAsList(node.inputs[0]);
      list.Insert(PositionIn(list, std::ssize(list), run, node, 2), run.ReadOnHost(node.inputs[1]));
      return WriteList(run, node, std::move(list));
    }
    case HostOp::kSequenceErase: {
      TensorList list = run.ReadAsList(node.inputs[0]);
      list.Erase(PositionIn(list, std::ssize(list) - 1, run, node, 1));
      return WriteList(run, node, std::move(list));
    }
    default:
      return PassOn(run, node);
  }
}

}  // namespace mortise::host
