// ONNX's Attention operator.
#include <cmath>

#include "attention/cache.hpp"
#include "attention/operands.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class StandardAttention final : public Operation {
 public:
  StandardAttention(Node node, const Settings& settings)
      : node_(node),
        heads_(node.IntAttr("q_num_heads", 0)),
        kv_heads_(node.IntAttr("kv_num_heads", 0)),
        attender_(OperandsOf(node), ScoringOf(node), settings),
        team_(settings.threads, OperandsOf(node).k.Count() * kElementWork) {}

  static Status Check(Node node) {
    if (node.Output(kScores)) return Refuse("qk_matmul_output is not implemented");
    const bool has_past = node.Input(kPastKey) || node.Input(kPastValue);
    const bool has_present = node.Output(kPresentKey) && node.Output(kPresentValue);
    const bool has_whole_past = node.Input(kPastKey) && node.Input(kPastValue) && !node.Input(kKeyCounts);
    if (!node.Output(kOutput) || (has_past && !(has_whole_past && has_present))) {
      return Refuse("a past is implemented only with all of past_key, past_value, Y, present_key and present_value");
    }
    constexpr auto kFloat = static_cast<int64_t>(DataType::kFloat32);
    if (const int64_t type = node.IntAttr("softmax_precision", kFloat); type != kFloat) {
      return Refuse("softmax_precision is ", static_cast<DataType>(type), "; only float32 is implemented");
    }
    if (const float scale = node.FloatAttr("scale", 1); scale < 0) {
      return Refuse("scale is ", scale, "; only 0 or more is implemented");
    }
    if (const float softcap = node.FloatAttr("softcap", 0); softcap < 0) {
      return Refuse("softcap is ", softcap, "; only 0 or more is implemented");
    }
    for (const char* name : {"left_window_size", "right_window_size"}) {
      if (node.IntAttr(name, -1) < -1) return Refuse(name, " is ", node.IntAttr(name), "; wanted -1 or more");
    }
    if (const Value mask = node.Input(kMask);
        mask && mask.type() != DataType::kBool && mask.type() != DataType::kFloat32) {
      return Refuse("attn_mask is ", mask.type(), "; only bool or float32 is implemented");
    }
    return CheckFloat32Inputs(node, {kQuery, kKey, kValue, kPastKey, kPastValue});
  }

  void Plan(const RunningParam& param) const override {
    KeepCacheFormat(node_, param, kKey);
    KeepCacheFormat(node_, param, kValue);
    if (node_.Input(kPastKey)) {
      PlanCache(node_, param, kPastKey, kPresentKey, 2);
      PlanCache(node_, param, kPastValue, kPresentValue, 2);
    }
    param.SetWorkspace(attender_.workspace_size() * sizeof(float));
    ReportEncoding(param, attender_.encoding());
  }

  void Run(const KernelContext& context) const override {
    AttentionOperands operands = OperandsOf(context);
    CheckShapes(context, operands);
    Extend(context, kPastKey, kKey, kPresentKey);
    Extend(context, kPastValue, kValue, kPresentValue);
    // The keys beyond a short mask are hidden.
    if (context.Input(kMask) && PadsMask()) {
      operands.k.extents[View::kRows] = operands.v.extents[View::kRows] = operands.mask.columns();
    }
    const auto sequences = [&context, queries = static_cast<int64_t>(operands.q.rows())](size_t row) -> Sequence {
      if (context.Input(kPastKey)) return {.first_position = context.Input(kPastKey).dim(2)};
      if (!context.Input(kKeyCounts)) return {};
      const int64_t keys = std::clamp<int64_t>(context.Input(kKeyCounts).data<int64_t>()[row], 0, kUnlimited);
      return {.keys = keys, .first_position = keys - queries};
    };
    attender_.Run(context.pool(), operands, sequences, context.workspace_data<float>());
  }

 private:
  enum Inputs : size_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };
  enum Outputs : size_t { kOutput, kPresentKey, kPresentValue, kScores };

  // Before that version, it broadcasts.
  bool PadsMask() const { return node_.version() >= 24; }

  // `Source` is a Node or a KernelContext.
  template <class Source>
  AttentionOperands OperandsOf(const Source& source) const {
    const auto cached = [&](size_t input, size_t present) {
      return source.Input(kPastKey) ? View(source.Output(present)) : ViewByHeads(source.Input(input), kv_heads_);
    };
    const AttentionOperands operands{ViewByHeads(source.Input(kQuery), heads_), cached(kKey, kPresentKey),
                                     cached(kValue, kPresentValue), ViewByHeads(source.Output(kOutput), heads_),
                                     source.Input(kMask) ? View(source.Input(kMask)) : View()};
    const size_t heads = operands.q.extents[kHeadAxis];
    const size_t kv_heads = operands.k.extents[kHeadAxis];
    if (kv_heads == 0 || heads % kv_heads != 0 || operands.v.extents[kHeadAxis] != kv_heads) {
      Fail("Q, K and V have ", heads, ", ", kv_heads, " and ", operands.v.extents[kHeadAxis],
           " heads; wanted the same for K and V, and a multiple of that for Q");
    }
    return operands;
  }

  Scoring ScoringOf(Node node) const {
    const auto reach = [&](const char* name) {
      const int64_t size = node.IntAttr(name, -1);
      return size < 0 ? kUnlimited : std::min(size, kUnlimited);
    };
    Scoring scoring{.softcap = node.FloatAttr("softcap", 0),
                    .before = reach("left_window_size"),
                    .after = node.IntAttr("is_causal", 0) != 0 ? 0 : reach("right_window_size"),
                    .undefined = Scoring::Undefined::kZeroIfAllMasked};
    scoring.SetScale(node.Attr("scale") ? node.FloatAttr("scale") : 1 / std::sqrt(OperandsOf(node).q.columns()));
    return scoring;
  }

  // The host's shape rule leaves most of this unchecked.
  void CheckShapes(const KernelContext& context, const AttentionOperands& operands) const {
    const auto expect = [&](size_t input, const View& view, const View::Axes& wanted) {
      if (view.extents == wanted) return;
      Fail("'", context.Input(input).name(), "' has shape ", context.Input(input).dims(), "; wanted a batch of ",
           wanted[kBatchAxis], " with ", wanted[kHeadAxis], " heads, ", wanted[View::kRows],
           " tokens and a head size of ", wanted[View::kColumns]);
    };
    const size_t batch = operands.y.extents[kBatchAxis];
    const size_t kv_heads = operands.k.extents[kHeadAxis];
    const View k = ViewByHeads(context.Input(kKey), kv_heads_);
    const auto cache = [&](size_t tokens, size_t size) {
      return View::Axes{1, 1, 1, 1, batch, kv_heads, tokens, size};
    };
    expect(kKey, k, cache(k.rows(), operands.q.columns()));
    expect(kValue, ViewByHeads(context.Input(kValue), kv_heads_), cache(k.rows(), operands.y.columns()));
    if (context.Input(kPastKey)) {
      const size_t past = operands.k.rows() - k.rows();
      expect(kPastKey, View(context.Input(kPastKey)), cache(past, operands.q.columns()));
      expect(kPastValue, View(context.Input(kPastValue)), cache(past, operands.y.columns()));
    }
    if (const Value counts = context.Input(kKeyCounts); counts && counts.size() != batch) {
      Fail("nonpad_kv_seqlen has ", counts.size(), " elements; wanted ", batch);
    }
    const View& mask = operands.mask;
    const size_t keys = operands.k.rows();
    bool fits = mask.columns() == keys || (PadsMask() ? mask.columns() < keys : mask.columns() == 1);
    for (size_t axis = 0; axis < View::kColumns; ++axis) {
      fits = fits && (mask.extents[axis] == 1 || mask.extents[axis] == operands.y.extents[axis]);
    }
    if (context.Input(kMask) && !fits) {
      Fail("attn_mask has shape ", context.Input(kMask).dims(), ", which does not broadcast to [", batch, ",",
           operands.y.extents[kHeadAxis], ",", operands.y.rows(), ",", keys, "]");
    }
  }

  void Extend(const KernelContext& context, size_t past, size_t input, size_t output) const {
    if (!context.HasOutput(output)) return;
    const View present(context.Output(output));
    const View added = ViewByHeads(context.Input(input), kv_heads_);
    const size_t kept = present.rows() - added.rows();
    if (context.Input(past)) CopyPast(team_, context.pool(), View(context.Input(past)), present, View::kRows, kept);
    CopyView(team_, context.pool(), added, present.Sliced(View::kRows, kept, added.rows()));
  }

  Node node_;
  // For operands with three axes.
  int64_t heads_;
  int64_t kv_heads_;
  Attender attender_;
  Team team_;
};

const Registration kStandardAttentionRows([](Table& table) {
  table.Add({.type = "Attention",
             .since = 23,
             .make = Make<StandardAttention>,
             .attributes = {"is_causal", "kv_num_heads", "left_window_size", "q_num_heads", "qk_matmul_output_mode",
                            "right_window_size", "scale", "softcap", "softmax_precision"},
             .check = StandardAttention::Check,
             .checks_types = true,
             .make_for_lengths = Make<StandardAttention>,
             .reads_caches = true});
});

}  // namespace
}  // namespace mortise::aicore
