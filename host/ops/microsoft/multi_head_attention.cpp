// MultiHeadAttention, and Attention and QAttention, which also make the queries, keys and values.
#include <array>

#include "ops/microsoft/attention.hpp"

namespace mortise::host::microsoft {
namespace {

// Queries, keys and values, each [batch, tokens, heads * size].
using Projections = std::array<Wire, 3>;

// Earlier keys and values, each [batch, heads, tokens, size], or both absent.
struct Cache {
  Wire keys;
  Wire values;
};

struct MultiHeadResult {
  Wire output;
  Cache present;
  Wire scores;
};

// The new keys and values are absent if the cache holds them all.
MultiHeadResult AttendWithHeads(const Operator& op, const Projections& projections, const Cache& past,
                                const Wire& padding, const Wire& bias) {
  const auto& [q, k, v] = projections;
  const int64_t heads = RequireCount(op, "num_heads");
  const int64_t batch = KnownExtentOf(q, 0);
  const int64_t size = RequireMultiple(KnownExtentOf(q, 2), "the queries' hidden size", heads);
  RequireShape(k, "key", {batch, kAny, KnownExtentOf(q, 2)});
  RequireShape(v, "value", {batch, KnownExtentOf(k, 1), kAny});
  const int64_t value_size = RequireMultiple(KnownExtentOf(v, 2), "the values' hidden size", heads);
  RequireShape(past.keys, "the cache of keys", {batch, heads, kAny, size});
  RequireShape(past.values, "the cache of values", {batch, heads, KnownExtentOf(past.keys, 2), value_size});

  const Wire new_keys = k ? SplitHeads(k, heads) : Wire();
  const Cache present = !k ? past
                           : Cache{ConcatAlong(2, {past.keys, SwapHeadsAndTokens(new_keys)}),
                                   ConcatAlong(2, {past.values, SwapHeadsAndTokens(SplitHeads(v, heads))})};
  const Extent cached = past.keys ? ExtentOf(past.keys, 2) : 0;
  const ScoreExtents extents{ExtentOf(q, 0), ExtentOf(q, 1), cached + (k ? ExtentOf(k, 1) : 0), k ? cached : 0};
  CheckAttentionBias(bias, batch, heads, KnownExtentOf(q, 1), extents.keys.known().value_or(kAny));
  const Wire mask = PaddingAndCausalMask(op, padding, extents, q);

  const Attended attended = Attend(
      op, {.queries = SwapHeadsAndTokens(SplitHeads(q, heads)),
           .transposed_keys = past.keys ? PermuteAxes(present.keys, {0, 1, 3, 2}) : PermuteAxes(new_keys, {0, 2, 3, 1}),
           .values = present.values,
           .head_size = ExtentOf(q, 2) / heads,
           .mask = bias ? WithoutMinusInfinity(SumOfPresent(mask, bias)) : mask});
  const Extent hidden = v ? ExtentOf(v, 2) : ExtentOf(past.values, 3) * heads;
  return {ReshapeAfter(SwapHeadsAndTokens(attended.output), 2, {hidden}), present, attended.scores};
}

Wire PartOf(const Wire& packed, int64_t axis, int64_t index) {
  return GatherAlong(packed, axis, ConstantBeside(packed, Tensor::Scalar(DataType::kInt64, index)));
}

Projections UnpackProjections(const Wire& query, const Wire& key, const Wire& value, int64_t heads) {
  const auto part = [&](const Wire& packed, int64_t index) {
    return ReshapeAfter(PartOf(packed, 3, index), 2, {ExtentOf(packed, 4) * heads});
  };
  if (!key && !value) {
    const Wire packed = AssumeRank(query, 5);
    RequireShape(packed, "a query that is packed with the key and value", {kAny, kAny, heads, 3, kAny});
    return {part(packed, 0), part(packed, 1), part(packed, 2)};
  }
  if (!key) Reject("it has a value and no key");
  RequireShape(query, "query", {kAny, kAny, kAny});
  if (value) return {AssumeRank(query, 3), AssumeRank(key, 3), AssumeRank(value, 3)};
  const Wire packed = AssumeRank(key, 5);
  RequireShape(packed, "a key that is packed with the value", {kAny, kAny, heads, 2, kAny});
  return {AssumeRank(query, 3), part(packed, 0), part(packed, 1)};
}

Wires MultiHeadAttention(const Operator& op, const Wires& inputs) {
  RefuseOperand(OperandAt(inputs, 8), "past_sequence_length");
  RefuseOperand(OperandAt(inputs, 9), "cache_indirection");
  const int64_t heads = RequireCount(op, "num_heads");
  auto [q, k, v] = UnpackProjections(inputs[0], OperandAt(inputs, 1), OperandAt(inputs, 2), heads);
  Cache past{AssumeRank(OperandAt(inputs, 6), 4), AssumeRank(OperandAt(inputs, 7), 4)};
  if (!past.keys != !past.values) Reject("it has one of past_key and past_value; wanted both or neither");
  // Cross-attention passes its cache as the key and value, which have had their bias already.
  if (k.has_rank(4)) {
    if (past.keys) Reject("key has the shape of a cache, and past_key is given too; wanted one of them");
    past = {std::exchange(k, {}), std::exchange(v, {})};
  }
  if (const Wire bias = OperandAt(inputs, 3)) {
    const Extent hidden = ExtentOf(q, 2);
    const Extent length = 2 * hidden + (v ? ExtentOf(v, 2) : ExtentOf(past.values, 3) * heads);
    RequireShape(bias, "bias", {length.known().value_or(kAny)});
    const Wire all = ReshapeTo(bias, {length});
    q = Op("Add", {q, SliceAlong(all, 0, 0, hidden)});
    if (k) k = Op("Add", {k, SliceAlong(all, 0, hidden, 2 * hidden)});
    if (v) v = Op("Add", {v, SliceAlong(all, 0, 2 * hidden, length)});
  }
  const MultiHeadResult result = AttendWithHeads(op, {q, k, v}, past, OperandAt(inputs, 4), OperandAt(inputs, 5));
  return {result.output, result.present.keys, result.present.values, result.scores};
}

// For Attention and QAttention, whose past and present hold the keys and the values as one tensor.
Wires AttendToSelf(const Operator& op, const Projections& projections, const Wire& past, const Wire& padding,
                   const Wire& bias) {
  RefuseUnlessZero(op, "do_rotary");
  RefuseUnlessZero(op, "past_present_share_buffer");
  RequireShape(past, "past", {2, kAny, kAny, kAny, kAny});
  const Wire both = AssumeRank(past, 5);
  const Cache cache = past ? Cache{PartOf(both, 0, 0), PartOf(both, 0, 1)} : Cache();
  const auto [output, present, scores] = AttendWithHeads(op, projections, cache, padding, bias);
  if (!WantsOutput(op, 1)) return PadResults(op, {output});
  return {output, ConcatAlong(0, {InsertAxes(present.keys, {0}), InsertAxes(present.values, {0})})};
}

// The columns of the weights at which the queries, the keys and the values start, and the end of the last.
std::array<Extent, 4> ProjectionBounds(const Operator& op, const Wire& x, const Wire& weights, const Wire& bias) {
  RequireShape(x, "input", {kAny, kAny, kAny});
  RequireShape(weights, "weights", {KnownExtentOf(x, 2), kAny});
  RequireShape(bias, "bias", {KnownExtentOf(weights, 1)});
  const Dims sizes = op.Ints("qkv_hidden_sizes");
  const Extent columns = ExtentOf(weights, 1);
  if (sizes.empty()) {
    RequireMultiple(KnownExtentOf(weights, 1), "the weights' count of columns", 3);
    const Extent third = columns / 3;
    return {0, third, 2 * third, columns};
  }
  if (sizes.size() != 3 || sizes[0] != sizes[1] || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > INT32_MAX)
    Reject("qkv_hidden_sizes is ", sizes, "; wanted three positive sizes, of which the first two are equal");
  RequireShape(weights, "weights", {kAny, 2 * sizes[0] + sizes[2]});
  return {0, sizes[0], 2 * sizes[0], columns};
}

// Three products, as in the model before its optimiser joined them. Each result can then be read in place.
Wires Attention(const Operator& op, const Wires& inputs) {
  RefuseOperand(OperandAt(inputs, 6), "past_sequence_length");
  const Wire x = AssumeRank(inputs[0], 3);
  const Wire weights = AssumeRank(inputs[1], 2);
  const Wire bias = AssumeRank(OperandAt(inputs, 2), 1);
  const std::array<Extent, 4> bounds = ProjectionBounds(op, x, weights, bias);
  const auto project = [&](size_t i) {
    const Wire product = Op("MatMul", {x, SliceAlong(weights, 1, bounds[i], bounds[i + 1])});
    return bias ? Op("Add", {product, SliceAlong(bias, 0, bounds[i], bounds[i + 1])}) : product;
  };
  return AttendToSelf(op, {project(0), project(1), project(2)}, OperandAt(inputs, 4), OperandAt(inputs, 3),
                      OperandAt(inputs, 5));
}

Wires QuantizedAttention(const Operator& op, const Wires& inputs) {
  const Wire x = AssumeRank(inputs[0], 3);
  const Wire weights = AssumeRank(inputs[1], 2);
  const Wire& bias = inputs[2];
  const std::array<Extent, 4> bounds = ProjectionBounds(op, x, weights, bias);
  RequireElementCount(inputs[3], "input_scale", 1);
  RequireElementCount(OperandAt(inputs, 6), "input_zero_point", 1);
  const auto single = [](const Wire& wire) { return CastTo(wire, DataType::kFloat32); };
  const Wire sums = Op("MatMulInteger", {x, weights, OperandAt(inputs, 6), OperandAt(inputs, 7)});
  const Wire scale = Op("Mul", {single(ReshapeTo(inputs[3], {})), single(ReshapeTo(inputs[4], {-1}))});
  const Wire all = AssumeRank(Op("Add", {CastTo(Op("Mul", {single(sums), scale}), bias.data_type()), bias}), 3);
  const auto part = [&](size_t i) { return SliceAlong(all, 2, bounds[i], bounds[i + 1]); };
  return AttendToSelf(op, {part(0), part(1), part(2)}, OperandAt(inputs, 8), OperandAt(inputs, 5), {});
}

WorkPerElement MultiHeadWork(const OperandSizes& sizes) { return {.products = 2 * sizes.Dim(1, -2)}; }

WorkPerElement SelfAttentionWork(const OperandSizes& sizes) {
  return {.products = 3 * sizes.Dim(0, 2) + 2 * sizes.Dim(0, 1)};
}

Def& WithHeadAttributes(Def&& def) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved): it is extended.
  return def.Types("M", {DataType::kInt32})
      .Required("num_heads", MORTISE_ATTRIBUTE_INT)
      .Default(IntAttr("unidirectional", 0))
      .Optional("mask_filter_value", MORTISE_ATTRIBUTE_FLOAT)
      .Optional("scale", MORTISE_ATTRIBUTE_FLOAT);
}

}  // namespace

OpDefs MultiHeadAttentionOps() {
  const std::vector bytes{DataType::kInt8, DataType::kUint8};
  return {
      WithHeadAttributes(Def("Attention"))
          .Ports("input:T weights:T bias?:T mask_index?:M past?:T attention_bias?:T past_sequence_length?:M",
                 "output:T present?:T")
          .Types("T", ModelFloats())
          .Optional("do_rotary", MORTISE_ATTRIBUTE_INT)
          .Optional("past_present_share_buffer", MORTISE_ATTRIBUTE_INT)
          .Optional("qkv_hidden_sizes", MORTISE_ATTRIBUTE_INTS)
          .Optional("rotary_embedding_dim", MORTISE_ATTRIBUTE_INT)
          .Decompose(Attention)
          .Work(SelfAttentionWork)
          .Cases({{"num_heads=2, scale=0.0005 | T[2,3,8] cT[8,24] cT[24]",
                   "num_heads=2, scale=0.0005 | T[2,3,8] cT[8,24] cT[24] i32{3,2}",
                   "num_heads=2, scale=0.0005, qkv_hidden_sizes=[8,8,4] | T[2,3,8] cT[8,20] cT[20] _ _ T[1,2,3,3]",
                   "num_heads=2, scale=0.0005, unidirectional=1 | T[1,3,8] cT[8,24] cT[24] _ T[2,1,2,4,4] | 2"}}),
      WithHeadAttributes(Def("MultiHeadAttention"))
          .Ports("query:T key?:T value?:T bias?:T key_padding_mask?:M attention_bias?:T past_key?:T past_value?:T "
                 "past_sequence_length?:M cache_indirection?:M",
                 "output:T present_key?:T present_value?:T qk?:QK")
          .Types("T", ModelFloats())
          .Types("QK", ModelFloats())
          .Decompose(MultiHeadAttention)
          .Work(MultiHeadWork)
          .Cases({{"num_heads=2, scale=0.03125 | T[2,3,8] T[2,3,8] T[2,3,8]",
                   "num_heads=2, scale=0.03125 | T[2,3,8] T[2,3,8] T[2,3,8] cT[24] i32{3,2} T[1,2,3,3]",
                   "num_heads=2, scale=0.03125 | T[2,3,8] T[2,2,5,4] T[2,2,5,4]",
                   "num_heads=2, scale=0.03125 | T[2,1,8] T[2,1,8] T[2,1,8] _ _ _ T[2,2,4,4] T[2,2,4,4] | 3"}}),
      WithHeadAttributes(Def("QAttention"))
          .Ports("input:T1 weight:T2 bias:T3 input_scale:T3 weight_scale:T3 mask_index?:M input_zero_point?:T1 "
                 "weight_zero_point?:T2 past?:T3",
                 "output:T3 present?:T3")
          .Types("T1", bytes)
          .Types("T2", bytes)
          .Types("T3", SingleOrHalf())
          .Optional("do_rotary", MORTISE_ATTRIBUTE_INT)
          .Optional("past_present_share_buffer", MORTISE_ATTRIBUTE_INT)
          .Decompose(QuantizedAttention)
          .Work(SelfAttentionWork)
          .Cases({{"num_heads=2, scale=0.03125 | u8[2,3,8] ci8[8,24] cT[24] T(0.25) T(0.125)",
                   "num_heads=2, scale=0.03125 | u8[2,3,8] ci8[8,24] cT[24] T(0.25) T(0.125) i32{3,2} u8(2) i8(1)"}}),
  };
}

}  // namespace mortise::host::microsoft
