// Matrix products of integers. They become MatMulInteger, Cast, Mul and Add, which is how ONNX Runtime's dynamic
// quantiser spells one in standard operators, and so is the group that stores look for.
#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "ops/microsoft/quantized.hpp"
#include "ops/operands.hpp"
#include "ops/wires.hpp"

namespace mortise::host::quantized {
namespace {

bool IsSingle(const Wire& x) { return x.type.has_static_shape() && ElementCount(*x.type.shape) == 1; }

// ONNX's broadcasting would let a scale or bias that is too large enlarge the product.
void ExpectToFit(const Wire& operand, std::string_view name, const Wire& product) {
  if (!operand.type.shape || !product.type.shape) return;
  const auto fits = [](const auto& dims) {
    const auto [given, wanted] = dims;
    return given == 1 || given == wanted || given < 0 || wanted < 0;
  };
  const Shape& given = *operand.type.shape;
  const Shape& wanted = *product.type.shape;
  if (given.size() > wanted.size() ||
      !std::ranges::all_of(std::views::zip(given | std::views::reverse, wanted | std::views::reverse), fits))
    Reject(name, " is ", ToString(operand.type), ", which does not broadcast to the product, ", ToString(product.type));
}

Wire IntegerProduct(const Wire& a, const Wire& a_zero_point, const Wire& b, const Wire& b_zero_point) {
  return Op("MatMulInteger", {a, b, PerTensor(a_zero_point, "a_zero_point"), b_zero_point});
}

// The bias may be absent.
Wire ScaleAndShift(const Wire& sums, const Wire& scale, const Wire& bias) {
  const Wire factor = IsSingle(scale) ? PerTensor(scale, "the scale") : scale;
  ExpectToFit(factor, "the scale", sums);
  ExpectToFit(bias, "the bias", sums);
  return SumOfPresent(Op("Mul", {CastTo(sums, DataType::kFloat32), factor}), bias);
}

Wires MatMulIntegerToFloat(const Operator& /*op*/, const Wires& inputs) {
  const auto wide = [](const Wire& x) { return x ? CastTo(x, DataType::kFloat32) : x; };
  const Wire sums = IntegerProduct(inputs[0], OperandAt(inputs, 4), inputs[1], OperandAt(inputs, 5));
  const Wire y = ScaleAndShift(sums, Op("Mul", {wide(inputs[2]), wide(inputs[3])}), wide(OperandAt(inputs, 6)));
  return {CastTo(y, inputs[2].data_type())};
}

Wires DynamicQuantizeMatMul(const Operator& /*op*/, const Wires& inputs) {
  const Wires a = inputs[0].body->AddNode("DynamicQuantizeLinear", {inputs[0]}, {}, 3);
  const Wire sums = IntegerProduct(a[0], a[2], inputs[1], OperandAt(inputs, 3));
  return {ScaleAndShift(sums, Op("Mul", {a[1], inputs[2]}), OperandAt(inputs, 4))};
}

Wire GemmOperand(const Wire& x, std::string_view name, bool is_transposed) {
  ExpectRank(x, name, 2);
  if (!is_transposed && x.type.shape) return x;
  // A permutation also holds an unknown rank to 2.
  return PermuteAxes(x, is_transposed ? Shape{1, 0} : Shape{0, 1});
}

// C is in the units of the integer sums, so alpha scales it too.
Wires QGemm(const Operator& op, const Wires& inputs) {
  const Wire c = OperandAt(inputs, 6);
  const Wire y_scale = OperandAt(inputs, 7);
  const Wire y_zero_point = OperandAt(inputs, 8);
  if (static_cast<bool>(y_scale) != static_cast<bool>(y_zero_point))
    Reject("it has only one of y_scale and y_zero_point; wanted both, or neither for a float32 result");
  const Wire sums = IntegerProduct(GemmOperand(inputs[0], "A", op.Int("transA", 0) != 0), inputs[2],
                                   GemmOperand(inputs[3], "B", op.Int("transB", 0) != 0), inputs[5]);
  ExpectToFit(inputs[4], "b_scale", sums);
  ExpectToFit(c, "C", sums);
  Wire a_scale = PerTensor(inputs[1], "a_scale");
  if (const float alpha = op.Float("alpha", 1); alpha != 1) a_scale = Op("Mul", {a_scale, ScalarLike(a_scale, alpha)});
  const Wire scale = Op("Mul", {a_scale, inputs[4]});
  const Wire y = ScaleAndShift(sums, scale, c ? Op("Mul", {CastTo(c, DataType::kFloat32), scale}) : Wire());
  return {y_scale ? Quantize(y, y_scale, y_zero_point, y_zero_point.data_type()) : y};
}

Wires MatMulInteger16(const Operator& /*op*/, const Wires& inputs) {
  const bool is_unsigned = inputs[0].data_type() == DataType::kUint16 && inputs[1].data_type() == DataType::kUint16;
  const DataType type = is_unsigned ? DataType::kUint32 : DataType::kInt32;
  return {Op("MatMul", {CastTo(inputs[0], type), CastTo(inputs[1], type)})};
}

}  // namespace

OpDefs QuantizedProductOps() {
  using enum DataType;
  const std::vector bytes = ByteTypes();
  return {
      Def("DynamicQuantizeMatMul")
          .Ports("A:T1 B:T2 b_scale:T1 b_zero_point?:T2 bias?:T1", "Y:T1")
          .Types("T1", {kFloat32})
          .Types("T2", bytes)
          .Decompose(DynamicQuantizeMatMul)
          .Cases({{"| f32[3,7] cT[7,5] f32(0.25)", "| f32[2,3,67] cT[67,17] cf32[17]+ cT[17] cf32[17]",
                   "| f32[3,7] T[7,5] f32(0.25) T(1)"}}),
      Def("MatMulInteger16")
          .Ports("A:T1 B:T2", "Y:T3")
          .Types("T1", {kInt16, kUint16})
          .Types("T2", {kInt16, kUint16})
          .Types("T3", {kInt32, kUint32})
          .Decompose(MatMulInteger16)
          .Cases({{"| T[3,7]* T[7,5]*", "| T[2,3,67]* cT[67,17]"}}),
      Def("MatMulIntegerToFloat")
          .Ports("A:T1 B:T2 a_scale:T3 b_scale:T3 a_zero_point?:T1 b_zero_point?:T2 bias?:T3", "Y:T3")
          .Types("T1", bytes)
          .Types("T2", bytes)
          .Types("T3", {kFloat32, kFloat16})
          .Decompose(MatMulIntegerToFloat)
          .Cases({{"| T[3,7]<100 ci8[7,5] f32(0.5) f32(0.25)",
                   "| T[2,3,67]<100 cT[67,17] f32[]+ cf32[17]+ T[]<100 cT[17] cf32[17]"}}),
      Def("QGemm")
          .Ports("A:TA a_scale:T a_zero_point:TA B:TB b_scale:T b_zero_point:TB C?:TC y_scale?:T y_zero_point?:TZ",
                 "Y:TY")
          .Types("T", {kFloat32})
          .Types("TA", bytes)
          .Types("TB", bytes)
          .Types("TC", {kInt32})
          .Types("TZ", bytes)
          .Types("TY", {kFloat32, kInt8, kUint8})
          .Default(FloatAttr("alpha", 1))
          .Default(IntAttr("transA", 0))
          .Default(IntAttr("transB", 0))
          .Decompose(QGemm)
          .Is(Trait::kQuantizes)
          .Cases({{"| T[7,7]<100 f32(0.05) T(50) ci8[7,7] f32(0.25) i8(0) ci32[7]* f32(0.3) T(60)",
                   "| T[5,5]<100 f32(0.0625) T(50) cT[5,5] f32(0.25) T(1)",
                   "transB=1 | T[3,67]<100 f32(0.05) T(50) ci8[17,67] cf32[17]+ ci8[17] ci32[17]* f32(7) T(60)"}}),
  };
}

}  // namespace mortise::host::quantized
