// Operators on each element, with NumPy's broadcasting.
#include <cmath>

#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

Wires InOneStep(const Call& call, const std::string& op_type) {
  return {Op(op_type, call.Promoted(call.inputs.size(), Precision::kAsDeclared))};
}

Wire Scaled(const Wire& x, double factor) { return factor == 1 ? x : Op("Mul", {x, ScalarLike(x, factor)}); }

Wire ScaledAndShifted(const Call& call) {
  const Wire x = Scaled(call.Number(Precision::kReal), call.Float("scale"));
  return call.Float("shift") == 0 ? x : Op("Add", {x, ScalarLike(x, call.Float("shift"))});
}

double LogOfBase(const Call& call) {
  const double base = call.Float("base");
  if (base <= 0 && base != -1) Reject("attribute 'base' is ", base, "; wanted a positive number, or -1 for e");
  return base == -1 ? 1 : std::log(base);
}

Wires WithValue(const Call& call, const char* op_type) {
  const double value = call.Float("value");
  const bool is_whole = value == std::trunc(value) && std::abs(value) <= INT32_MAX;
  const bool stays_exact = is_whole && (value >= 0 || !IsUnsignedInteger(call.inputs[0].data_type()));
  const Wire x = call.Number(stays_exact ? Precision::kWide : Precision::kReal);
  return {Op(op_type, {x, ScalarLike(x, value)})};
}

// With axes of size 1 at the end, until it has `rank`.
Wire Trailed(const Wire& x, int64_t rank) {
  return rank > 1 && x.has_rank(1) ? Reshaped(x, {DimOf(x, 0), Sizes(Shape(rank - 1, 1))}) : x;
}

}  // namespace

Wires SameInOnnx(const Call& call) { return InOneStep(call, call.entry.op); }
Wires Div(const Call& call) { return InOneStep(call, "Div"); }
Wires Maximum(const Call& call) { return InOneStep(call, "Max"); }
Wires Minimum(const Call& call) { return InOneStep(call, "Min"); }

// ONNX has no powers of narrow integers.
Wires Pow(const Call& call) {
  const bool is_float = IsFloatingPoint(call.inputs[0].data_type());
  return {Op("Pow", call.Promoted(2, is_float ? Precision::kAsDeclared : Precision::kWide))};
}

Wires Relu(const Call& call) {
  return IsUnsignedInteger(call.inputs[0].data_type()) ? call.inputs : InOneStep(call, "Relu");
}

Wires Relu6(const Call& call) {
  const Wire x = call.Number(Precision::kAsDeclared);
  return {Op("Clip", {x, ScalarLike(x, 0), ScalarLike(x, 6)})};
}

Wires LeakyRelu(const Call& call) {
  return {Op("LeakyRelu", {call.Number(Precision::kReal)}, {FloatAttr("alpha", call.Float("negative_slope"))})};
}

Wires Rsqrt(const Call& call) { return {Op("Reciprocal", {Op("Sqrt", {call.Number(Precision::kReal)})})}; }

Wires Square(const Call& call) {
  const Wire x = call.Number(Precision::kAsDeclared);
  return {Op("Mul", {x, x})};
}

Wires Exp(const Call& call) { return {Op("Exp", {Scaled(ScaledAndShifted(call), LogOfBase(call))})}; }
Wires Log(const Call& call) { return {Scaled(Op("Log", {ScaledAndShifted(call)}), 1 / LogOfBase(call))}; }
Wires Adds(const Call& call) { return WithValue(call, "Add"); }
Wires Muls(const Call& call) { return WithValue(call, "Mul"); }

// ONNX's Sum takes no integers.
Wires AddN(const Call& call) {
  const Wires terms = call.Promoted(call.inputs.size(), Precision::kWide);
  Wire sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = Op("Add", {sum, terms[i]});
  return {sum};
}

Wires BiasAdd(const Call& call) {
  const bool has_channels_last = call.Choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"}).ends_with('C');
  const Wires x = call.Promoted(2, Precision::kAsDeclared);
  return {Op("Add", {x[0], has_channels_last ? x[1] : Trailed(x[1], RankOf(x[0]) - 1)})};
}

// As in TensorFlow, a vector of conditions chooses rows.
Wires Select(const Call& call) {
  const Wires& x = call.inputs;
  const DataType type = call.entry.outputs[0].data_type;
  const Wire condition = x[0].has_rank(1) ? Trailed(x[0], RankOf(x[1])) : x[0];
  return {Op("Where", {CastTo(condition, DataType::kBool), CastTo(x[1], type), CastTo(x[2], type)})};
}

}  // namespace mortise::host::ascend
