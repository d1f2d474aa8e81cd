// Whole layers whose weights the dynamic quantiser has made 8-bit.
#include "base/error.hpp"
#include "ops/microsoft/common.hpp"
#include "ops/microsoft/quantized.hpp"
#include "ops/operands.hpp"
#include "ops/wires.hpp"

namespace mortise::host::quantized {
namespace {

// From [directions, inputs, gates] to LSTM's [directions, gates, inputs]. There is a scale and a zero point for each
// direction, or for each gate of each, which DequantizeLinear cannot express.
Wire LstmWeights(std::string_view name, const Wire& weights, const Wire& scale, const Wire& zero_point) {
  ExpectRank(weights, name, 3);
  const auto for_rows = [&](const Wire& parameter) {
    Shape wanted{KnownExtentOf(weights, 0)};
    if (!parameter.has_rank(1)) wanted.push_back(KnownExtentOf(weights, 2));
    RequireShape(parameter, StrCat("a scale or zero point of ", name), wanted);
    return ReshapeAfter(CastTo(parameter, DataType::kFloat32), 1, {-1, 1});
  };
  const Wire steps = CastTo(PermuteAxes(weights, {0, 2, 1}), DataType::kFloat32);
  return Op("Mul", {Op("Sub", {steps, for_rows(zero_point)}), for_rows(scale)});
}

// ONNX Runtime rounds X to 8 bits, as here, and also the hidden state at each step. That would take a Loop in place of
// the LSTM that stores have kernels for, and would only add noise, so the state stays float32.
Wires DynamicQuantizeLstm(const Operator& op, const Wires& inputs) {
  ExpectRank(inputs[0], "X", 3);
  Body& body = *inputs[0].body;
  Wires operands(inputs.begin(), inputs.begin() + 8);
  operands[0] = DequantizeInput(body.AddNode("DynamicQuantizeLinear", {inputs[0]}, {}, 3), 0);
  operands[1] = LstmWeights("W", inputs[1], inputs[8], inputs[9]);
  operands[2] = LstmWeights("R", inputs[2], inputs[10], inputs[11]);
  return body.AddNode("LSTM", operands, op.attributes, 3);
}

Wires QEmbedLayerNormalization(const Operator& op, const Wires& inputs) {
  enum Input : size_t { kIds, kSegmentIds, kWords, kPositions, kSegments, kGamma, kBeta, kMask };
  // Each of the five tables has its scale 6 places on, and its zero point 11.
  const auto dequantize = [&](const Wire& x, Input table) {
    return Dequantize(x, inputs[table + 6], inputs[table + 11]);
  };
  // Gathering first keeps the tables at 8 bits.
  const auto look_up = [&](Input table, const Wire& indices) {
    ExpectRank(inputs[table], "an embedding", 2);
    return dequantize(Op("Gather", {inputs[table], indices}), table);
  };
  const Wire ids = AssumeRank(inputs[kIds], 2);
  ExpectRank(ids, "input_ids", 2);
  const Shape tokens{KnownExtentOf(ids, 0), KnownExtentOf(ids, 1)};
  RequireShape(inputs[kSegmentIds], "segment_ids", tokens);
  RequireShape(inputs[kMask], "mask", tokens);

  Wire sum = Op("Add", {look_up(kWords, FailIfNegative(ids, "input_ids")),
                        look_up(kPositions, CountUpBeside(ids, ExtentOf(ids, 1)))});
  if (static_cast<bool>(inputs[kSegmentIds]) != static_cast<bool>(inputs[kSegments]))
    Reject("it has only one of segment_ids and segment_embedding; wanted both or neither");
  if (inputs[kSegmentIds]) {
    if (!inputs[kSegments + 6]) Reject("it has a segment_embedding, but no segment_embedding_scale");
    sum = Op("Add", {sum, look_up(kSegments, FailIfNegative(inputs[kSegmentIds], "segment_ids"))});
  }
  const Wire y = Op("LayerNormalization", {sum, dequantize(inputs[kGamma], kGamma), dequantize(inputs[kBeta], kBeta)},
                    op.attributes);
  return {y, microsoft::CountMarkedTokens(ids, inputs[kMask])};
}

}  // namespace

OpDefs QuantizedLayerOps() {
  using enum DataType;
  return {
      Def("DynamicQuantizeLSTM")
          .Ports(
              "X:T W:T2 R:T2 B?:T sequence_lens?:T1 initial_h?:T initial_c?:T P?:T W_scale:T W_zero_point:T2 R_scale:T "
              "R_zero_point:T2",
              "Y?:T Y_h?:T Y_c?:T")
          .Types("T", {kFloat32})
          .Types("T1", {kInt32})
          .Types("T2", ByteTypes())
          .Default(StringAttr("direction", "forward"))
          .Default(IntAttr("input_forget", 0))
          .Optional("activation_alpha", MORTISE_ATTRIBUTE_FLOATS)
          .Optional("activation_beta", MORTISE_ATTRIBUTE_FLOATS)
          .Optional("activations", MORTISE_ATTRIBUTE_STRINGS)
          .Optional("clip", MORTISE_ATTRIBUTE_FLOAT)
          .Optional("hidden_size", MORTISE_ATTRIBUTE_INT)
          .Decompose(DynamicQuantizeLstm)
          // One step from a state of zeros, where it makes no difference whether a store rounds the state.
          .Cases({{"hidden_size=3 | f32[1,2,5] cT[1,5,12] cT[1,3,12] cf32[1,24] _ _ _ _ f32{0.0625} T{0} f32{0.125} "
                   "T{0} | 3"}}),
      Def("QEmbedLayerNormalization")
          .Ports(
              "input_ids:T1 segment_ids?:T1 word_embedding_quant:T2 position_embedding_quant:T2 segment_embedding?:T2 "
              "gamma_quant:T2 beta_quant:T2 mask?:T1 word_embedding_scale:T position_embedding_scale:T "
              "segment_embedding_scale?:T gamma_scale:T beta_scale:T word_embedding_zero_point:T2 "
              "position_embedding_zero_point:T2 segment_embedding_zero_point?:T2 gamma_zero_point:T2 "
              "beta_zero_point:T2",
              "layernorm_out:T mask_index_out:T1")
          .Types("T", {kFloat32})
          .Types("T1", {kInt32})
          .Types("T2", ByteTypes())
          .Default(FloatAttr("epsilon", 1e-12F))
          .Decompose(QEmbedLayerNormalization)
          .Cases({{"| i32[2,5]<9 i32[2,5]<2 cT[9,8]<100 cT[6,8]<100 cT[2,8]<100 cT[8] cT[8] i32[2,5]<2 f32(0.05) "
                   "f32(0.03) "
                   "f32(0.02) f32(0.5) f32(0.25) T(50) T(40) T(60) T(0) T(1) | 2"}}),
  };
}

}  // namespace mortise::host::quantized
