// Normalisations with the sum before them: of a residual, or of embeddings.
#include "ops/domains.hpp"
#include "ops/microsoft/common.hpp"

namespace mortise::host::microsoft {
namespace {

// The bias belongs to the product that made x. In this order a store can fuse both sums into that product.
Wire ResidualSum(const Wire& x, const Wire& skip, const Wire& gamma, const Wire& bias) {
  const int64_t hidden = KnownExtentOf(x, -1);
  RequireShape(gamma, "gamma", {hidden});
  RequireShape(bias, "bias", {hidden});
  const Wire sum = Op("Add", {SumOfPresent(x, bias), skip});
  if (sum.type.shape) RequireShape(x, "input, to which skip must broadcast,", *sum.type.shape);
  return sum;
}

Wires SkipLayerNormalization(const Operator& op, const Wires& inputs) {
  const Wire beta = OperandAt(inputs, 3);
  RequireShape(beta, "beta", {KnownExtentOf(inputs[0], -1)});
  const Wire sum = ResidualSum(inputs[0], inputs[1], inputs[2], OperandAt(inputs, 4));
  const size_t count = WantsOutput(op, 1) || WantsOutput(op, 2) ? 3 : 1;
  Wires results = sum.body->AddNode("LayerNormalization", {sum, inputs[2], beta},
                                    {FloatAttr("epsilon", op.Float("epsilon", 0))}, count);
  results.resize(3);
  results.push_back(sum);
  return results;
}

Wires SkipRmsNormalization(const Operator& op, const Wires& inputs) {
  const float epsilon = op.Float("epsilon", 0);
  const Wire sum = ResidualSum(inputs[0], inputs[1], inputs[2], OperandAt(inputs, 3));
  Wires results{RmsNormalize(sum, inputs[2], epsilon), {}, {}, sum};
  if (!WantsOutput(op, 1) && !WantsOutput(op, 2)) return results;
  const Wire x = CastTo(sum, DataType::kFloat32);
  const Wire power = Op("ReduceMean", {Op("Mul", {x, x}), ExtentList({-1})});
  // Nothing is subtracted, so the mean is given as zeros, in the shape of the power.
  results[1] = Op("Min", {power, ScalarLike(x, 0)});
  results[2] = Op("Reciprocal", {Op("Sqrt", {Op("Add", {power, ScalarLike(x, epsilon)})})});
  return results;
}

Wire LookUpEmbedding(const Wire& table, const Wire& ids, const char* name) {
  return GatherAlong(table, 0, FailIfNegative(ids, name));
}

Wires EmbedLayerNormalization(const Operator& op, const Wires& inputs) {
  const Wire ids = AssumeRank(inputs[0], 2);
  const Wire& segment_ids = inputs[1];
  const Wire& words = inputs[2];
  const Wire& segments = inputs[4];
  const Wire mask = AssumeRank(OperandAt(inputs, 7), 2);
  const Wire position_ids = OperandAt(inputs, 8);
  if (const int64_t type = op.Int("mask_index_type", 1); type != 0 && type != 1)
    Throw(Code::kUnsupported, "mask_index_type is ", type, "; only 0 and 1 are implemented");
  if (!segment_ids != !segments) Reject("it has one of segment_ids and segment_embedding; wanted both or neither");
  RequireShape(ids, "input_ids", {kAny, kAny});
  RequireShape(segment_ids, "segment_ids", *ids.type.shape);
  RequireShape(mask, "mask", *ids.type.shape);
  RequireShape(position_ids, "position_ids", {kAny, KnownExtentOf(ids, 1)});
  RequireShape(words, "word_embedding", {kAny, kAny});
  const int64_t hidden = KnownExtentOf(words, 1);
  RequireShape(inputs[3], "position_embedding", {kAny, hidden});
  RequireShape(segments, "segment_embedding", {kAny, hidden});
  RequireShape(inputs[5], "gamma", {hidden});
  RequireShape(inputs[6], "beta", {hidden});

  const Wire places = position_ids ? LookUpEmbedding(inputs[3], position_ids, "position_ids")
                                   : GatherAlong(inputs[3], 0, CountUpBeside(ids, ExtentOf(ids, 1)));
  Wire sum = Op("Add", {LookUpEmbedding(words, ids, "input_ids"), places});
  if (segments) sum = Op("Add", {sum, LookUpEmbedding(segments, segment_ids, "segment_ids")});
  return {Op("LayerNormalization", {sum, inputs[5], inputs[6]}, {FloatAttr("epsilon", op.Float("epsilon", 0))}),
          CountMarkedTokens(ids, mask), sum};
}

Wires GroupNorm(const Operator& op, const Wires& inputs) {
  const int64_t activation = op.Int("activation", 0);
  if (activation != 0 && activation != 1) Reject("activation is ", activation, "; wanted 0 for none or 1 for SiLU");
  const bool is_channels_last = IsSet(op, "channels_last");
  const int64_t groups = RequireCount(op, "groups");
  Wire sum = AssumeRank(inputs[0], 4);
  RequireShape(sum, "X", {kAny, kAny, kAny, kAny});
  const int64_t channels = KnownExtentOf(sum, is_channels_last ? 3 : 1);
  RequireMultiple(channels, "the count of channels", groups);
  RequireShape(inputs[1], "gamma", {channels});
  RequireShape(inputs[2], "beta", {channels});
  if (const Wire skip = AssumeRank(OperandAt(inputs, 3), 4)) {
    sum = Op("Add", {sum, skip.has_rank(2) ? InsertAxes(skip, {2, is_channels_last ? 1 : 3}) : skip});
  }
  if (const Wire bias = OperandAt(inputs, 4)) {
    RequireShape(bias, "bias", {channels});
    sum = Op("Add", {sum, is_channels_last ? bias : InsertAxes(bias, {1, 2})});
  }

  const DataType type = sum.data_type() == inputs[1].data_type() ? sum.data_type() : DataType::kFloat32;
  const Wire x = CastTo(is_channels_last ? PermuteAxes(sum, {0, 3, 1, 2}) : sum, type);
  Wire y = Op("GroupNormalization", {x, CastTo(inputs[1], type), CastTo(inputs[2], type)},
              {IntAttr("num_groups", groups), FloatAttr("epsilon", op.Float("epsilon", 0))});
  if (activation == 1) y = Op("Mul", {y, Op("Sigmoid", {y})});
  y = CastTo(is_channels_last ? PermuteAxes(y, {0, 2, 3, 1}) : y, sum.data_type());
  return WantsOutput(op, 1) ? Wires{y, sum} : PadResults(op, {y});
}

WorkPerElement LastAxisWork(const OperandSizes& sizes) { return {.row_terms = sizes.Dim(0, -1)}; }

WorkPerElement EmbeddingWork(const OperandSizes& sizes) { return {.row_terms = sizes.Dim(2, -1)}; }

WorkPerElement GroupWork(const OperandSizes& sizes) {
  return {.row_terms = sizes.Input(0) / std::max(sizes.Dim(0, 0), 1.0)};
}

OpDef SkipNormOp(std::string_view type, std::string_view inputs, Decomposer* decomposer, const Recipe& recipe) {
  return Def(type)
      .Ports(inputs, "output:T mean?:U inv_std_var?:U input_skip_bias_sum?:T")
      .Types("T", ModelFloats())
      .Types("U", {DataType::kFloat32})
      .Default(FloatAttr("epsilon", 1e-12F))
      .Decompose(decomposer)
      .Work(LastAxisWork)
      .Cases({{"| T[2,3,7] T[2,3,7] cT[7]", "| T[2,3,67] T[3,67] T[67]", "| T[1,33,1031] T[1,33,1031] cT[1031]"}})
      .Cases(recipe);
}

OpDef GroupNormOp(std::string_view type, std::string_view inputs, std::string_view outputs, const Recipe& recipe) {
  return Def(type)
      .Ports(inputs, outputs)
      .Types("T", SingleOrHalf())
      .Types("M", SingleOrHalf())
      .Required("activation", MORTISE_ATTRIBUTE_INT)
      .Required("groups", MORTISE_ATTRIBUTE_INT)
      .Default(IntAttr("channels_last", 1))
      .Default(FloatAttr("epsilon", 1e-5F))
      .Decompose(GroupNorm)
      .Work(GroupWork)
      .Cases(recipe);
}

OpDefs FusedNormalizationOps() {
  return {
      Def("EmbedLayerNormalization")
          .Ports(
              "input_ids:T1 segment_ids?:T1 word_embedding:T position_embedding:T segment_embedding?:T gamma:T beta:T "
              "mask?:T1 position_ids?:T1",
              "output:T mask_index?:T1 embedding_sum?:T")
          .Types("T", SingleOrHalf())
          .Types("T1", {DataType::kInt32})
          .Default(FloatAttr("epsilon", 1e-12F))
          .Optional("mask_index_type", MORTISE_ATTRIBUTE_INT)
          .Decompose(EmbedLayerNormalization)
          .Work(EmbeddingWork)
          .Cases({{"| i32[2,3]<9 i32[2,3]<2 cT[9,16] cT[5,16] cT[2,16] cT[16] cT[16] i32[2,3]<2 | 2",
                   "| i32[2,3]<9 _ cT[9,16] cT[5,16] _ cT[16] cT[16] _ i32[1,3]<5 | 3"}}),
      GroupNormOp(
          "GroupNorm", "X:T gamma:M beta:M", "Y:T",
          {{"groups=2, activation=0 | T[2,4,5,4] cT[4] cT[4]", "groups=2, activation=1 | T[2,4,5,4] cT[4] cT[4]"}}),
      GroupNormOp("SkipGroupNorm", "X:T gamma:M beta:M skip:T bias?:T", "Y:T S?:T",
                  {{"groups=2, activation=0 | T[2,3,5,4] cT[4] cT[4] T[2,3,5,4]",
                    "groups=2, activation=1 | T[2,3,5,4] cT[4] cT[4] T[2,4] cT[4] | 2"}}),
      SkipNormOp("SkipLayerNormalization", "input:T skip:T gamma:T beta?:T bias?:T", SkipLayerNormalization,
                 {{"| T[2,3,7] T[2,3,7] cT[7] cT[7] cT[7] | 4"}}),
      SkipNormOp("SkipSimplifiedLayerNormalization", "input:T skip:T gamma:T bias?:T", SkipRmsNormalization,
                 {{"| T[2,3,7] T[2,3,7] cT[7] cT[7] | 4"}}),
  };
}

}  // namespace
}  // namespace mortise::host::microsoft

namespace mortise::host {

OpDefs MicrosoftNormalizationOps() { return microsoft::FusedNormalizationOps(); }

}  // namespace mortise::host
