// Activation functions, other than those that ONNX has with the same name and no attribute.
#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formulas.hpp"
#include "ops/ascend/images.hpp"

namespace mortise::host::ascend {
namespace {

// For an operator whose attributes are floats, with the same names in ONNX.
Wires WithSameFloats(const Call& call, std::initializer_list<const char*> names) {
  Attributes attributes;
  for (const char* name : names) attributes.push_back(FloatAttr(name, call.Float(name)));
  return {Op(call.entry.op, {call.Number(Precision::kReal)}, attributes)};
}

Wires GatedBySigmoid(const Call& call, double factor) {
  const Wire x = call.Number(Precision::kReal);
  return {Op("Mul", {x, Op("Sigmoid", {Scaled(x, factor)})})};
}

double DivisorOf(const Call& call, std::string_view attribute) {
  if (call.Float(attribute) == 0) Reject("attribute '", attribute, "' is 0; wanted a number to divide by");
  return call.Float(attribute);
}

}  // namespace

Wires Relu(const Call& call) { return IsUnsignedInteger(call.inputs[0].data_type()) ? call.inputs : SameInOnnx(call); }

Wires Relu6(const Call& call) {
  const Wire x = call.Number(Precision::kAsDeclared);
  return {Op("Clip", {x, ScalarLike(x, 0), ScalarLike(x, 6)})};
}

Wires LeakyRelu(const Call& call) {
  return {Op("LeakyRelu", {call.Number(Precision::kReal)}, {FloatAttr("alpha", call.Float("negative_slope"))})};
}

Wires PRelu(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kReal);
  return {InOutputOrder(call, Op("PRelu", {x[0], SharedOrPerChannel(call, x[1], "weight")}))};
}

Wires WithAlpha(const Call& call) { return WithSameFloats(call, {"alpha"}); }
Wires HardSigmoid(const Call& call) { return WithSameFloats(call, {"alpha", "beta"}); }
Wires Shrink(const Call& call) { return WithSameFloats(call, {"lambd", "bias"}); }
Wires Swish(const Call& call) { return GatedBySigmoid(call, call.Float("scale")); }

// Ascend's FastGelu is the sigmoid approximation. ONNX Runtime's operator of that name is the one with tanh.
Wires FastGelu(const Call& call) { return GatedBySigmoid(call, 1.702); }

Wires Celu(const Call& call) {
  const double alpha = DivisorOf(call, "alpha");
  return {Op("Celu", {call.Number(Precision::kReal)}, {FloatAttr("alpha", static_cast<float>(alpha))})};
}

Wires SoftplusV2(const Call& call) {
  const double beta = DivisorOf(call, "beta");
  const Wire x = call.Number(Precision::kReal);
  const Wire steep = Scaled(x, beta);
  const Wire is_linear = Op("Greater", {steep, ScalarLike(x, call.Float("threshold"))});
  return {Op("Where", {is_linear, x, Scaled(Op("Softplus", {steep}), 1 / beta)})};
}

Wires LogSigmoid(const Call& call) {
  return {Op("Neg", {Op("Softplus", {Op("Neg", {call.Number(Precision::kReal)})})})};
}

// These two avoid ONNX's Shrink, which turns NaN into 0.
Wires HardShrink(const Call& call) {
  const Wire x = call.Number(Precision::kReal);
  return {Op("Where", {Op("LessOrEqual", {Op("Abs", {x}), ScalarLike(x, call.Float("lambd"))}), ScalarLike(x, 0), x})};
}

Wires SoftShrink(const Call& call) {
  const double bound = call.Float("lambd");
  if (bound < 0) Reject("attribute 'lambd' is ", bound, "; wanted 0 or more");
  const Wire x = call.Number(Precision::kReal);
  return {Op("Sub", {x, Op("Clip", {x, ScalarLike(x, -bound), ScalarLike(x, bound)})})};
}

}  // namespace mortise::host::ascend
