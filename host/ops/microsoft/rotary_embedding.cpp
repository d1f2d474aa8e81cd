// Rotary position embedding, as the standard's operator of the same name.
#include "ops/microsoft/attention.hpp"

namespace mortise::host::microsoft {
namespace {

// With 0 for `turned`, all features are.
Wire StandardRotary(const Wires& operands, int64_t heads, int64_t turned, bool is_interleaved) {
  operands[0].body->RequireOpset(kLanguageModelOpset);
  Attributes attributes{IntAttr("interleaved", is_interleaved ? 1 : 0), IntAttr("rotary_embedding_dim", turned)};
  if (heads > 0) attributes.push_back(IntAttr("num_heads", heads));
  return Op("RotaryEmbedding", operands, attributes);
}

// A single id is the position of each row's first token.
Wire RotaryPositions(const Wire& ids, const Extent& batch, const Extent& tokens) {
  if (ids.has_rank(2)) {
    RequireShape(ids, "position_ids", {batch.known().value_or(kAny), tokens.known().value_or(kAny)});
    return ids;
  }
  RequireElementCount(ids, "position_ids that are not a matrix", 1);
  const Extent step = 1 - OneIfEqual(RankExtentOf(ids), 2);
  const Wire given = ids.type.shape ? ReshapeTo(ids, {1}) : ids;
  const Wire offsets = Op("Mul", {CountUpBeside(ids, tokens), step.wire()});
  return AssumeRank(ExpandTo(Op("Add", {given, offsets}), {batch, tokens}), 2);
}

Wires RotaryEmbedding(const Operator& op, const Wires& inputs) {
  RefuseUnlessZero(op, "is_packed_batching");
  if (const float scale = op.Float("scale", 1); scale != 1)
    Throw(Code::kUnsupported, "scale is ", scale, "; only 1 is implemented");
  const Wire& x = inputs[0];
  const Wire& cosines = inputs[2];
  const Wire& sines = inputs[3];
  const int64_t turned = op.Int("rotary_embedding_dim", 0) != 0 ? RequireCount(op, "rotary_embedding_dim") : 0;
  int64_t heads = turned != 0 || op.Int("num_heads", 0) != 0 ? RequireCount(op, "num_heads") : 0;
  if (!x.has_rank(4)) RequireShape(x, "input", {kAny, kAny, kAny});
  RequireShape(cosines, "cos_cache", {kAny, turned != 0 ? turned / 2 : kAny});
  const int64_t pairs = KnownExtentOf(cosines, 1);
  RequireShape(sines, "sin_cache", {KnownExtentOf(cosines, 0), pairs});
  if (heads == 0 && x.has_rank(3) && pairs > 0)
    heads = RequireMultiple(KnownExtentOf(x, 2), "the hidden size", 2 * pairs);

  const Extent batch = ExtentOf(x, 0);
  const Extent tokens = ExtentOf(x, -2);
  const Wire positions = FailIfNegative(RotaryPositions(inputs[1], batch, tokens), "position_ids");
  const bool is_interleaved = IsSet(op, "interleaved");
  if (x.has_rank(4)) return {StandardRotary({x, cosines, sines, positions}, 0, turned, is_interleaved)};
  if (x.has_rank(3) && heads > 0)
    return {StandardRotary({x, cosines, sines, positions}, heads, turned, is_interleaved)};

  // The count of heads, or their place, is not known yet. So each is taken as a token of its own.
  const Extent before_tokens = 1 + (RankExtentOf(x) - 3) * (ExtentOf(x, 1) - 1);
  const Extent size = heads > 0 ? before_tokens * ExtentOf(x, -1) / heads : 2 * ExtentOf(cosines, 1);
  const Extent after_tokens = ExtentOf(x, -1) / size;
  const Extent count = before_tokens * tokens * after_tokens;
  const Wire repeated = ExpandTo(InsertAxes(positions, {1, 3}), {batch, before_tokens, tokens, after_tokens});
  const Wires operands{ReshapeTo(x, {batch, 1, count, size}), cosines, sines, ReshapeTo(repeated, {batch, count})};
  const Wire rotated = StandardRotary(operands, 0, turned, is_interleaved);
  return {Op("Reshape", {rotated, Op("Shape", {x})}, {IntAttr("allowzero", 1)})};
}

}  // namespace

Wire RotateHeads(const Wire& x, int64_t heads, const Wire& cosines, const Wire& sines, const Wire& positions,
                 bool is_interleaved) {
  const Extent turned = 2 * ExtentOf(cosines, 1);
  if (const std::optional<int64_t> known = turned.known())
    return StandardRotary({x, cosines, sines, positions}, heads, *known, is_interleaved);
  // An attribute cannot be open, so the features that turn are cut out.
  const Wire split = SwapHeadsAndTokens(SplitHeads(x, heads));
  const Wire rotated =
      StandardRotary({SliceAlong(split, 3, 0, turned), cosines, sines, positions}, 0, 0, is_interleaved);
  const Wire joined = ConcatAlong(3, {rotated, SliceAlong(split, 3, turned, INT64_MAX)});
  return ReshapeAfter(SwapHeadsAndTokens(joined), 2, {ExtentOf(x, 2)});
}

OpDef RotaryEmbeddingOp() {
  return Def("RotaryEmbedding")
      .Ports("input:T position_ids:M cos_cache:T sin_cache:T", "output:T")
      .Types("T", ModelFloats())
      .Types("M", {DataType::kInt64})
      .Optional("interleaved", MORTISE_ATTRIBUTE_INT)
      .Optional("is_packed_batching", MORTISE_ATTRIBUTE_INT)
      .Optional("num_heads", MORTISE_ATTRIBUTE_INT)
      .Optional("rotary_embedding_dim", MORTISE_ATTRIBUTE_INT)
      .Optional("scale", MORTISE_ATTRIBUTE_FLOAT)
      .Decompose(RotaryEmbedding)
      .Cases({{"| T[2,3,16] i64[2,3]<9 cT[9,4] cT[9,4]", "interleaved=1 | T[2,2,3,8] i64[1]<5 cT[9,4] cT[9,4]",
               "num_heads=2, rotary_embedding_dim=4 | T[2,3,16] i64[2,3]<9 cT[9,2] cT[9,2]"}});
}

}  // namespace mortise::host::microsoft
