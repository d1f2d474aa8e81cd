// Ascend's own quantisation. Its scale multiplies in both directions, and its offset is a float that is added before
// rounding, so ONNX's QuantizeLinear does not give the same results.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formulas.hpp"
#include "ops/ascend/images.hpp"

namespace mortise::host::ascend {
namespace {

constexpr int kFirstWithBitCast = 26;

// With sqrt_mode, the attribute is the square root of the factor.
Wire ScaledByAttribute(const Call& call, const Wire& x) {
  const Wire once = Scaled(x, call.Float("scale"));
  return call.Flag("sqrt_mode") ? Scaled(once, call.Float("scale")) : once;
}

// The low half of each word is a float32. The high half is for a shift and an offset, which are not implemented.
Wire UnpackedScales(const Wire& words) {
  const Sizes high(Op("BitShift", {words, ScalarLike(words, 32)}, {StringAttr("direction", "RIGHT")}));
  const Sizes zero = Checked(0, high * -1, "the high 32 bits of deq_scale must be 0");
  const Wire low = Op("Add", {words, CastTo(Reshaped(zero.wire(), {}), DataType::kUint64)});
  return Op("BitCast", {CastTo(low, DataType::kUint32)}, {IntAttr("to", MORTISE_FLOAT32)});
}

}  // namespace

Wires AscendQuant(const Call& call) {
  const std::string_view mode = call.Choice("round_mode", {"Round", "Floor", "Ceil", "Trunc", "Truncate"});
  if (const DataType type = call.entry.outputs[0].data_type; type != DataType::kInt8) {
    Throw(Code::kUnsupported, "the output is ", type, "; only int8 is implemented");
  }
  const Wire x = Shifted(ScaledByAttribute(call, call.Number(Precision::kReal)), call.Float("offset"));
  const Wire whole = mode.starts_with("Trunc") ? Truncated(x) : Op(std::string(mode), {x});
  return {InOutputOrder(call, Op("Clip", {whole, ScalarLike(x, INT8_MIN), ScalarLike(x, INT8_MAX)}))};
}

Wires AscendAntiQuant(const Call& call) {
  return {InOutputOrder(call, ScaledByAttribute(call, Shifted(call.Number(Precision::kReal), call.Float("offset"))))};
}

Wires AscendDequant(const Call& call) {
  const bool is_packed = call.inputs[1].data_type() == DataType::kUint64;
  if (is_packed) call.body.RequireOpset(kFirstWithBitCast);
  const Wires x =
      call.Promoted({call.inputs[0], is_packed ? UnpackedScales(call.inputs[1]) : call.inputs[1]}, Precision::kReal);
  const Wire scale = SharedOrPerChannel(call, x[1], "deq_scale");
  Wire y = Op("Mul", {x[0], scale});
  if (call.Flag("sqrt_mode")) y = Op("Mul", {y, scale});
  return {InOutputOrder(call, call.Flag("relu_flag") ? Op("Relu", {y}) : y)};
}

}  // namespace mortise::host::ascend
