// Reductions, running totals and softmax.
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

constexpr int kFirstWithCumProd = 26;

Wires Reduce(const Call& call, const char* op_type, const Wire& x, bool keeps_all_without_axes) {
  return {Op(op_type, {x, call.InputOrAttr(1, "axes").wire()},
             {IntAttr("keepdims", call.Flag("keep_dims") ? 1 : 0),
              IntAttr("noop_with_empty_axes", keeps_all_without_axes ? 1 : 0)})};
}

// No axes as an input reduce nothing, as in TensorFlow. No axes as an attribute reduce everything.
Wires Reduce(const Call& call, const char* op_type, const Wire& x) {
  return Reduce(call, op_type, x, call.inputs.size() > 1);
}

Wires PositionOfExtreme(const Call& call, const char* op_type) {
  const Wire& x = call.inputs[0];
  const Sizes axis = ResolveAxis(x, call.InputOrAttr(1, "dimension"));
  if (axis.single()) return {Op(op_type, {x}, {IntAttr("axis", *axis.single()), IntAttr("keepdims", 0)})};
  const Wire positions = Op(op_type, {AroundAxis(x, axis)}, {IntAttr("axis", 1)});
  return {Reshaped(positions, {DimsOf(x, 0, axis), DimsOf(x, axis + 1)})};
}

Wires PositionAndValueOfExtreme(const Call& call, const char* op_type) {
  const Wire& x = call.inputs[0];
  const int64_t axis = call.Int("dimension");
  const Wire positions = Op(op_type, {x}, {IntAttr("axis", axis)});
  Wires results{positions, Op("GatherElements", {x, positions}, {IntAttr("axis", axis)})};
  if (call.Flag("keep_dims")) return results;
  for (Wire& result : results) result = Op("Squeeze", {result, Sizes(axis).wire()});
  return results;
}

Wires RunningTotal(const Call& call, const char* op_type) {
  const Wire x = call.Number(Precision::kWide);
  const Sizes axis = call.InputOrAttr(1, "axis");
  ExpectLength(axis, 1, "axis");
  if (axis.single() && x.type.shape) ResolveAxis(x, *axis.single());
  return {Op(op_type, {x, AsScalar(axis)},
             {IntAttr("exclusive", call.Flag("exclusive") ? 1 : 0), IntAttr("reverse", call.Flag("reverse") ? 1 : 0)})};
}

// ONNX's Softmax and LogSoftmax take a single axis.
Wires Normalized(const Call& call, bool is_log) {
  const Shape& axes = call.Ints("axes");
  const Wire x = call.Number(Precision::kReal);
  if (axes.size() == 1) return {Op(is_log ? "LogSoftmax" : "Softmax", {x}, {IntAttr("axis", axes[0])})};
  const Wire shifted = Op("Sub", {x, Op("ReduceMax", {x, Sizes(axes).wire()})});
  const Wire powers = Op("Exp", {shifted});
  const Wire sum = Op("ReduceSum", {powers, Sizes(axes).wire()});
  return {is_log ? Op("Sub", {shifted, Op("Log", {sum})}) : Op("Div", {powers, sum})};
}

}  // namespace

Wires ReduceSum(const Call& call) { return Reduce(call, "ReduceSum", call.Number(Precision::kWide)); }
Wires ReduceProd(const Call& call) { return Reduce(call, "ReduceProd", call.Number(Precision::kWide)); }
Wires ReduceMax(const Call& call) { return Reduce(call, "ReduceMax", call.Number(Precision::kWide)); }
Wires ReduceMin(const Call& call) { return Reduce(call, "ReduceMin", call.Number(Precision::kWide)); }
Wires ReduceAll(const Call& call) { return Reduce(call, "ReduceMin", CastTo(call.inputs[0], DataType::kBool)); }
Wires ReduceAny(const Call& call) { return Reduce(call, "ReduceMax", CastTo(call.inputs[0], DataType::kBool)); }

Wires ReduceMean(const Call& call) {
  return Reduce(call, "ReduceMean", call.Number(Precision::kWide), call.Flag("noop_with_empty_axes"));
}

Wires EuclideanNorm(const Call& call) {
  const Wire x = call.Number(Precision::kReal);
  return {Op("Sqrt", Reduce(call, "ReduceSum", Op("Mul", {x, x})))};
}

Wires ArgMax(const Call& call) { return PositionOfExtreme(call, "ArgMax"); }
Wires ArgMin(const Call& call) { return PositionOfExtreme(call, "ArgMin"); }
Wires ArgMaxWithValue(const Call& call) { return PositionAndValueOfExtreme(call, "ArgMax"); }
Wires ArgMinWithValue(const Call& call) { return PositionAndValueOfExtreme(call, "ArgMin"); }
Wires Cumsum(const Call& call) { return RunningTotal(call, "CumSum"); }

Wires Cumprod(const Call& call) {
  call.body.RequireOpset(kFirstWithCumProd);
  return RunningTotal(call, "CumProd");
}

Wires Softmax(const Call& call) { return Normalized(call, false); }
Wires LogSoftmax(const Call& call) { return Normalized(call, true); }

}  // namespace mortise::host::ascend
