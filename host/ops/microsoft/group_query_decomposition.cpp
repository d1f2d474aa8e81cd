// GroupQueryAttention in standard operators. Every shape follows from those of the operands and from the value of
// total_sequence_length. Each row's own length is data, so it decides only indices and the mask.
#include <limits>

#include "ops/microsoft/group_query_attention.hpp"

namespace mortise::host::microsoft {
namespace {

class GroupQueryDecomposition {
 public:
  GroupQueryDecomposition(const Operator& op, const Wires& inputs) : op_(op), in_(op, inputs) {}

  Wires Write() {
    RefuseWhatIsNotImplemented();
    UnpackHeads();
    LocateTokens();
    if (in_.query_norm) {
      queries_ = NormalizeHeads(queries_, in_.heads, in_.query_norm, "q_norm_epsilon");
      keys_ = NormalizeHeads(keys_, in_.kv_heads, in_.key_norm, "k_norm_epsilon");
    }
    if (IsSet(op_, "do_rotary")) Rotate();
    const Wire rows = SourceRows();
    const Wire keys = Append(in_.past_key, keys_, rows);
    const Wire values = Append(in_.past_value, values_, rows);

    // The axes are [batch, kv head, head of its group, token, feature], so a group shares its keys by broadcasting.
    const Wire visible = VisibleKeys();
    const Wire hidden = ScalarLike(keys, -std::numeric_limits<double>::infinity());
    const Wire grouped = ReshapeAfter(queries_, 2, {in_.kv_heads, in_.heads / in_.kv_heads, head_size_});
    const Attended attended = Attend(op_, {.queries = PermuteAxes(grouped, {0, 2, 3, 1, 4}),
                                           .transposed_keys = PermuteAxes(InsertAxes(keys, {2}), {0, 1, 2, 4, 3}),
                                           .values = InsertAxes(values, {2}),
                                           .head_size = head_size_,
                                           .mask = Op("Where", {visible, GroupedBias(), hidden}),
                                           .sink = Sink()});
    return {ReshapeAfter(PermuteAxes(attended.output, {0, 3, 1, 2, 4}), 2, {head_size_ * in_.heads}), Present(keys),
            Present(values), WantsOutput(op_, 3) ? ShownScores(attended, visible) : Wire()};
  }

 private:
  void RefuseWhatIsNotImplemented() const {
    RefuseOperand(in_.key_scale, "k_scale");
    RefuseOperand(in_.value_scale, "v_scale");
    RefuseUnlessZero(op_, "kv_cache_bit_width");
    RefuseUnlessZero(op_, "sliding_window_cache");
    for (const char* name : {"k_quant_type", "v_quant_type"}) {
      if (op_.String(name) != "NONE")
        Throw(Code::kUnsupported, name, " is ", op_.String(name), "; only NONE is implemented");
    }
    if (in_.past_key && in_.past_key.data_type() != in_.query.data_type())
      Throw(Code::kUnsupported, "the cache is ", in_.past_key.data_type(), "; only the query's type is implemented");
    if (!IsSet(op_, "causal") && op_.Int("local_window_size", -1) != -1)
      Throw(Code::kUnsupported, "a local window is implemented only where causal is 1");
  }

  void UnpackHeads() {
    const Wire query = AssumeRank(in_.query, 3);
    const Extent hidden = ExtentOf(query, 2);
    batch_ = ExtentOf(query, 0);
    tokens_ = ExtentOf(query, 1);
    head_size_ = hidden / (in_.key ? in_.heads : in_.heads + 2 * in_.kv_heads);
    const auto packed = [&](int64_t first_head, const Extent& end) {
      return SliceAlong(query, 2, head_size_ * first_head, end);
    };
    queries_ = in_.key ? query : packed(0, head_size_ * in_.heads);
    keys_ = in_.key ? AssumeRank(in_.key, 3) : packed(in_.heads, head_size_ * (in_.heads + in_.kv_heads));
    values_ = in_.key ? AssumeRank(in_.value, 3) : packed(in_.heads + in_.kv_heads, hidden);
    // A layer that shares another's cache brings no keys of its own.
    new_keys_ = ExtentOf(keys_, 1);
    capacity_ = in_.past_key ? ExtentOf(in_.past_key, 2) : 0;
  }

  // In a batch of prompts, a short row is padded on the right, and starts at 0 like the others.
  void LocateTokens() {
    const auto column = [&](const Wire& x) { return ReshapeTo(CastTo(x, DataType::kInt64), {batch_, 1}); };
    const Wire zero = Extent(0).wire();
    key_positions_ = CountUpBeside(queries_, Extent(ReshapeTo(CastTo(in_.total_length, DataType::kInt64), {1})));
    total_ = ExtentOf(key_positions_, 0);
    const Wire given = column(in_.seqlens_k);
    last_ = FailWhere(IsOutside(given, total_ - 1), "wanted seqlens_k from 0 to total_sequence_length - 1", given);
    const Wire length = Op("Add", {last_, Extent(1).wire()});
    const auto before = [&](const Wire& count) { return Op("Max", {Op("Sub", {length, count}), zero}); };
    added_ = new_keys_.wire();
    if (in_.query_lengths) {
      const Wire counts = column(in_.query_lengths);
      added_ = FailWhere(IsOutside(counts, new_keys_), "wanted query_seqlens from 0 to the count of tokens", counts);
    }
    const Wire kept = before(added_);
    kept_ = FailWhere(Op("Greater", {kept, capacity_.wire()}), "wanted a past_key as long as seqlens_k implies", kept);
    positions_ = Op("Add", {in_.query_lengths ? kept_ : before(tokens_.wire()), CountUpBeside(queries_, tokens_)});
  }

  static Wire IsOutside(const Wire& x, const Extent& most) {
    return Op("Or", {Op("Less", {x, Extent(0).wire()}), Op("Greater", {x, most.wire()})});
  }

  Wire NormalizeHeads(const Wire& x, int64_t heads, const Wire& weight, const char* epsilon) const {
    const Wire normalized =
        RmsNormalize(SplitHeads(x, heads), weight, op_.Float(epsilon, op_.Float("qk_norm_epsilon", 0)));
    return ReshapeAfter(normalized, 2, {head_size_ * heads});
  }

  void Rotate() {
    // The padding of a chunk may lie past the end of the tables.
    Wire positions = in_.query_lengths ? Op("Min", {positions_, last_}) : positions_;
    if (in_.position_ids)
      positions = FailIfNegative(in_.query_lengths ? in_.position_ids : GivenPositions(), "position_ids");
    const bool is_interleaved = IsSet(op_, "rotary_interleaved");
    queries_ = RotateHeads(queries_, in_.heads, in_.cosines, in_.sines, positions, is_interleaved);
    keys_ = RotateHeads(keys_, in_.kv_heads, in_.cosines, in_.sines, SliceAlong(positions, 1, 0, new_keys_),
                        is_interleaved);
  }

  // A first prompt reads only the first id, and counts on from it.
  Wire GivenPositions() const {
    const Wire ids = SliceAlong(AssumeRank(in_.position_ids, 2), 1, 0, tokens_);
    const Wire counted = Op("Add", {positions_, SliceAlong(ReshapeTo(ids, {-1}), 0, 0, 1)});
    return Op("Where", {Op("Equal", {total_.wire(), tokens_.wire()}), counted, ids});
  }

  // For each position, its row among the past, the new tokens and one row of zeros. The unused part of the past is thus
  // never read. A mask would not be enough to hide it, since a weight of zero times NaN is NaN.
  Wire SourceRows() const {
    const Wire new_row = Op("Sub", {key_positions_, kept_});
    const Wire or_zeros = Op("Where", {Op("Less", {new_row, added_}), new_row, new_keys_.wire()});
    const Wire rows =
        Op("Where", {Op("Less", {key_positions_, kept_}), key_positions_, Op("Add", {or_zeros, capacity_.wire()})});
    return ExpandTo(InsertAxes(rows, {1, 3}), {1, in_.kv_heads, 1, 1});
  }

  Wire ZeroRows(const Extent& count) const {
    return ExpandTo(ScalarLike(queries_, 0), {batch_, in_.kv_heads, count, head_size_});
  }

  // The cache up to total_sequence_length.
  Wire Append(const Wire& past, const Wire& tokens, const Wire& rows) const {
    const Wire source =
        ConcatAlong(2, {AssumeRank(past, 4), SwapHeadsAndTokens(SplitHeads(tokens, in_.kv_heads)), ZeroRows(1)});
    return Op("GatherND", {source, rows}, {IntAttr("batch_dims", 2)});
  }

  // A full-size buffer keeps its length.
  Wire Present(const Wire& used) const {
    return in_.past_key ? ConcatAlong(2, {used, ZeroRows(MaxExtent(capacity_ - total_, 0))}) : used;
  }

  Wire VisibleKeys() const {
    const Wire newest = InsertAxes(IsSet(op_, "causal") ? Op("Min", {positions_, last_}) : last_, {1, 2, 4});
    Wire is_earlier = Op("LessOrEqual", {key_positions_, newest});
    const int64_t window = op_.Int("local_window_size", -1);
    if (window == -1) return is_earlier;
    return Op("And", {is_earlier, Op("Greater", {key_positions_, Op("Sub", {newest, Extent(window).wire()})})});
  }

  Wire GroupedBias() const {
    if (!in_.bias) return ScalarLike(queries_, 0);
    const Wire bias = WithoutMinusInfinity(SliceAlong(AssumeRank(in_.bias, 4), 3, 0, total_));
    const Extent heads = ExtentOf(in_.bias, 1);
    const Extent groups = MinExtent(heads, in_.kv_heads);
    return ReshapeTo(bias, {ExtentOf(in_.bias, 0), groups, heads / groups, tokens_, total_});
  }

  Wire Sink() const {
    if (in_.head_sink) return ReshapeTo(in_.head_sink, {in_.kv_heads, in_.heads / in_.kv_heads, 1, 1});
    return IsSet(op_, "smooth_softmax") ? ScalarLike(queries_, 0) : Wire();
  }

  Wire ShownScores(const Attended& attended, const Wire& visible) const {
    const int64_t stage = op_.Int("qk_output", 0);
    if (stage != 1 && stage != 2) Reject("output_qk is wanted, and qk_output is ", stage, "; wanted 1 or 2");
    const Wire shown = stage == 2 ? attended.weights : Op("Where", {visible, attended.scores, ScalarLike(queries_, 0)});
    return ReshapeTo(shown, {batch_, in_.heads, tokens_, total_});
  }

  const Operator& op_;
  const GroupQueryOperands in_;
  Wire queries_, keys_, values_;  // Of the new tokens: [batch, tokens, heads * head size].
  Extent batch_ = 0, tokens_ = 0, new_keys_ = 0, head_size_ = 0;
  Extent capacity_ = 0;  // The length of the past, used or not.
  Extent total_ = 0;
  Wire key_positions_;  // [total]
  Wire positions_;      // Of the queries: [batch, tokens].
  // For each row of the batch: its last position, and how many keys it takes from the past and from the new tokens.
  Wire last_, kept_, added_;
};

}  // namespace

Wires DecomposeGroupQueryAttention(const Operator& op, const Wires& inputs) {
  return GroupQueryDecomposition(op, inputs).Write();
}

}  // namespace mortise::host::microsoft
