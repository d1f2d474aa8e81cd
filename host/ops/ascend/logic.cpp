// Tests of each element, and choices between elements.
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

Wires Chosen(const Call& call, const Wire& condition, const Wire& if_true, const Wire& if_false) {
  const DataType type = call.entry.outputs[0].data_type;
  return {Op("Where", {CastTo(condition, DataType::kBool), CastTo(if_true, type), CastTo(if_false, type)})};
}

}  // namespace

Wires NotEqual(const Call& call) { return {Op("Not", {Op("Equal", call.Promoted(2, Precision::kAsDeclared))})}; }
Wires IsFinite(const Call& call) {
  return {Op("Not", {Op("Or", {Op("IsNaN", call.inputs), Op("IsInf", call.inputs)})})};
}

// As in TensorFlow, a vector of conditions chooses rows.
Wires Select(const Call& call) {
  const Wires& x = call.inputs;
  return Chosen(call, x[0].has_rank(1) ? Trailed(x[0], RankOf(x[1]) - 1) : x[0], x[1], x[2]);
}

Wires SelectV2(const Call& call) { return Chosen(call, call.inputs[0], call.inputs[1], call.inputs[2]); }
Wires MaskedFill(const Call& call) { return Chosen(call, call.inputs[1], call.inputs[2], call.inputs[0]); }

// ONNX's Clip takes only scalars for bounds. As in TensorFlow, the lower one wins where they cross.
Wires ClipByValue(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kAsDeclared);
  return {Op("Max", {Op("Min", {x[0], x[2]}), x[1]})};
}

}  // namespace mortise::host::ascend
