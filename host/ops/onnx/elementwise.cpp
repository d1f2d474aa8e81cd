// Operators that work on each element alone.
#include "graph/elements.hpp"
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// The ratio and the training mode may be vectors of one. Their values decide no shape.
void InferDropout(Inference& node) {
  for (const size_t input : {1, 2}) {
    if (MayBeVectorOfOne(node.ShapeOf(input))) node.ShowType(input, {node.TypeOf(input)->data_type, Shape()});
  }
  node.ApplySchemaRule();
}

bool FloorsFloats(const Model& model, const Node& node) {
  return node.op->Int("fmod", 0) == 0 && IsFloatingPoint(model[node.inputs[0]].type.data_type);
}

}  // namespace

OpDefs ElementwiseOps() {
  using enum Trait;
  const Recipe binary{{"| T[3,7] T[3,7]", "| T[] T[]", "| T[67] T[]", "| T[1] T[67]", "| T[3,7] T[7]",
                       "| T[3,1] T[1,7]", "| T[2,0,3] T[3]", "| T[2,17,3,5] cT[17,1,1]", "| cT[5] T[2,3,5]",
                       "| T[2,1,3,1,5] T[4,1,2,1]", "| T[33,1031] T[33,1031]"},
                      true};
  const Recipe variadic{{"| T[3,7]", "| T[3,7] T[7] T[3,1]"}};
  const Recipe gated{{"| T[3,7] T[3,7]", "| T[] T[]", "| T[2,0,3] T[2,0,3]", "| T[33,1031] T[33,1031]"}};
  return {
      Def("Abs").Bounds(bounds::Elementwise).Cases(UnaryCases()),
      Def("Acos").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Acosh").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Add").Bounds(bounds::Elementwise).Cases(binary),
      Def("And").Bounds(bounds::Elementwise).Cases(binary),
      Def("Asin").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Asinh").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Atan").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Atanh").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("BitCast").Is(kDependsOnWidth).Bounds(bounds::SameShape),
      Def("BitShift")
          .Bounds(bounds::Elementwise)
          .Cases({{"direction=\"LEFT\" | T[3,7] T[7]", "direction=\"RIGHT\" | T[3,1] T[1,7]"}}),
      Def("BitwiseAnd").Bounds(bounds::Elementwise).Cases(binary),
      Def("BitwiseNot").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("BitwiseOr").Bounds(bounds::Elementwise).Cases(binary),
      Def("BitwiseXor").Bounds(bounds::Elementwise).Cases(binary),
      Def("Cast")
          .Is(kCast)
          .Bounds(bounds::Elementwise)
          .Cases(
              {{"to=1 | T[3,7]", "to=10 | T[67]", "to=11 | T[]", "to=6 | T[2,3,5]", "to=7 | T[2,0]", "to=9 | T[3,7]"}}),
      // It is a Cast once types are known, and as that it no longer waits for its second input.
      Def("CastLike").Is(kAlwaysDecomposed),
      Def("Ceil").Bounds(bounds::Elementwise).Cases(UnaryCases()),
      // Its body makes a vector of a scalar.
      Def("Celu").Is(kUnsoundBody).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Clip")
          .Bounds(bounds::Clip)
          .Cases(UnaryCases())
          .Cases({{"| T[3,7] T(1) T(3)", "| T[3,7] _ T(2)", "| T[3,7] T[] T[]", "min=-1.0, max=3.0 | T[3,7]"}, true}),
      Def("Cos").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Cosh").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("DequantizeLinear")
          .Is(kFoldedAfterPlacement)
          .Bounds(bounds::SameShape)
          .Cases({{"| T[3,7] f32(0.25)", "| T[3,7] cf32[7]+ cT[7]"}}),
      Def("DequantizePacked")
          .Is(kFoldedAfterPlacement)
          .Cases(
              {{"format=\"gguf:q4_0\", shape=[2,32] | u8[36]<64", "format=\"gguf:q4_k\", shape=[256] | u8[144]<64"}}),
      Def("Div").Bounds(bounds::Elementwise).Cases(binary),
      Def("Dropout").Is(kRandom).Infer(InferDropout).Bounds(bounds::GrowsWithFirstInput).Cases(UnaryCases()),
      Def("DynamicQuantizeLinear")
          .Is(kQuantizes)
          .Bounds(bounds::GrowsWithFirstInput)
          .Cases({{"| T[3,7] | 3", "| T[2,3,5]+ | 3"}}),
      Def("Elu").Bounds(bounds::SameShape).Cases(UnaryCases()),
      // Both sides must be rounded if one is, or a loop that runs until its carried value stops changing would not end.
      Def("Equal").Is(kDependsOnWidth).Bounds(bounds::Elementwise).Cases(binary),
      Def("Erf").Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Exp").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Expm1").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Floor").Bounds(bounds::Elementwise).Cases(UnaryCases()),
      Def("GeGLU")
          .Is(kSaturates)
          .Bounds(bounds::Elementwise)
          .Cases(gated)
          .Cases({{"approximate=\"tanh\" | T[3,7] T[3,7]"}}),
      Def("Gelu")
          .Is(kSaturates)
          .Bounds(bounds::SameShape)
          .Cases(UnaryCases())
          .Cases({{"approximate=\"tanh\" | T[3,7]"}}),
      Def("Greater").Bounds(bounds::Elementwise).Cases(binary),
      Def("GreaterOrEqual").Bounds(bounds::Elementwise).Cases(binary),
      Def("HardSigmoid").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("HardSwish").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("IsInf").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("IsNaN").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("LeakyRelu").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Less").Bounds(bounds::Elementwise).Cases(binary),
      Def("LessOrEqual").Bounds(bounds::Elementwise).Cases(binary),
      Def("Log").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Log1p").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Max").Bounds(bounds::Elementwise).Cases(binary).Cases(variadic),
      Def("Mean").Bounds(bounds::Elementwise).Cases(binary).Cases(variadic),
      Def("Min").Bounds(bounds::Elementwise).Cases(binary).Cases(variadic),
      Def("Mish").Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Mod").Gains({28, "fmod 0 for floats", FloorsFloats}).Bounds(bounds::Elementwise).Cases(binary),
      Def("Mul").Bounds(bounds::Elementwise).Cases(binary),
      Def("Neg").Bounds(bounds::Elementwise).Cases(UnaryCases()),
      Def("Not").Bounds(bounds::Elementwise).Cases(UnaryCases()),
      Def("Or").Bounds(bounds::Elementwise).Cases(binary),
      Def("Pow")
          .Bounds(bounds::Elementwise)
          .Cases(binary)
          .Cases({{"| T[3,7] T(2)", "| T[3,7] T(3)", "| T[3,7]+ T(0.5)"}}),
      Def("PRelu").Bounds(bounds::SameShape).Cases(binary),
      Def("QuantizeLinear")
          .Is(kDependsOnWidth)
          .Is(kQuantizes)
          .Bounds(bounds::SameShape)
          .Cases({{"| T[3,7] T(0.25)", "| T[3,7] cT[7]+ ci8[7]"}}),
      Def("Reciprocal").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Relu").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Round").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Selu").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Shrink").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sigmoid").Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sign").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sin").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sinh").Bounds(bounds::SameShape).Cases(UnaryCases()),
      // Its body overflows from an input of 89 on.
      Def("Softplus").Is(kUnsoundBody).Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Softsign").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sqrt").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Sub").Bounds(bounds::Elementwise).Cases(binary),
      Def("Sum").Bounds(bounds::Elementwise).Cases(binary).Cases(variadic),
      Def("SwiGLU").Is(kSaturates).Bounds(bounds::Elementwise).Cases(gated).Cases({{"alpha=0.5 | T[3,7] T[3,7]"}}),
      Def("Swish").Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Tan").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Tanh").Is(kSaturates).Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("ThresholdedRelu").Bounds(bounds::SameShape).Cases(UnaryCases()),
      Def("Where")
          .Is(kMovesElements)
          .Bounds(bounds::Elementwise)
          .Cases({{"| bool[3,7] T[3,7] T[3,7]", "| bool[3,1] T[7] T[]", "| bool[0] T[1] T[1]",
                   "| bool[33,1031] T[1031] T[33,1]"}}),
      Def("Xor").Bounds(bounds::Elementwise).Cases(binary),
  };
}

}  // namespace mortise::host
