#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void NegativeLogLikelihoodLoss(const KernelContext& context) {
  enum class Reduction { kNone, kSum, kMean };
  const Node node = context.node();
  const auto reduction = Choice<Reduction>(node, "reduction", {"none", "sum", "mean"});
  const Value input = context.Input(0);
  ExpectMinRank(input, "the input", 2);
  const Lanes lanes(input.dims(), 1);
  Ints target_dims{input.dim(0)};
  target_dims.Append(input.dims().subspan(2));
  ExpectDims(context.Input(1), "target", target_dims);
  ExpectSize(context.Input(2), "weight", lanes.length);

  const Elements<double> log_probabilities(input);
  const Elements<int64_t> targets(context.Input(1));
  const Elements<double> weights(context.Input(2));
  const OutputElements<double> y(context.Output(0, reduction == Reduction::kNone ? target_dims : Ints()));
  double total_loss = 0;
  double total_weight = 0;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double loss = 0;
    if (!node.Attr("ignore_index") || targets[lane] != node.IntAttr("ignore_index")) {
      const int64_t target = ResolveIndex(targets[lane], lanes.length);
      const double weight = weights.empty() ? 1 : weights[target];
      loss = -weight * log_probabilities[lanes.Start(lane) + target * lanes.inner];
      total_weight += weight;
    }
    total_loss += loss;
    if (reduction == Reduction::kNone) y[lane] = loss;
  }
  if (reduction != Reduction::kNone) y[0] = reduction == Reduction::kMean ? total_loss / total_weight : total_loss;
}

}  // namespace mortise::aicpu
