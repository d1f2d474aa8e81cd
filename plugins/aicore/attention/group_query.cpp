// com.microsoft's GroupQueryAttention. The new keys and values go into the cache, and the queries then attend to that.
#include <cmath>

#include "attention/cache.hpp"
#include "attention/operands.hpp"
#include "simd/attention.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class GroupQueryAttention final : public Operation {
 public:
  GroupQueryAttention(Node node, const Settings& settings)
      : node_(node),
        heads_(node.IntAttr("num_heads")),
        kv_heads_(node.IntAttr("kv_num_heads")),
        rotates_(node.IntAttr("do_rotary", 0) == 1),
        is_interleaved_(node.IntAttr("rotary_interleaved", 0) == 1),
        attender_(OperandsOf(node), ScoringOf(node), settings),
        team_(settings.threads, (node.Input(kQuery).size() + node.Output(kPresentKey).size()) * kElementWork) {
    const NewTokens tokens = NewTokensOf(node);
    if (tokens.k.rows() > tokens.q.rows()) ThrowIfFailed(Refuse("it has more new keys than queries"));
    if (rotates_ && std::cmp_greater(2 * node.Input(kCosines).dim(1), tokens.q.columns())) {
      Fail("cos_cache has shape ", node.Input(kCosines).dims(), "; wanted at most half the head size of ",
           tokens.q.columns(), " as its columns");
    }
  }

  static Status Check(Node node) {
    constexpr const char* kRareInputs[] = {"attention_bias", "head_sink",     "k_scale",      "v_scale",
                                           "q_norm_weight",  "k_norm_weight", "query_seqlens"};
    for (size_t i = kFirstRareInput; i < node.input_count(); ++i) {
      const size_t rare = i - kFirstRareInput;
      if (node.Input(i))
        return Refuse(rare < std::size(kRareInputs) ? kRareInputs[rare] : "an input", " is not implemented");
    }
    for (const char* name : {"kv_cache_bit_width", "sliding_window_cache"}) {
      if (node.IntAttr(name, 0) != 0) return Refuse(name, " is ", node.IntAttr(name), "; only 0 is implemented");
    }
    for (const char* name : {"k_quant_type", "v_quant_type"}) {
      if (node.StringAttr(name) != "NONE")
        return Refuse(name, " is ", node.StringAttr(name), "; only NONE is implemented");
    }
    if (node.IntAttr("smooth_softmax") == 1) return Refuse("smooth_softmax is not implemented");
    if (node.IntAttr("causal") != 1 && node.IntAttr("local_window_size") != -1) {
      return Refuse("a local window is implemented only where causal is 1");
    }
    if (node.Output(kScores)) return Refuse("output_qk is not implemented");
    if (!node.Output(kOutput) || !node.Output(kPresentKey) || !node.Output(kPresentValue)) {
      return Refuse("an output is left out; only a node with output, present_key and present_value is implemented");
    }
    return CheckFloat32Inputs(node, {kQuery, kKey, kValue, kPastKey, kPastValue, kCosines, kSines});
  }

  void Plan(const RunningParam& param) const override {
    if (node_.Input(kPastKey)) {
      PlanCache(node_, param, kPastKey, kPresentKey, 2);
      PlanCache(node_, param, kPastValue, kPresentValue, 2);
    }
    // The rotated queries follow the attender's memory.
    param.SetWorkspace((attender_.workspace_size() + (rotates_ ? node_.Output(kOutput).size() : 0)) * sizeof(float));
    ReportEncoding(param, attender_.encoding());
  }

  void Run(const KernelContext& context) const override {
    const NewTokens tokens = NewTokensOf(context);
    AttentionOperands operands = OperandsOf(context);
    // Before anything is written, so that a bad step leaves the cache as it was.
    const size_t longest = CheckLengths(context, tokens, operands.k.rows());
    if (rotates_) CheckPositions(context, tokens);

    KeepPast(context, tokens, kPastKey, operands.k);
    KeepPast(context, tokens, kPastValue, operands.v);
    if (rotates_) {
      operands.q = operands.y;
      operands.q.data = context.workspace_data<float>() + attender_.workspace_size();
    }
    WriteTokens(context, tokens, operands);

    operands.k.extents[View::kRows] = operands.v.extents[View::kRows] = longest;
    const auto sequences = [&context, &tokens](size_t row) {
      const int64_t length = LengthOf(context, row);
      return Sequence{length, FirstPositionOf(context, row, tokens.q), length - 1};
    };
    attender_.Run(context.pool(), operands, sequences, context.workspace_data<float>());
  }

 private:
  enum Inputs : size_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPositions,
    kTotalLength,
    kCosines,
    kSines,
    kPositionIds,
    kFirstRareInput
  };
  enum Outputs : size_t { kOutput, kPresentKey, kPresentValue, kScores };

  // A layer that shares another's cache brings queries but no keys.
  struct NewTokens {
    View q;
    View k;
    View v;
  };

  // `Source` is a Node or a KernelContext.
  template <class Source>
  NewTokens NewTokensOf(const Source& source) const {
    if (source.Input(kKey)) {
      return {ViewByHeads(source.Input(kQuery), heads_), ViewByHeads(source.Input(kKey), kv_heads_),
              ViewByHeads(source.Input(kValue), kv_heads_)};
    }
    const View packed = ViewByHeads(source.Input(kQuery), heads_ + 2 * kv_heads_);
    return {packed.Sliced(kHeadAxis, 0, heads_), packed.Sliced(kHeadAxis, heads_, kv_heads_),
            packed.Sliced(kHeadAxis, heads_ + kv_heads_, kv_heads_)};
  }

  template <class Source>
  AttentionOperands OperandsOf(const Source& source) const {
    return {NewTokensOf(source).q, View(source.Output(kPresentKey)), View(source.Output(kPresentValue)),
            ViewByHeads(source.Output(kOutput), heads_)};
  }

  static Scoring ScoringOf(Node node) {
    const int64_t window = node.IntAttr("local_window_size");
    Scoring scoring{.softcap = node.FloatAttr("softcap", 0),
                    .before = window == -1 ? kUnlimited : std::min(window - 1, kUnlimited),
                    .after = node.IntAttr("causal") == 1 ? 0 : kUnlimited};
    const float scale = node.FloatAttr("scale", 0);
    scoring.SetScale(scale != 0 ? scale : 1 / std::sqrt(node.Output(kPresentKey).dim(3)));
    return scoring;
  }

  // Of a row of the batch, with its new tokens.
  static int64_t LengthOf(const KernelContext& context, size_t row) {
    return int64_t{context.Input(kLastPositions).data<int32_t>()[row]} + 1;
  }
  // In a batch of prompts, a short row is padded on the right, and starts at 0 like the others.
  static int64_t FirstPositionOf(const KernelContext& context, size_t row, const View& tokens) {
    return std::max<int64_t>(LengthOf(context, row) - static_cast<int64_t>(tokens.rows()), 0);
  }
  static int64_t TotalLength(const KernelContext& context) { return *context.Input(kTotalLength).data<int32_t>(); }

  // Returns the longest.
  static size_t CheckLengths(const KernelContext& context, const NewTokens& tokens, size_t room) {
    const int64_t total = TotalLength(context);
    if (std::cmp_greater(total, room)) Fail("total_sequence_length is ", total, "; the cache has room for ", room);
    const int64_t past = context.Input(kPastKey) ? context.Input(kPastKey).dim(2) : 0;
    int64_t longest = 0;
    for (size_t row = 0; row < tokens.q.extents[kBatchAxis]; ++row) {
      const int64_t length = LengthOf(context, row);
      if (length < 1 || length > total) {
        Fail("seqlens_k holds ", length - 1, "; wanted seqlens_k from 0 to total_sequence_length - 1, which is ",
             total - 1);
      }
      if (const int64_t kept = FirstPositionOf(context, row, tokens.k); kept > past) {
        Fail("past_key has ", past, " tokens; wanted a past_key as long as seqlens_k implies, which is ", kept);
      }
      longest = std::max(longest, length);
    }
    return longest;
  }

  // The token's row in the rotary tables. A first prompt reads only the first id, and counts on from it.
  static int64_t AngleOf(const KernelContext& context, const NewTokens& tokens, size_t row, size_t token) {
    const int64_t position = FirstPositionOf(context, row, tokens.q) + static_cast<int64_t>(token);
    if (!context.Input(kPositionIds)) return position;
    const View ids(context.Input(kPositionIds));
    if (std::cmp_equal(TotalLength(context), tokens.q.rows()))
      return std::min(*ids.As<int64_t>(), kUnlimited) + position;
    return *ids.Sliced(View::kRows, row, 1).Sliced(View::kColumns, token, 1).As<int64_t>();
  }

  static void CheckPositions(const KernelContext& context, const NewTokens& tokens) {
    const size_t batch = tokens.q.extents[kBatchAxis];
    const auto count = static_cast<int64_t>(tokens.q.rows());
    const Value ids = context.Input(kPositionIds);
    if (ids &&
        ((ids.dim(0) != 1 && std::cmp_not_equal(ids.dim(0), batch)) || (ids.dim(1) != 1 && ids.dim(1) < count))) {
      Fail("position_ids has shape ", ids.dims(), "; wanted [", batch, ",", count, "]");
    }
    const int64_t angles = context.Input(kCosines).dim(0);
    if (context.Input(kSines).dim(0) != angles) {
      Fail("sin_cache has shape ", context.Input(kSines).dims(), "; wanted ", context.Input(kCosines).dims());
    }
    for (size_t row = 0; row < batch; ++row) {
      for (size_t token = 0; token < tokens.q.rows(); ++token) {
        const int64_t angle = AngleOf(context, tokens, row, token);
        if (angle < 0) Fail("a position is ", angle, "; wanted no negative position_ids");
        if (angle >= angles) Fail("position ", angle, " is out of range for a cos_cache of ", angles, " rows");
      }
    }
  }

  // The end of a row's new keys in the cache. Its padding is cached too, as far as total_sequence_length.
  static size_t EndOfNewKeys(const KernelContext& context, const NewTokens& tokens, size_t row) {
    return std::min<size_t>(FirstPositionOf(context, row, tokens.k) + tokens.k.rows(), TotalLength(context));
  }

  // The unused part of the present is zeros. Where it already was the past, it is left alone, so that a step in a large
  // buffer costs no more than in a small one.
  void KeepPast(const KernelContext& context, const NewTokens& tokens, size_t input, const View& present) const {
    const View past = context.Input(input) ? View(context.Input(input)) : View();
    for (size_t row = 0; row < present.extents[kBatchAxis]; ++row) {
      const View cache = present.Sliced(kBatchAxis, row, 1);
      CopyPast(team_, context.pool(), past.Sliced(kBatchAxis, row, 1), cache, View::kRows,
               FirstPositionOf(context, row, tokens.k));
      const size_t unused = std::max(EndOfNewKeys(context, tokens, row), past.data == present.data ? past.rows() : 0);
      if (unused < cache.rows())
        CopyZeros(team_, context.pool(), cache.Sliced(View::kRows, unused, cache.rows() - unused));
    }
  }

  // Keys and values go to the cache, and rotated queries to where `to` has them.
  void WriteTokens(const KernelContext& context, const NewTokens& tokens, const AttentionOperands& to) const {
    const size_t count = tokens.q.rows();
    const auto write = [&](size_t row, size_t token) {
      Rotation rotation{nullptr, nullptr, 0, is_interleaved_};
      if (rotates_) {
        rotation.pairs = context.Input(kCosines).dim(1);
        const size_t offset = AngleOf(context, tokens, row, token) * rotation.pairs;
        rotation.cosines = InputData(context, kCosines) + offset;
        rotation.sines = InputData(context, kSines) + offset;
      }
      const auto turn = [&](const Rotation& by, const View& from, const View& into, size_t position) {
        RotateHeads(by, TokenHeads(from, row, token).matrix, TokenHeads(into, row, position).data,
                    into.strides[kHeadAxis]);
      };
      if (rotates_) turn(rotation, tokens.q, to.q, token);
      const size_t position = FirstPositionOf(context, row, tokens.k) + token;
      if (position >= EndOfNewKeys(context, tokens, row)) return;
      turn(rotation, tokens.k, to.k, position);
      turn({}, tokens.v, to.v, position);
    };
    team_.For(tokens.q.Count() * kElementWork)
        .ForRanges(context.pool(), tokens.q.extents[kBatchAxis] * count,
                   [&](size_t begin, size_t end, size_t /*member*/) {
                     for (size_t index = begin; index < end; ++index) write(index / count, index % count);
                   });
  }

  Node node_;
  int64_t heads_;
  int64_t kv_heads_;
  bool rotates_;
  bool is_interleaved_;
  Attender attender_;
  Team team_;
};

const Registration kGroupQueryRows([](Table& table) {
  table.Add({.type = "GroupQueryAttention",
             .since = 1,
             .make = Make<GroupQueryAttention>,
             .attributes = {"causal", "do_rotary", "k_quant_type", "kv_cache_bit_width", "kv_num_heads",
                            "local_window_size", "num_heads", "qk_norm_epsilon", "qk_output", "rotary_interleaved",
                            "scale", "sliding_window_cache", "smooth_softmax", "softcap", "v_quant_type"},
             .check = GroupQueryAttention::Check,
             .checks_types = true,
             .domain = "com.microsoft",
             .make_for_lengths = Make<GroupQueryAttention>,
             .reads_caches = true});
});

}  // namespace
}  // namespace mortise::aicore
