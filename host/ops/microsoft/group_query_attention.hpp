// GroupQueryAttention's operands, by name.
#pragma once

#include "ops/microsoft/attention.hpp"

namespace mortise::host::microsoft {

struct GroupQueryOperands {
  static constexpr size_t kCount = 17;
  static constexpr size_t kTotalLength = 6;

  // Throws unless they suit each other, as far as their shapes are known. It adds no node.
  GroupQueryOperands(const Operator& op, const Wires& inputs);

  Wire query, key, value, past_key, past_value, seqlens_k, total_length, cosines, sines, position_ids, bias, head_sink,
      key_scale, value_scale, query_norm, key_norm, query_lengths;
  int64_t heads;
  int64_t kv_heads;
  int64_t head_size;  // Or MORTISE_UNKNOWN.
};

Decomposer DecomposeGroupQueryAttention;

}  // namespace mortise::host::microsoft
