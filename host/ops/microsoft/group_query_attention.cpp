// GroupQueryAttention's signature, checks and shape rule.
#include "ops/microsoft/group_query_attention.hpp"

#include <algorithm>

namespace mortise::host::microsoft {
namespace {

void RequireBothOrNeither(const Wire& a, const Wire& b, std::string_view names) {
  if (!a != !b) Reject("it has one of ", names, "; wanted both or neither");
}

// A decoder has new shapes at every step. For a store that takes the operator whole, this is much quicker than
// decomposing it each time.
void InferGroupQueryAttention(Inference& node) {
  const GroupQueryOperands in(node.op(), OperandTypes(node, GroupQueryOperands::kCount));
  const int64_t batch = KnownExtentOf(in.query, 0);
  const int64_t tokens = KnownExtentOf(in.query, 1);
  const Tensor* given = node.DataOf(GroupQueryOperands::kTotalLength);
  const bool has_total = given != nullptr && given->data_type() == DataType::kInt32 && given->size() == 1;
  const int64_t total = has_total ? given->elements<int32_t>()[0] : kAny;
  if (has_total && total < 0) Reject("total_sequence_length is ", total, "; wanted 0 or more");

  const int64_t past = in.past_key ? KnownExtentOf(in.past_key, 2) : 0;
  const int64_t grown = past < 0 || total < 0 ? kAny : std::max(past, total);
  const ValueType present{(in.past_key ? in.past_key : in.query).data_type(),
                          Shape{batch, in.kv_heads, IsSet(node.op(), "sliding_window_cache") ? past : grown,
                                in.key_scale ? KnownExtentOf(in.past_key, 3) : in.head_size}};
  const DataType type = in.query.data_type();
  const size_t count = node.outputs.size();
  node.outputs = {{type, Shape{batch, tokens, in.head_size < 0 ? kAny : in.heads * in.head_size}},
                  present,
                  present,
                  {type, Shape{batch, in.heads, tokens, total}}};
  node.outputs.resize(count);
}

WorkPerElement GroupQueryWork(const OperandSizes& sizes) {
  return {.products = 2 * (sizes.Dim(0, 1) + sizes.Dim(3, 2))};
}

}  // namespace

GroupQueryOperands::GroupQueryOperands(const Operator& op, const Wires& inputs)
    : heads(RequireCount(op, "num_heads")), kv_heads(RequireCount(op, "kv_num_heads")) {
  size_t index = 0;
  for (Wire* operand :
       {&query, &key, &value, &past_key, &past_value, &seqlens_k, &total_length, &cosines, &sines, &position_ids, &bias,
        &head_sink, &key_scale, &value_scale, &query_norm, &key_norm, &query_lengths}) {
    *operand = OperandAt(inputs, index++);
  }
  RequireMultiple(heads, "num_heads", kv_heads);
  RequireBothOrNeither(key, value, "key and value");
  RequireBothOrNeither(past_key, past_value, "past_key and past_value");
  RequireBothOrNeither(cosines, sines, "cos_cache and sin_cache");
  RequireBothOrNeither(query_norm, key_norm, "q_norm_weight and k_norm_weight");
  if (IsSet(op, "do_rotary") && !cosines) Reject("do_rotary is 1, and cos_cache and sin_cache are left out");
  if (op.Int("local_window_size", -1) != -1) RequireCount(op, "local_window_size");

  RequireShape(query, "query", {kAny, kAny, kAny});
  const int64_t batch = KnownExtentOf(query, 0);
  head_size = RequireMultiple(KnownExtentOf(query, 2), "the query's hidden size", key ? heads : heads + 2 * kv_heads);
  RequireShape(key, "key", {batch, kAny, head_size < 0 ? kAny : kv_heads * head_size});
  RequireShape(value, "value", {batch, KnownExtentOf(key, 1), KnownExtentOf(key, 2)});
  // A quantised cache may pack two features into a byte.
  const int64_t cached_size = key_scale ? kAny : head_size;
  RequireShape(past_key, "past_key", {batch, kv_heads, kAny, cached_size});
  RequireShape(past_value, "past_value", {batch, kv_heads, KnownExtentOf(past_key, 2), cached_size});
  RequireElementCount(seqlens_k, "seqlens_k", batch);
  RequireElementCount(query_lengths, "query_seqlens", batch);
  RequireElementCount(total_length, "total_sequence_length", 1);
  RequireShape(cosines, "cos_cache", {kAny, kAny});
  RequireShape(sines, "sin_cache", {kAny, KnownExtentOf(cosines, 1)});
  RequireShape(position_ids, "position_ids", {kAny, kAny});
  CheckAttentionBias(bias, batch, heads, KnownExtentOf(query, 1), kAny);
  RequireShape(head_sink, "head_sink", {heads});
  RequireShape(query_norm, "q_norm_weight", {head_size});
  RequireShape(key_norm, "k_norm_weight", {head_size});
}

OpDef GroupQueryAttentionOp() {
  using enum DataType;
  return Def("GroupQueryAttention")
      .Ports(
          "query:T key?:T value?:T past_key?:T_CACHE past_value?:T_CACHE seqlens_k:M total_sequence_length:M "
          "cos_cache?:T sin_cache?:T position_ids?:I attention_bias?:T head_sink?:T k_scale?:T_KV_SCALE "
          "v_scale?:T_KV_SCALE q_norm_weight?:T k_norm_weight?:T query_seqlens?:M",
          "output:T present_key?:T_CACHE present_value?:T_CACHE output_qk?:T")
      .Types("T", ModelFloats())
      .Types("T_CACHE", {kFloat32, kFloat16, kBFloat16, kUint8, kInt8, kFloat8E4M3FN})
      .Types("T_KV_SCALE", {kFloat32})
      .Types("M", {kInt32})
      .Types("I", {kInt64})
      .Required("num_heads", MORTISE_ATTRIBUTE_INT)
      .Required("kv_num_heads", MORTISE_ATTRIBUTE_INT)
      .Default(IntAttr("causal", 1))
      .Default(IntAttr("local_window_size", -1))
      .Default(IntAttr("qk_output", 0))
      .Default(IntAttr("sliding_window_cache", 0))
      .Default(IntAttr("smooth_softmax", -1))
      .Default(FloatAttr("qk_norm_epsilon", 1e-6F))
      .Default(StringAttr("k_quant_type", "NONE"))
      .Default(StringAttr("v_quant_type", "NONE"))
      .Optional("do_rotary", MORTISE_ATTRIBUTE_INT)
      .Optional("rotary_interleaved", MORTISE_ATTRIBUTE_INT)
      .Optional("kv_cache_bit_width", MORTISE_ATTRIBUTE_INT)
      .Optional("k_norm_epsilon", MORTISE_ATTRIBUTE_FLOAT)
      .Optional("q_norm_epsilon", MORTISE_ATTRIBUTE_FLOAT)
      .Optional("scale", MORTISE_ATTRIBUTE_FLOAT)
      .Optional("softcap", MORTISE_ATTRIBUTE_FLOAT)
      .Infer(InferGroupQueryAttention)
      .Decompose(DecomposeGroupQueryAttention)
      .Bounds(bounds::GroupQueryAttention)
      .Work(GroupQueryWork)
      .Cases({{"num_heads=4, kv_num_heads=2, scale=0.015625 | "
               "T[1,1,64] T[1,1,32] T[1,1,32] T[1,2,5,16] T[1,2,5,16] i32{5} i32(6) | 3",
               "num_heads=4, kv_num_heads=2, scale=0.015625 | T[2,3,128] _ _ _ _ i32{2,2} i32(3) | 3",
               "num_heads=2, kv_num_heads=1, scale=0.015625, local_window_size=3, softcap=2.0 | "
               "T[1,2,32] T[1,2,16] T[1,2,16] T[1,1,4,16] T[1,1,4,16] i32{5} i32(6) | 3",
               "num_heads=2, kv_num_heads=1, scale=0.0005, do_rotary=1 | "
               "T[1,1,32] T[1,1,16] T[1,1,16] T[1,1,4,16] T[1,1,4,16] i32{4} i32(5) cT[8,8] cT[8,8] | 3"}});
}

}  // namespace mortise::host::microsoft
