#include <algorithm>

#include "base/error.hpp"
#include "compiler/infer.hpp"

namespace mortise::host {
namespace {

// Loop's own operands come before the carried ones: trip count and condition, or iteration and condition.
constexpr size_t kLoopPrefix = 2;

void CheckCount(const char* what, size_t found, size_t wanted) {
  if (found != wanted) Reject("its subgraph has ", found, " ", what, "; wanted ", wanted);
}

size_t AxisAt(Span<const int64_t> axes, size_t position, size_t rank) {
  const int64_t axis = position < axes.size() ? axes[position] : 0;
  const int64_t from_start = axis < 0 ? axis + static_cast<int64_t>(rank) : axis;
  if (from_start < 0 || std::cmp_greater_equal(from_start, rank)) Reject("axis ", axis, " is outside rank ", rank);
  return static_cast<size_t>(from_start);
}

const ValueType& Required(const Model& model, ValueId id) {
  if (id == kAbsent) Reject("an input that its subgraph needs is absent");
  return model[id].type;
}

void InferLoopInputs(Model& model, const Node& node) {
  const Graph& body = node.subgraphs[0];
  CheckCount("inputs", body.inputs.size(), std::max(node.inputs.size(), kLoopPrefix));
  // Some exporters declare these two as vectors of one.
  const auto hold_one = [](Value& value, DataType type) {
    value.type = {type, value.declared.shape == Shape{1} ? Shape{1} : Shape{}};
  };
  hold_one(model[body.inputs[0]], DataType::kInt64);
  hold_one(model[body.inputs[1]], DataType::kBool);
  for (size_t i = kLoopPrefix; i < body.inputs.size(); ++i) {
    // A carried value may change its shape from one iteration to the next.
    const ValueType& initial = Required(model, node.inputs[i]);
    Value& carried = model[body.inputs[i]];
    carried.type = {initial.data_type, std::nullopt, (initial.kind & ~MORTISE_VALUE_EMPTY) | carried.declared.kind};
  }
}

void InferScanInputs(Model& model, const Node& node) {
  const Graph& body = node.subgraphs[0];
  const ScanLayout scan(node);
  CheckCount("inputs", body.inputs.size(), node.inputs.size() - scan.first_input);
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    ValueType type = Required(model, node.inputs[scan.first_input + i]);
    if (type.shape && scan.is_batched) type.shape->erase(type.shape->begin() + AxisAt({}, 0, type.shape->size()));
    if (i < scan.state_count) type.shape.reset();
    if (type.shape) type.shape->erase(type.shape->begin() + scan.InputAxis(i - scan.state_count, type.shape->size()));
    model[body.inputs[i]].type = std::move(type);
  }
}

std::vector<ValueType> IfOutputs(const Model& model, const Node& node) {
  std::vector<ValueType> types;
  for (const Graph& branch : node.subgraphs) CheckCount("outputs", branch.outputs.size(), node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const ValueType& then_type = model[node.subgraphs[0].outputs[i]].type;
    const ValueType& else_type = model[node.subgraphs[1].outputs[i]].type;
    const bool agree =
        then_type.data_type == else_type.data_type && ((then_type.kind ^ else_type.kind) & MORTISE_VALUE_SEQUENCE) == 0;
    if (then_type.is_known() && else_type.is_known() && !agree) {
      Reject("output ", i, " is ", ToString(then_type), " in one branch and ", ToString(else_type), " in the other");
    }
    types.push_back(CommonType(then_type, else_type));
  }
  return types;
}

// The carried values of a Loop or the states of a Scan, then the values that are stacked over the iterations.
std::vector<ValueType> IterationOutputs(const Model& model, const Node& node) {
  const Graph& body = node.subgraphs[0];
  const bool is_loop = node.op->traits.host_op == HostOp::kLoop;
  const size_t first_output = is_loop ? 1 : 0;
  const size_t first_input = is_loop ? kLoopPrefix : 0;
  const size_t carried = is_loop ? body.inputs.size() - kLoopPrefix : ScanLayout(node).state_count;
  CheckCount("outputs", body.outputs.size(), first_output + std::max(node.outputs.size(), carried));
  std::vector<ValueType> types;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    ValueType type = model[body.outputs[first_output + i]].type;
    if (i < carried) {
      const ValueType& before = model[body.inputs[first_input + i]].type;
      if (type.is_known() && before.is_known() && type.data_type != before.data_type) {
        Reject("carried value ", i, " enters as ", before.data_type, " and leaves as ", type.data_type);
      }
    }
    if (i >= carried && is_loop && type.shape) {
      type.shape->insert(type.shape->begin(), MORTISE_UNKNOWN);
    } else {
      type.shape.reset();
    }
    types.push_back(std::move(type));
  }
  return types;
}

}  // namespace

ScanLayout::ScanLayout(const Node& node) : op(*node.op), is_batched(op.version < 9), first_input(is_batched ? 1 : 0) {
  const int64_t scanned = op.Int("num_scan_inputs", 0);
  const size_t available = node.inputs.size() - first_input;
  if (scanned < 1 || std::cmp_greater(scanned, available)) {
    Reject("num_scan_inputs is ", scanned, "; wanted 1 to ", available);
  }
  state_count = available - static_cast<size_t>(scanned);
}

size_t ScanLayout::InputAxis(size_t scan_input, size_t rank) const {
  return AxisAt(op.Ints("scan_input_axes"), scan_input, rank);
}

size_t ScanLayout::OutputAxis(size_t scan_output, size_t rank) const {
  return AxisAt(op.Ints("scan_output_axes"), scan_output, rank);
}

void InferSubgraphInputs(Model& model, const Node& node) {
  if (node.op->traits.host_op == HostOp::kLoop) return InferLoopInputs(model, node);
  if (node.op->traits.host_op == HostOp::kScan) return InferScanInputs(model, node);
  for (const Graph& branch : node.subgraphs) CheckCount("inputs", branch.inputs.size(), 0);
}

void InferControlFlowOutputs(Model& model, const Node& node) {
  std::vector<ValueType> types =
      node.op->traits.host_op == HostOp::kIf ? IfOutputs(model, node) : IterationOutputs(model, node);
  for (size_t i = 0; i < types.size(); ++i) {
    types[i].kind &= ~MORTISE_VALUE_EMPTY;
    if (node.outputs[i] != kAbsent) model[node.outputs[i]].type = std::move(types[i]);
  }
}

}  // namespace mortise::host
