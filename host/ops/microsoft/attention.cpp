// Scaled dot-product attention, which is the core of every attention operator.
#include "ops/microsoft/attention.hpp"

#include <cmath>

#include "ops/domains.hpp"

namespace mortise::host::microsoft {
namespace {

Wire ScoreScale(const Operator& op, const Wire& queries, const Extent& head_size) {
  if (const float scale = op.Float("scale", 0); scale != 0) return ScalarLike(queries, scale);
  if (const std::optional<int64_t> size = head_size.known()) return ScalarLike(queries, 1 / std::sqrt(*size));
  return CastTo(Op("Reciprocal", {Op("Sqrt", {CastTo(head_size.wire(), DataType::kFloat32)})}), queries.data_type());
}

Wire SoftmaxWithSink(const Wire& scores, const Wire& sink) {
  const Wire rows = Op("Shape", {scores}, {IntAttr("end", -1)});
  const Wire column = Op("Expand", {sink, ConcatAlong(0, {rows, Extent(1).wire()})});
  return SliceAlong(Op("Softmax", {ConcatAlong(-1, {column, scores})}), -1, 1, INT64_MAX);
}

}  // namespace

Wire SplitHeads(const Wire& x, int64_t heads) { return ReshapeAfter(x, 2, {heads, ExtentOf(x, 2) / heads}); }

Wire SwapHeadsAndTokens(const Wire& x) { return PermuteAxes(x, {0, 2, 1, 3}); }

Attended Attend(const Operator& op, const AttentionOperands& operands) {
  // The queries are scaled, and not the scores, since a product in float16 could overflow first.
  const Wire queries = Op("Mul", {operands.queries, ScoreScale(op, operands.queries, operands.head_size)});
  Wire scores = Op("MatMul", {queries, operands.transposed_keys});
  if (const float softcap = op.Float("softcap", 0); softcap > 0) {
    const Wire cap = ScalarLike(scores, softcap);
    scores = Op("Mul", {Op("Tanh", {Op("Div", {scores, cap})}), cap});
  }
  scores = SumOfPresent(scores, operands.mask);
  const Wire weights = operands.sink ? SoftmaxWithSink(scores, operands.sink) : Op("Softmax", {scores});
  return {scores, weights, Op("MatMul", {weights, operands.values})};
}

}  // namespace mortise::host::microsoft

namespace mortise::host {

OpDefs MicrosoftAttentionOps() {
  OpDefs ops = microsoft::MultiHeadAttentionOps();
  ops.push_back(microsoft::GroupQueryAttentionOp());
  ops.push_back(microsoft::RotaryEmbeddingOp());
  return ops;
}

}  // namespace mortise::host
