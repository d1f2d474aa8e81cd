// Reductions, and the normalisations that are built on them.
#include <ranges>

#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

// No axes as an input reduce nothing, as in TensorFlow. No axes as an attribute reduce everything.
Wires Reduce(const Call& call, const char* op_type, bool keeps_all_without_axes) {
  return {Op(op_type, {call.Number(Precision::kWide), call.InputOrAttr(1, "axes").wire()},
             {IntAttr("keepdims", call.Flag("keep_dims") ? 1 : 0),
              IntAttr("noop_with_empty_axes", keeps_all_without_axes ? 1 : 0)})};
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

Wires ReduceSum(const Call& call) { return Reduce(call, "ReduceSum", call.inputs.size() > 1); }
Wires ReduceMax(const Call& call) { return Reduce(call, "ReduceMax", call.inputs.size() > 1); }
Wires ReduceMean(const Call& call) { return Reduce(call, "ReduceMean", call.Flag("noop_with_empty_axes")); }

Wires ArgMax(const Call& call) {
  const Wire& x = call.inputs[0];
  const Sizes axis = ResolveAxis(x, call.InputOrAttr(1, "dimension"));
  if (axis.single()) return {Op("ArgMax", {x}, {IntAttr("axis", *axis.single()), IntAttr("keepdims", 0)})};
  const Wire positions = Op("ArgMax", {AroundAxis(x, axis)}, {IntAttr("axis", 1)});
  return {Reshaped(positions, {DimsOf(x, 0, axis), DimsOf(x, axis + 1)})};
}

Wires ArgMaxWithValue(const Call& call) {
  const Wire& x = call.inputs[0];
  const int64_t axis = call.Int("dimension");
  const Wire positions = Op("ArgMax", {x}, {IntAttr("axis", axis)});
  Wires results{positions, Op("GatherElements", {x, positions}, {IntAttr("axis", axis)})};
  if (call.Flag("keep_dims")) return results;
  for (Wire& result : results) result = Op("Squeeze", {result, Sizes(axis).wire()});
  return results;
}

Wires Softmax(const Call& call) { return Normalized(call, false); }
Wires LogSoftmax(const Call& call) { return Normalized(call, true); }

// ONNX's LayerNormalization gives no variance. The shape of gamma already says what begin_params_axis does.
Wires LayerNorm(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  const auto range = std::views::iota(ResolveAxis(x[0], call.Int("begin_norm_axis")), RankOf(x[0]));
  const Wire axes = Sizes(std::ranges::to<Shape>(range)).wire();
  const Wire mean = Op("ReduceMean", {x[0], axes});
  const Wire centred = Op("Sub", {x[0], mean});
  const Wire variance = Op("ReduceMean", {Op("Mul", {centred, centred}), axes});
  const Wire deviation = Op("Sqrt", {Op("Add", {variance, ScalarLike(variance, call.Float("epsilon"))})});
  return {Op("Add", {Op("Mul", {Op("Div", {centred, deviation}), x[1]}), x[2]}), mean, variance};
}

}  // namespace mortise::host::ascend
