// The steps that the attention operators share.
#pragma once

#include "ops/microsoft/common.hpp"

namespace mortise::host::microsoft {

// From [batch, tokens, heads * size] to [batch, tokens, heads, size].
Wire SplitHeads(const Wire& x, int64_t heads);
// From [batch, tokens, heads, size] to [batch, heads, tokens, size], or back.
Wire SwapHeadsAndTokens(const Wire& x);

// The last two axes of each operand are a matrix. Those before them are the batch and its heads, and broadcast.
struct AttentionOperands {
  Wire queries;
  Wire transposed_keys;
  Wire values;
  Extent head_size;
  Wire mask;  // Added to the scores. Optional.
  Wire sink;  // A further score in each row, whose weight goes to no value. Optional.
};

struct Attended {
  Wire scores;
  Wire weights;
  Wire output;
};

// Reads the attributes `scale` and `softcap`. It writes the nodes that exporters write, which stores know to fuse.
Attended Attend(const Operator& op, const AttentionOperands& operands);

// What to add to the scores, in the type of `like`, for a mask_index or key_padding_mask in any of its forms and for
// the attribute `unidirectional`. It broadcasts to [batch, heads, queries, keys], and is absent if nothing is hidden.
struct ScoreExtents {
  Extent batch;
  Extent queries;
  Extent keys;
  Extent past_keys;
};
Wire PaddingAndCausalMask(const Operator& op, const Wire& padding, const ScoreExtents& extents, const Wire& like);
// A bias may hide every key from a padding token by minus infinity. Its softmax would be NaN, which the next layer
// would spread to the real tokens. This makes the bias finite.
Wire WithoutMinusInfinity(const Wire& bias);
void CheckAttentionBias(const Wire& bias, int64_t batch, int64_t heads, int64_t queries, int64_t keys);

// Turns as many features of each head of x, which is [batch, tokens, heads * size], as the tables have angles for.
Wire RotateHeads(const Wire& x, int64_t heads, const Wire& cosines, const Wire& sines, const Wire& positions,
                 bool is_interleaved);

}  // namespace mortise::host::microsoft
