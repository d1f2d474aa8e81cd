// ONNX Runtime's fused activations.
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

Wire WithBias(const Wires& inputs) { return inputs.size() > 1 && inputs[1] ? Op("Add", inputs) : inputs[0]; }

Wires ExactGelu(const Operator& /*op*/, const Wires& inputs) { return {Op("Gelu", {WithBias(inputs)})}; }

Wires TanhGelu(const Operator& /*op*/, const Wires& inputs) {
  return {Op("Gelu", {WithBias(inputs)}, {StringAttr("approximate", "tanh")})};
}

Wires SigmoidGelu(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  return {Op("Mul", {x, Op("Sigmoid", {Op("Mul", {x, ScalarLike(x, op.Float("alpha", 0))})})})};
}

}  // namespace

OpDefs MicrosoftActivationOps() {
  using enum DataType;
  const std::vector floats{kFloat16, kFloat32, kFloat64, kBFloat16};
  const Recipe plain{{"| T[3,7]", "| T[67]", "| T[2,0,3]", "| T[5,7]*", "| T[65,1031]"}};
  const Recipe biased{{"| T[3,7] T[7]", "| T[2,3,67] cT[67]", "| T[5,7]* T[7]", "| T[33,1031] cT[1031]"}};
  return {
      Def("BiasGelu")
          .Ports("A:T B:T", "C:T")
          .Types("T", floats)
          .Decompose(ExactGelu)
          .Is(Trait::kSaturates)
          .Cases(biased),
      Def("FastGelu")
          .Ports("X:T bias?:T", "Y:T")
          .Types("T", floats)
          .Decompose(TanhGelu)
          .Is(Trait::kSaturates)
          .Cases(plain)
          .Cases(biased),
      Def("Gelu").Ports("X:T", "Y:T").Types("T", floats).Decompose(ExactGelu).Is(Trait::kSaturates).Cases(plain),
      Def("QuickGelu")
          .Ports("X:T", "Y:T")
          .Types("T", floats)
          .Default(FloatAttr("alpha", 1.702F))
          .Decompose(SigmoidGelu)
          .Is(Trait::kSaturates)
          .Cases(plain),
  };
}

}  // namespace mortise::host
