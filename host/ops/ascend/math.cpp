// Rounding, remainders and the elementary functions that ONNX lacks.
#include <numbers>

#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formulas.hpp"

namespace mortise::host::ascend {
namespace {

Wire TruncatedRemainder(const Wires& x) { return Op("Mod", x, {IntAttr("fmod", 1)}); }

// Where rounding a quotient down differs from rounding it towards zero.
Wire RoundsFurtherDown(const Wire& remainder, const Wire& divisor) {
  return Op("And", {Op("Not", {IsZero(remainder)}), Op("Xor", {IsNegative(remainder), IsNegative(divisor)})});
}

// The reciprocal tells the two zeros apart.
Wire HasSignBit(const Wire& x) { return Op("Or", {IsNegative(x), IsNegative(Op("Reciprocal", {x}))}); }

}  // namespace

Wires Rounded(const Call& call) { return IsFloatingPoint(call.inputs[0].data_type()) ? SameInOnnx(call) : call.inputs; }

Wires Trunc(const Call& call) {
  return {IsFloatingPoint(call.inputs[0].data_type()) ? Truncated(call.inputs[0]) : call.inputs[0]};
}

Wires TruncateDiv(const Call& call) {
  const Wire quotient = Op("Div", call.Promoted(2, Precision::kWide));
  return {IsFloatingPoint(quotient.data_type()) ? Truncated(quotient) : quotient};
}

Wires FloorDiv(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kWide);
  const Wire quotient = Op("Div", x);
  if (IsFloatingPoint(quotient.data_type())) return {Op("Floor", {quotient})};
  return {Op("Sub", {quotient, CastTo(RoundsFurtherDown(TruncatedRemainder(x), x[1]), quotient.data_type())})};
}

// Also Mod, which in TensorFlow has the sign of the dividend.
Wires TruncateMod(const Call& call) { return {TruncatedRemainder(call.Promoted(2, Precision::kAsDeclared))}; }

Wires FloorMod(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kWide);
  if (!IsFloatingPoint(x[0].data_type())) return {Op("Mod", x)};
  const Wire remainder = TruncatedRemainder(x);
  return {Op("Where", {RoundsFurtherDown(remainder, x[1]), Op("Add", {remainder, x[1]}), remainder})};
}

Wires DivNoNan(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kAsDeclared);
  const Wire is_zero = IsZero(x[1]);
  // An integer division by zero would fail the run, even though its result is not used.
  const Wire divisor = Op("Where", {is_zero, ScalarLike(x[1], 1), x[1]});
  return {Op("Where", {is_zero, ScalarLike(x[0], 0), Op("Div", {x[0], divisor})})};
}

// This equals exp(x) - 1, and keeps the digits that the subtraction would lose near 0.
Wires Expm1(const Call& call) {
  const Wire x = call.Number(Precision::kReal);
  return {Op("Mul", {Op("Tanh", {Scaled(x, 0.5)}), Shifted(Op("Exp", {x}), 1)})};
}

// Near 0 it is computed as 2 atanh(x / (x + 2)), since adding 1 would lose the digits of x.
Wires Log1p(const Call& call) {
  const Wire x = call.Number(Precision::kReal);
  const Wire is_small = Op("Less", {Op("Abs", {x}), ScalarLike(x, 0.5)});
  const Wire near_zero = Scaled(Op("Atanh", {Op("Div", {x, Shifted(x, 2)})}), 2);
  return {Op("Where", {is_small, near_zero, Op("Log", {Shifted(x, 1)})})};
}

Wires Atan2(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kReal);
  const Wire rise = Op("Abs", {x[0]});
  const Wire run = Op("Abs", {x[1]});
  // Two zeros have the slope 0 and two infinities the slope 1, where a division would give NaN.
  const Wire slope = Op("Where", {Op("Equal", {rise, run}), Op("Sign", {rise}), Op("Div", {rise, run})});
  const Wire acute = Op("Atan", {slope});
  const Wire angle = Op("Where", {HasSignBit(x[1]), Op("Sub", {ScalarLike(acute, std::numbers::pi), acute}), acute});
  return {Op("Where", {HasSignBit(x[0]), Op("Neg", {angle}), angle})};
}

}  // namespace mortise::host::ascend
