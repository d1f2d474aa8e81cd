// The group `Attention`: what matcher.hpp finds, as one task.
#include <cmath>

#include "attention/attender.hpp"
#include "attention/cache.hpp"
#include "attention/matcher.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class FusedAttention final : public Operation {
 public:
  FusedAttention(Node group, const Settings& settings) : FusedAttention(group, ReadAttention(group), settings) {}

  void Plan(const RunningParam& param) const override {
    for (size_t input = 0; input < group_.input_count(); ++input) {
      if (input == q_.position || input == mask_) continue;
      if (input == k_.position || input == v_.position) {
        KeepCacheFormat(group_, param, input);
      } else {
        param.input(input).unread = 1;  // A factor or a shape.
      }
    }
    param.SetWorkspace(attender_.workspace_size() * sizeof(float));
    ReportEncoding(param, attender_.encoding());
  }

  void Run(const KernelContext& context) const override {
    const auto whole = [](size_t /*row*/) { return Sequence(); };
    attender_.Run(context.pool(), OperandsOf(context), whole, context.workspace_data<float>());
  }

 private:
  struct Operand {
    Operand(Node group, const AttentionMatch::Operand& matched)
        : position(group.FindInput(matched.value).value()), order(matched.order) {}

    size_t position;
    View::Axes order;
  };

  FusedAttention(Node group, const AttentionMatch& match, const Settings& settings)
      : group_(group),
        q_(group, match.q),
        k_(group, match.k),
        v_(group, match.v),
        mask_(group.FindInput(match.mask).value_or(kNoInput)),
        y_order_(match.y_order),
        attender_(OperandsOf(group), ScoringOf(match), settings) {}

  // `Source` is a Node or a KernelContext.
  template <class Source>
  AttentionOperands OperandsOf(const Source& source) const {
    const auto view = [&](const Operand& operand) {
      return View(source.Input(operand.position)).Permuted(operand.order);
    };
    return {view(q_), view(k_).Swapped(View::kRows, View::kColumns), view(v_),
            View(source.Output(0)).Permuted(y_order_), mask_ != kNoInput ? View(source.Input(mask_)) : View()};
  }

  static Scoring ScoringOf(const AttentionMatch& match) {
    Scoring scoring{.undefined = match.zero_if_nan ? Scoring::Undefined::kZero : Scoring::Undefined::kNan};
    scoring.SetScale(match.operand_factor, match.score_factor);
    // The factors are applied elsewhere than the model has them. One far from 1 could then make an operand underflow,
    // or magnify a product that has underflowed until its lost digits matter.
    const auto is_ordinary = [](float factor) { return std::abs(factor) > 0x1p-20F && std::abs(factor) < 0x1p20F; };
    if (!is_ordinary(scoring.operand_scale) || !is_ordinary(scoring.score_scale)) {
      ThrowIfFailed(Refuse("the operands are scaled by ", match.operand_factor, " and the scores by ",
                           match.score_factor, "; only factors from 2^-20 to 2^20 are implemented"));
    }
    return scoring;
  }

  Node group_;
  Operand q_;
  Operand k_;
  Operand v_;
  size_t mask_;
  View::Axes y_order_;
  Attender attender_;
};

const Registration kFusedAttentionRows([](Table& table) {
  table.AddGroup({.type = "Attention",
                  .make = Make<FusedAttention>,
                  .matcher = ClaimAttention,
                  .turn = Turn::kWholeOperator,
                  .make_for_lengths = Make<FusedAttention>,
                  .reads_caches = true});
});

}  // namespace
}  // namespace mortise::aicore
