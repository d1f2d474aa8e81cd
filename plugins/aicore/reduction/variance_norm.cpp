// FusedNorm: a norm that a model spells out over any axes, and the element-wise nodes after it. It is known by its
// statistics, ReduceMean((x - ReduceMean(x))^2) or ReduceMean(x^2), which one pass over x finds. The other nodes are a
// Program, so they may place epsilon, the root, and the scale and shift as they like.
#include <algorithm>
#include <optional>
#include <ranges>

#include "activation.hpp"
#include "elementwise/fused.hpp"
#include "elementwise/program.hpp"
#include "reduction/reduce.hpp"
#include "reduction/reducer.hpp"

namespace mortise::aicore {
namespace {

bool IsMeanWithAxesKept(Node node) { return node && node.Is("ReduceMean") && node.IntAttr("keepdims", 1) != 0; }

// If `square` squares its first input, the ReduceMean of that.
Node MeanOfSquare(const OfferedGraph& graph, Node square, const Accepts& accepts) {
  if (!square.Is("Mul") && !square.Is("Pow")) return {};
  if (!accepts(square) || (square.Is("Mul") ? square.Input(0) != square.Input(1) : !ActivationOf(square))) return {};
  const Node mean = graph.SoleConsumer(square.Output(0));
  return IsMeanWithAxesKept(mean) && accepts(mean) ? mean : Node();
}

// The ReduceMean that gives the variance about `mean`.
Node VarianceAbout(const OfferedGraph& graph, Node mean, const Accepts& accepts) {
  if (!accepts(mean) || ListedAxes(mean).empty()) return {};
  for (const Node centre : graph.Consumers(mean.Output(0))) {
    if (!centre.Is("Sub") || centre.Input(0) != mean.Input(0)) continue;
    for (const Node square : graph.Consumers(centre.Output(0))) {
      const Node variance = MeanOfSquare(graph, square, accepts);
      if (variance && ListedAxes(variance) == ListedAxes(mean)) return variance;
    }
  }
  return {};
}

std::vector<Node> MatchVarianceNorm(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  const Node variance =
      IsMeanWithAxesKept(first) ? VarianceAbout(graph, first, accepts) : MeanOfSquare(graph, first, accepts);
  if (!variance) return {};
  std::vector<Node> members = GrowToOneResult(
      graph, first, [&](Node node) { return node == variance || (accepts(node) && IsElementwise(node)); });
  if (!std::ranges::contains(members, variance) || members.back() == variance) return {};
  return members;
}

class VarianceNorm final : public Operation {
 public:
  VarianceNorm(Node node, const Settings& settings) : VarianceNorm(node, node.Members(), settings.threads) {}

  void Plan(const RunningParam& param) const override { program_.Plan(param); }

  void Run(const KernelContext& context) const override {
    float* means = context.workspace_data<float>() + means_;
    float* variances = context.workspace_data<float>() + variances_;
    reducer_.Run(context.pool(), InputData(context, x_), [&](size_t at, const Tally& tally) {
      if (is_centred_) means[at] = static_cast<float>(reducer_.MeanOf(tally));
      // The model measures the spread about the mean as it has rounded it.
      const double error = is_centred_ ? reducer_.MeanOf(tally) - means[at] : 0;
      variances[at] =
          static_cast<float>(is_centred_ ? reducer_.VarianceOf(tally) + error * error : tally.total / reducer_.count());
    });
    program_.Run(context);
  }

 private:
  VarianceNorm(Node node, const std::vector<Node>& members, size_t threads)
      : VarianceNorm(node, members[0], *std::ranges::find_if(members | std::views::drop(1), IsMeanWithAxesKept),
                     threads) {}

  VarianceNorm(Node node, Node first, Node variance, size_t threads)
      : x_(OperandPosition(node, first, 0)),
        is_centred_(first.Is("ReduceMean")),
        program_(Express(node, first, variance), threads),
        reducer_(is_centred_ ? Fold::kMoments : Fold::kSquares, first.Input(0).dims(),
                 program_.FormatOf(first.Input(0).dims()), KeptDims(variance), program_.FormatOf(first.Input(0).dims()),
                 threads) {}

  // It also says where the statistics are.
  Expression Express(Node node, Node first, Node variance) {
    Expression expression(node);
    expression.Of(first.Input(0));  // The program chooses its format, even if only the statistics read it.
    variances_ = expression.scratch_size();
    expression.Define(variance.Output(0), expression.Scratch(KeptDims(variance)));
    means_ = expression.scratch_size();
    if (is_centred_) expression.Define(first.Output(0), expression.Scratch(KeptDims(variance)));
    return expression;
  }

  size_t x_;
  bool is_centred_;
  size_t means_ = 0;
  size_t variances_ = 0;
  Program program_;
  Reducer reducer_;
};

const Registration kVarianceNormRows([](Table& table) {
  table.AddGroup(
      {.type = "FusedNorm", .make = Make<VarianceNorm>, .matcher = MatchVarianceNorm, .turn = Turn::kWholeOperator});
});

}  // namespace
}  // namespace mortise::aicore
