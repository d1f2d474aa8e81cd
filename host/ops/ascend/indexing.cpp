// Operators that pick or place elements by their indices.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host::ascend {
namespace {

// The first batch_dims axes of x and of the indices go together.
Wires GatherAlong(const Call& call, const Sizes& given_axis) {
  const Wire& x = call.inputs[0];
  const Wire& indices = call.inputs[1];
  const int64_t batch_dims = call.Int("batch_dims") + (call.Int("batch_dims") < 0 ? RankOf(indices) : 0);
  const Sizes axis = ResolveAxis(x, given_axis);
  if (batch_dims < 0 || axis.single().value_or(batch_dims) < batch_dims) {
    Reject("attribute 'batch_dims' is ", call.Int("batch_dims"), "; wanted axes of the indices that precede the axis");
  }
  if (batch_dims == 0 && axis.single()) return {Op("Gather", {x, indices}, {IntAttr("axis", *axis.single())})};

  const Sizes batch = DimsOf(x, 0, batch_dims).Product();
  const Sizes picks = DimsOf(indices, batch_dims);
  const Wire table = Reshaped(
      x, {batch, DimsOf(x, batch_dims, axis).Product(), DimsOf(x, axis, axis + 1), DimsOf(x, axis + 1).Product()});
  const Wire rows = Reshaped(CastTo(indices, DataType::kInt64), {batch, picks.Product(), 1});
  const Wire picked = Op("GatherND", {Transposed(table, {0, 2, 1, 3}), rows}, {IntAttr("batch_dims", 1)});
  return {Reshaped(Transposed(picked, {0, 2, 1, 3}), {DimsOf(x, 0, axis), picks, DimsOf(x, axis + 1)})};
}

Wire ScatteredSlices(const Wire& x, const Wire& indices, const Wire& updates, const char* reduction) {
  return Op("ScatterND", {x, CastTo(indices, DataType::kInt64), updates}, {StringAttr("reduction", reduction)});
}

Wires Triangle(const Call& call, bool is_upper) {
  const Wire diagonal = AsScalar(Sizes(Shape{call.Int("diagonal")}, &call.body));
  return {Op("Trilu", {call.inputs[0], diagonal}, {IntAttr("upper", is_upper ? 1 : 0)})};
}

}  // namespace

Wires Gather(const Call& call) {
  const int64_t batch_dims = call.Int("batch_dims");
  return GatherAlong(call, batch_dims < 0 ? batch_dims + RankOf(call.inputs[1]) : batch_dims);
}

Wires GatherV2(const Call& call) { return GatherAlong(call, call.InputOrAttr(2, "axis")); }

Wires GatherNd(const Call& call) {
  return {Op("GatherND", {call.inputs[0], CastTo(call.inputs[1], DataType::kInt64)})};
}
Wires GatherElements(const Call& call) {
  return {Op("GatherElements", call.inputs, {IntAttr("axis", call.Int("dim"))})};
}

// As in TensorFlow, updates to the same place add up.
Wires ScatterNd(const Call& call) {
  const Wire updates = call.Promoted({call.inputs[1]}, Precision::kWide)[0];
  return {ScatteredSlices(Filled(updates, 0, call.InputOrAttr(2, "shape")), call.inputs[0], updates, "add")};
}

Wires ScatterUpdate(const Call& call) {
  const Wires x = call.Promoted({call.inputs[0], call.inputs[2]}, Precision::kAsDeclared);
  return {ScatteredSlices(x[0], call.inputs[1], x[1], "none")};
}

Wires ScatterAdd(const Call& call) {
  const Wires x = call.Promoted({call.inputs[0], call.inputs[2]}, Precision::kWide);
  return {ScatteredSlices(x[0], call.inputs[1], x[1], "add")};
}

Wires ScatterElements(const Call& call) {
  const std::string reduction(call.Choice("reduction", {"none", "add", "mul"}));
  const Precision precision = reduction == "none" ? Precision::kAsDeclared : Precision::kWide;
  const Wires x = call.Promoted({call.inputs[0], call.inputs[2]}, precision);
  return {Op("ScatterElements", {x[0], call.inputs[1], x[1]},
             {IntAttr("axis", call.Int("axis")), StringAttr("reduction", reduction)})};
}

// A negative index is off everywhere, as in TensorFlow. In ONNX's OneHot it would count from the end.
Wires OneHot(const Call& call) {
  const Sizes depth = call.InputOrAttr(InputIndex(call.entry, "depth"), "depth");
  ExpectLength(depth, 1, "depth");
  const Sizes classes = Iota(Checked(depth, depth, "depth must not be negative"));
  const int64_t axis = call.Int("axis", -kMaxRank, kMaxRank);
  const Wire indices = Op("Unsqueeze", {CastTo(call.inputs[0], DataType::kInt64), Sizes(axis).wire()});
  const int64_t later_axes = (axis < 0 ? 0 : RankOf(indices)) - axis - 1;
  const Wire is_on = Op("Equal", {indices, Trailed(classes.wire(), later_axes)});
  const Wires values = call.Promoted({call.Port("on_value"), call.Port("off_value")}, Precision::kAsDeclared);
  return {Op("Where", {is_on, Reshaped(values[0], {}), Reshaped(values[1], {})})};
}

Wires Tril(const Call& call) { return Triangle(call, false); }
Wires Triu(const Call& call) { return Triangle(call, true); }

// A sorted result also serves where the order is left open.
Wires TopK(const Call& call) {
  return call.body.AddNode("TopK", {call.Number(Precision::kWide), Sizes(call.inputs[1]).wire()},
                           {IntAttr("axis", call.Int("dim")), IntAttr("largest", call.Flag("largest") ? 1 : 0)}, 2);
}

Wires Unique(const Call& call) {
  const Wires results = call.body.AddNode("Unique", call.inputs, {IntAttr("sorted", 0)}, 3);
  return {results[0], results[2]};
}

Wires Where(const Call& call) { return {Transposed(Op("NonZero", call.inputs), {1, 0})}; }

}  // namespace mortise::host::ascend
