// ONNX Runtime's own QuantizeLinear and DequantizeLinear, and the steps that its other quantised operators are made of.
#include "ops/microsoft/quantized.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "ops/domains.hpp"
#include "ops/operands.hpp"
#include "ops/wires.hpp"

namespace mortise::host {
namespace quantized {
namespace {

// They had 16-bit and 4-bit integers before ONNX's did. Unlike ONNX's, they divide in float32 whatever the scale's
// type.
Wires QuantizeAlongAxis(const Operator& op, const Wires& inputs) {
  const Wire x = CastTo(inputs[0], DataType::kFloat32);
  const Wire scale = CastTo(inputs[1], DataType::kFloat32);
  return {Op("QuantizeLinear", {x, scale, OperandAt(inputs, 2)}, op.attributes)};
}

Wires DequantizeAlongAxis(const Operator& op, const Wires& inputs) {
  return {Op("DequantizeLinear", inputs, op.attributes)};
}

OpDefs ConversionOps() {
  using enum DataType;
  return {
      Def("DequantizeLinear")
          .Ports("x:T1 x_scale:T2 x_zero_point?:T1", "y:T2")
          .Types("T1", {kInt8, kUint8, kInt16, kUint16, kInt32, kInt4, kUint4})
          .Types("T2", {kFloat16, kFloat32})
          .Optional("axis", MORTISE_ATTRIBUTE_INT)
          .Decompose(DequantizeAlongAxis)
          .Is(Trait::kFoldedAfterPlacement)
          .Cases({{"| T[3,7] f32(0.25)", "| T[3,7] f32(0.25) T(2)", "axis=1 | T[3,7] cf32[7]+ cT[7]"}}),
      Def("QuantizeLinear")
          .Ports("x:T1 y_scale:T1 y_zero_point?:T2", "y:T2")
          .Types("T1", {kFloat16, kFloat32})
          .Types("T2", {kInt8, kUint8, kInt16, kUint16, kInt4, kUint4})
          .Optional("axis", MORTISE_ATTRIBUTE_INT)
          .Decompose(QuantizeAlongAxis)
          .Is(Trait::kDependsOnWidth)
          .Is(Trait::kQuantizes)
          .Cases({{"| f32[3,7] f32(0.3) T(2)", "| f32[3,7] f32(0.3)", "axis=1 | f32[3,7] cf32[7]+ cT[7]"}}),
  };
}

}  // namespace

void ExpectRank(const Wire& x, std::string_view name, size_t rank) {
  if (x.type.shape && !x.has_rank(rank)) Reject(name, " is ", ToString(x.type), "; wanted rank ", rank);
}

Wire PerTensor(const Wire& parameter, std::string_view name) {
  if (!parameter || parameter.has_rank(0)) return parameter;
  if (parameter.type.has_static_shape() && ElementCount(*parameter.type.shape) != 1)
    Reject(name, " is ", ToString(parameter.type), "; wanted one number for the whole tensor");
  return ReshapeTo(parameter, {});
}

Wire Dequantize(const Wire& x, const Wire& scale, const Wire& zero_point) {
  return Op("DequantizeLinear",
            {x, PerTensor(scale, "an input's scale"), PerTensor(zero_point, "an input's zero point")});
}

Wire Quantize(const Wire& x, const Wire& scale, const Wire& zero_point, DataType type) {
  // Only a zero point tells the type to every version of QuantizeLinear.
  const Wire zero = zero_point ? PerTensor(zero_point, "the output's zero point") : ScalarLike({.type = {type}}, 0);
  return Op("QuantizeLinear", {x, PerTensor(scale, "the output's scale"), zero});
}

Wire DequantizeInput(const Wires& inputs, size_t index) {
  return Dequantize(inputs[index], inputs[index + 1], OperandAt(inputs, index + 2));
}

Wire QuantizeOutput(const Wire& y, const Wires& inputs, size_t index) {
  return Quantize(y, inputs[index], OperandAt(inputs, index + 1), inputs[0].data_type());
}

}  // namespace quantized

OpDefs MicrosoftQuantizedOps() {
  using namespace quantized;
  OpDefs all;
  for (const auto list : {ConversionOps, QLinearOps, QLinearWindowOps, QuantizedProductOps, QuantizedLayerOps})
    std::ranges::move(list(), std::back_inserter(all));
  return all;
}

}  // namespace mortise::host
