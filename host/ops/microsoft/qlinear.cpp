// The QLinear operators without a window. Each is a float operator between DequantizeLinear and QuantizeLinear, which
// is the group that stores know from the QDQ format.
#include "base/error.hpp"
#include "ops/microsoft/quantized.hpp"
#include "ops/wires.hpp"

namespace mortise::host::quantized {
namespace {

// That of QLinearAdd is Add.
std::string FloatOperatorOf(const Operator& op) { return op.type.substr(std::string_view("QLinear").size()); }

Wires QLinearUnary(const Operator& op, const Wires& inputs) {
  return {QuantizeOutput(Op(FloatOperatorOf(op), {DequantizeInput(inputs, 0)}, op.attributes), inputs, 3)};
}

Wires QLinearBinary(const Operator& op, const Wires& inputs) {
  return {QuantizeOutput(Op(FloatOperatorOf(op), {DequantizeInput(inputs, 0), DequantizeInput(inputs, 3)}), inputs, 6)};
}

Wires QLinearWhere(const Operator& /*op*/, const Wires& inputs) {
  const Wire chosen = Op("Where", {inputs[0], DequantizeInput(inputs, 1), DequantizeInput(inputs, 4)});
  return {Quantize(chosen, inputs[7], inputs[8], inputs[8].data_type())};
}

Wires QLinearConcat(const Operator& op, const Wires& inputs) {
  if (inputs.size() % 3 != 2)
    Reject("it has ", inputs.size(),
           " inputs; wanted 2, and then a tensor, its scale and its zero point for each part");
  const DataType type = inputs[1].data_type();
  Wires parts;
  for (size_t i = 2; i < inputs.size(); i += 3) {
    if (inputs[i].data_type() != type || inputs[i + 1].data_type() != DataType::kFloat32 ||
        inputs[i + 2].data_type() != type)
      Reject("inputs ", i, " to ", i + 2, " are of the wrong types; wanted ", type, ", float32 and ", type);
    parts.push_back(DequantizeInput(inputs, i));
  }
  return {Quantize(Op("Concat", parts, op.attributes), inputs[0], inputs[1], type)};
}

Wires QLinearReduceMean(const Operator& op, const Wires& inputs) {
  const Span<const int64_t> axes = op.Ints("axes");
  const Wire mean = Op("ReduceMean", {DequantizeInput(inputs, 0), ExtentList({axes.begin(), axes.end()})},
                       {IntAttr("keepdims", op.Int("keepdims", 1))});
  return {QuantizeOutput(mean, inputs, 3)};
}

// `opset` is that of the Softmax that it replaced. Before 13, a row is all the axes from `axis` on.
Wires QLinearSoftmax(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  const int64_t axis = op.Int("axis", -1);
  const auto softmax = [&](const Wire& rows, int64_t along) {
    return QuantizeOutput(Op("Softmax", {Dequantize(rows, inputs[1], inputs[2])}, {IntAttr("axis", along)}), inputs, 3);
  };
  // An axis past the last goes this way too, since Softmax rejects it and Flatten does not.
  const bool is_last_axis = axis == -1 || (x.type.shape && axis >= std::ssize(*x.type.shape) - 1);
  if (op.Int("opset", 0) >= 13 || is_last_axis) return {softmax(x, axis)};
  const Wire rows = softmax(Op("Flatten", {x}, {IntAttr("axis", axis)}), -1);
  Wire y = Op("Reshape", {rows, Op("Shape", {x})}, {IntAttr("allowzero", 1)});
  y.type = x.type;
  return {y};
}

}  // namespace

OpDefs QLinearOps() {
  using enum Trait;
  const std::vector bytes = ByteTypes();
  const std::vector float32{DataType::kFloat32};
  const char* unary_ports = "X:T X_scale:F X_zero_point?:T Y_scale:F Y_zero_point?:T";
  const char* binary_ports = "A:T A_scale:F A_zero_point?:T B:T B_scale:F B_zero_point?:T C_scale:F C_zero_point?:T";
  const Recipe unary{{"| T[3,7]<100 f32(0.05) T(50) f32(0.02) T(9)", "| T[2,3,67]<100 f32(0.05) _ f32(0.04)",
                      "| T[2,0,3] f32(0.05) T(1) f32(0.02) T(9)", "| T[65,1031]<100 f32(0.05) T(50) f32(0.02) T(9)"}};
  const Recipe binary{{"| T[3,7]<100 f32(0.05) T(50) T[3,7]<100 f32(0.03) T(40) f32(0.07) T(60)",
                       "| T[2,3,67]<100 f32(0.05) _ cT[67]<100 f32(0.03) _ f32(0.13)",
                       "| T[2,1,5]<100 f32(0.05) T(50) T[3,1]<100 f32(0.03) T(40) f32(0.07) T(60)",
                       "| T[65,1031]<100 f32(0.05) T(50) T[65,1031]<100 f32(0.03) T(40) f32(0.07) T(60)"}};
  const auto binary_op = [&](std::string_view type) -> OpDef {
    return Def(type)
        .Ports(binary_ports, "C:T")
        .Types("T", bytes)
        .Types("F", float32)
        .Decompose(QLinearBinary)
        .Is(kQuantizes)
        .Cases(binary);
  };
  return {
      binary_op("QLinearAdd"),
      Def("QLinearConcat")
          .Ports("Y_scale:F Y_zero_point:T inputs*", "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Required("axis", MORTISE_ATTRIBUTE_INT)
          .Decompose(QLinearConcat)
          .Is(kQuantizes)
          .Cases({{"axis=1 | f32(0.07) T(60) T[2,3]<100 f32(0.05) T(50) T[2,5]<100 f32(0.07) T(60)",
                   "axis=-2 | f32(0.07) T(60) T[2,3,5]<100 f32(0.05) T(50)"}}),
      Def("QLinearLeakyRelu")
          .Ports(unary_ports, "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Default(FloatAttr("alpha", 0.01F))
          .Decompose(QLinearUnary)
          .Is(kQuantizes)
          .Cases(unary),
      binary_op("QLinearMul"),
      Def("QLinearReduceMean")
          .Ports("data:T data_scale:F data_zero_point?:T reduced_scale:F reduced_zero_point?:T", "reduced:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Required("axes", MORTISE_ATTRIBUTE_INTS)
          .Required("keepdims", MORTISE_ATTRIBUTE_INT)
          .Decompose(QLinearReduceMean)
          .Is(kQuantizes)
          .Cases({{"axes=[1], keepdims=1 | T[3,7]<100 f32(0.05) T(50) f32(0.03) T(40)",
                   "axes=[0,-1], keepdims=0 | T[2,3,5]<100 f32(0.05) _ f32(0.06)"}}),
      Def("QLinearSigmoid")
          .Ports(unary_ports, "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Decompose(QLinearUnary)
          .Is(kQuantizes)
          .Cases(unary),
      Def("QLinearSoftmax")
          .Ports("X:T X_scale:F x_zero_point?:T y_scale:F y_zero_point:T", "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Default(IntAttr("axis", -1))
          .Required("opset", MORTISE_ATTRIBUTE_INT)
          .Decompose(QLinearSoftmax)
          .Is(kQuantizes)
          .Cases({{"opset=13 | T[3,7]<100 f32(0.05) T(50) f32(0.0078125) T(0)",
                   "opset=11 | T[2,3,5]<100 f32(0.05) _ f32(0.0078125) T(0)"}}),
      Def("QLinearWhere")
          .Ports("condition:B X:T x_scale:F x_zero_point:T Y:T y_scale:F y_zero_point:T z_scale:F z_zero_point:T",
                 "Z:T")
          .Types("B", {DataType::kBool})
          .Types("T", bytes)
          .Types("F", float32)
          .Decompose(QLinearWhere)
          .Is(kQuantizes)
          .Cases({{"| bool[3,7] T[3,7]<100 f32(0.05) T(50) T[3,7]<100 f32(0.03) T(40) f32(0.07) T(60)",
                   "| bool[3,1] T[2,1,7]<100 f32(0.05) T(50) T[7]<100 f32(0.03) T(40) f32(0.05) T(50)"}}),
  };
}

}  // namespace mortise::host::quantized
