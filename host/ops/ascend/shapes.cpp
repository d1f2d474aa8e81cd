// Operators that make tensors, or change or report only their shapes.
#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host::ascend {

// Also Cast, since every output is cast to its declared type, and dst_type must be that.
Wires Identity(const Call& call) { return call.inputs; }

// The format has no attribute type for tensors, so the output describes the value, and one number fills it.
Wires Const(const Call& call) {
  const SingleOpAttr& value = call.Attr("value");
  const ValueType declared = call.entry.outputs[0].type();
  const size_t count = value.ints.size() + value.floats.size();
  if (!declared.has_static_shape() || (count != 1 && count != ElementCount(*declared.shape))) {
    Reject("attribute 'value' has ", count, " numbers, which do not make ", ToString(declared));
  }
  std::string bytes;
  for (const int64_t number : value.ints) AppendElement(bytes, declared.data_type, number);
  for (const double number : value.floats) AppendElement(bytes, declared.data_type, number);
  const ValueType type{declared.data_type, count == 1 ? Shape() : declared.shape};
  const Wire constant{.body = &call.body, .type = type, .constant = Tensor::FromBytes(type, std::move(bytes))};
  return {Op("Expand", {constant, Sizes(*declared.shape).wire()})};
}

Wires Fill(const Call& call) {
  const Sizes dims = call.InputOrAttr(InputIndex(call.entry, "dims"), "dims");
  return {Op("Expand", {Reshaped(call.Port("value"), {}), dims.wire()})};
}

Wires ZerosLike(const Call& call) { return {Filled(call.inputs[0], 0, DimsOf(call.inputs[0]))}; }
Wires OnesLike(const Call& call) { return {Filled(call.inputs[0], 1, DimsOf(call.inputs[0]))}; }

Wires Range(const Call& call) {
  Wires scalars = call.Promoted(3, Precision::kWide);
  for (Wire& scalar : scalars) scalar = Reshaped(scalar, {});
  return {Op("Range", scalars)};
}

// ONNX's Expand also broadcasts the shape to x. That gives too many elements, and the reshaping then fails.
Wires BroadcastTo(const Call& call) {
  const Wire& x = call.inputs[0];
  const Sizes shape = call.InputOrAttr(1, "shape");
  const Wire expanded = Op("Expand", {x, Checked(shape, shape, "shape must not be negative").wire()});
  if (shape.known() && !MayBeEqual(expanded.type.shape, shape.known())) {
    Reject(ToString(x.type), " does not broadcast to the shape ", *shape.known());
  }
  return {Reshaped(expanded, {shape})};
}

// As in Caffe, the shape replaces num_axes dimensions from `axis` on, and a 0 keeps one unless x is empty.
Wires Reshape(const Call& call) {
  const Wire& x = call.inputs[0];
  const int64_t axis = call.Int("axis") < 0 ? call.Int("axis") + RankOf(x) + 1 : call.Int("axis");
  const int64_t count = call.Int("num_axes");
  if (axis < 0 || count < -1 || (x.type.shape && (axis > RankOf(x) || count > RankOf(x) - axis))) {
    Reject("axis is ", call.Int("axis"), " and num_axes ", count, ", which ", ToString(x.type), " does not have");
  }
  std::vector<Sizes> dims{Sizes(call.inputs[1])};
  if (axis > 0) dims.insert(dims.begin(), DimsOf(x, 0, axis));
  if (count >= 0) dims.push_back(DimsOf(x, Sizes(axis) + count));
  const bool is_empty = x.type.has_static_shape() && ElementCount(*x.type.shape) == 0;
  const Wire result = Op("Reshape", {x, Chain(dims).wire()}, {IntAttr("allowzero", is_empty ? 1 : 0)});
  ExpectSameCount(x, result);
  return {result};
}

Wires ShapeOf(const Call& call) { return {Op("Shape", call.inputs)}; }
Wires SizeOf(const Call& call) { return {Op("Size", call.inputs)}; }

Wires Squeeze(const Call& call) {
  const Shape& axes = call.Ints("axis");
  return {Op("Squeeze", axes.empty() ? call.inputs : Wires{call.inputs[0], Sizes(axes).wire()})};
}

Wires Unsqueeze(const Call& call) { return {Op("Unsqueeze", {call.inputs[0], call.InputOrAttr(1, "axes").wire()})}; }
Wires Flatten(const Call& call) { return {Op("Flatten", call.inputs, {IntAttr("axis", call.Int("axis"))})}; }

}  // namespace mortise::host::ascend
