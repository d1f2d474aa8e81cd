// GroupNormalization and InstanceNormalization, and FusedGroupNorm: either with the element-wise nodes after it. That
// includes PyTorch's group norm, an InstanceNormalization of [batch, groups, rest] between two Reshapes. One pass finds
// the moments of each channel, and a Program does the rest, so no Reshape forces an image out of NHWC.
#include <algorithm>
#include <cmath>

#include "elementwise/fused.hpp"
#include "elementwise/program.hpp"
#include "reduction/reducer.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

bool IsNormOfChannels(Node node) { return node.Is("InstanceNormalization") || node.Is("GroupNormalization"); }

// Whether instances of `grouped` are groups of the channels of `x`, and `y` has those channels again. What is not known
// yet is taken to fit.
bool RegroupsChannels(Value x, Value grouped, Value y) {
  const auto dim = [](Value value, int axis) { return value.rank() < 0 ? MORTISE_UNKNOWN : value.dim(axis); };
  const auto may_equal = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
  if (std::ranges::any_of(std::array{x, grouped, y},
                          [](Value value) { return value.rank() == 0 || value.rank() == 1; }))
    return false;
  if (!may_equal(dim(x, 0), dim(grouped, 0)) || !may_equal(dim(x, 0), dim(y, 0)) || !may_equal(dim(x, 1), dim(y, 1)))
    return false;
  return dim(x, 1) < 0 || dim(grouped, 1) < 0 || (dim(grouped, 1) > 0 && dim(x, 1) % dim(grouped, 1) == 0);
}

// [Reshape] norm [Reshape], without the nodes after it.
struct GroupNormParts {
  explicit GroupNormParts(Node whole) {
    const std::vector<Node> members = whole.Members();
    const Node first = members.empty() ? whole : members[0];
    const bool is_reshaped = first.Is("Reshape");
    norm = is_reshaped ? members[1] : first;
    x = first.Input(0);
    y = (is_reshaped ? members[2] : norm).Output(0);
    if (norm.Input(0).rank() < 2) Fail("the input has shape ", norm.Input(0).dims(), "; wanted at least 2 axes");
    if (!RegroupsChannels(x, norm.Input(0), y)) {
      ThrowIfFailed(Refuse("it reshapes ", x.dims(), " to ", norm.Input(0).dims(), " and ", y.dims(),
                           "; only groups of channels are implemented"));
    }
    const int64_t channels = y.dim(1);
    const int64_t groups = norm.IntAttr("num_groups", norm.Input(0).dim(1));
    if (groups <= 0 || channels % groups != 0) Fail(channels, " channels do not make ", groups, " equal groups");
    const int64_t parameters = norm.Is("GroupNormalization") && norm.version() >= 21 ? channels : groups;
    for (const size_t input : {1, 2}) {
      const Dims dims = norm.Input(input).dims();
      if (dims != Dims(Shape{parameters})) {
        ThrowIfFailed(Refuse("input ", input, " has shape ", dims, "; wanted a vector of ", parameters));
      }
    }
    group_size = channels / groups;
    sharing = channels / parameters;
    per_channel.assign(y.rank(), 1);
    std::ranges::copy(y.dims().first(2), per_channel.begin());
  }

  Node norm;
  Value x;
  Value y;
  size_t group_size;
  size_t sharing;  // So many channels in a row have one scale and one bias.
  Shape per_channel;
};

class GroupNorm final : public Operation {
 public:
  GroupNorm(Node node, const Settings& settings) : GroupNorm(node, GroupNormParts(node), settings.threads) {}

  void Plan(const RunningParam& param) const override { program_.Plan(param); }

  void Run(const KernelContext& context) const override {
    auto* moments = context.workspace_data<ChannelMoments>();
    reducer_.Run(context.pool(), InputData(context, x_), [&](size_t plane, const Tally& tally) {
      moments[plane] = {reducer_.MeanOf(tally), reducer_.VarianceOf(tally)};
    });
    for (size_t first = 0; first < planes_; first += group_size_) WriteLines(context, first, Pool(moments + first));
    program_.Run(context);
  }

 private:
  struct ChannelMoments {
    double mean;
    double variance;
  };

  GroupNorm(Node node, const GroupNormParts& parts, size_t threads)
      : x_(node.FindInput(parts.x).value()),
        scale_(OperandPosition(node, parts.norm, 1)),
        bias_(OperandPosition(node, parts.norm, 2)),
        epsilon_(parts.norm.FloatAttr("epsilon")),
        channels_(parts.y.dim(1)),
        planes_(ElementCount(parts.per_channel)),
        group_size_(parts.group_size),
        sharing_(parts.sharing),
        program_(Express(node, parts), threads),
        reducer_(Fold::kMoments, parts.y.dims(), program_.FormatOf(parts.y.dims()), parts.per_channel, kNd, threads) {}

  // y = (x / 2 + offset) * factor + shift. The mean is subtracted first, or a large one would take the digits of the
  // result, and in halves, which cannot overflow. It also says where those three are.
  Expression Express(Node node, const GroupNormParts& parts) {
    Expression expression(node);
    expression.Scratch(Shape{static_cast<int64_t>(planes_ * sizeof(ChannelMoments) / sizeof(float))});
    const auto for_each_plane = [&](size_t& position) {
      position = expression.scratch_size();
      return expression.Scratch(parts.per_channel);
    };
    const Dims dims = parts.y.dims();
    const size_t centred =
        expression.Apply(Arithmetic::kMulAdd,
                         {expression.Input(parts.x, dims), expression.Constant(0.5F), for_each_plane(offsets_)}, dims);
    expression.Define(parts.y, expression.Apply(Arithmetic::kMulAdd,
                                                {centred, for_each_plane(factors_), for_each_plane(shifts_)}, dims));
    return expression;
  }

  // The variance of a group is the mean of its channels' variances, plus the variance of their means.
  ChannelMoments Pool(const ChannelMoments* channels) const {
    const auto count = static_cast<double>(group_size_);
    double sum = 0;
    for (size_t i = 0; i < group_size_; ++i) sum += channels[i].mean;
    const double mean = sum / count;
    double spread = 0;
    for (size_t i = 0; i < group_size_; ++i) {
      spread += channels[i].variance + (channels[i].mean - mean) * (channels[i].mean - mean);
    }
    return {mean, spread / count};
  }

  void WriteLines(const KernelContext& context, size_t first, const ChannelMoments& group) const {
    auto* workspace = context.workspace_data<float>();
    const float* scale = InputData(context, scale_);
    const float* bias = InputData(context, bias_);
    const double inverse_deviation = 1 / std::sqrt(group.variance + epsilon_);
    const auto offset = static_cast<float>(-group.mean / 2);
    for (size_t plane = first; plane < first + group_size_; ++plane) {
      const size_t parameter = plane % channels_ / sharing_;
      const double factor = scale[parameter] * inverse_deviation;
      workspace[offsets_ + plane] = offset;
      workspace[factors_ + plane] = static_cast<float>(2 * factor);
      // The part of the mean that a float cannot hold goes into the shift.
      const double rest = std::isfinite(factor) ? (group.mean + 2.0 * offset) * factor : 0;
      workspace[shifts_ + plane] = static_cast<float>(bias[parameter] - rest);
    }
  }

  size_t x_;
  size_t scale_;
  size_t bias_;
  double epsilon_;
  size_t channels_;
  size_t planes_;  // The channels of all the samples.
  size_t group_size_;
  size_t sharing_;
  size_t offsets_ = 0;
  size_t factors_ = 0;
  size_t shifts_ = 0;
  Program program_;
  Reducer reducer_;
};

// A group's shapes must be known when it is planned, so a Reshape's may not depend on the elements of any tensor.
bool IsPlannableReshape(const OfferedGraph& graph, Node node) {
  if (!graph.IsFree(node) || !node.Is("Reshape") || !node.Input(1)) return false;
  const Node source = graph.Producer(node.Input(1));
  return node.Input(1).is_constant() || (source && source.Is("Shape"));
}

std::vector<Node> MatchGroupNorm(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  std::vector<Node> members;
  Node last = first;
  if (IsPlannableReshape(graph, first)) {
    const Node norm = graph.SoleConsumer(first.Output(0));
    if (!norm || !norm.Is("InstanceNormalization") || norm.Input(0) != first.Output(0) || !accepts(norm)) return {};
    last = graph.SoleConsumer(norm.Output(0));
    if (!IsPlannableReshape(graph, last) || !RegroupsChannels(first.Input(0), norm.Input(0), last.Output(0))) return {};
    members = {first, norm};
  } else if (!IsNormOfChannels(first) || !accepts(first)) {
    return {};
  }
  members.append_range(GrowToOneResult(graph, last, [&](Node node) { return accepts(node) && IsElementwise(node); }));
  return members;
}

Status CheckGroupNorm(Node node) {
  const int64_t type = node.IntAttr("stash_type", 1);
  return type == 1 ? Ok() : Refuse("stash_type is ", type, "; only 1 is implemented");
}

const Registration kGroupNormRows([](Table& table) {
  table.Add({.type = "GroupNormalization",
             .since = 18,
             .make = Make<GroupNorm>,
             .attributes = {"epsilon", "num_groups", "stash_type"},
             .check = CheckGroupNorm});
  table.Add({.type = "InstanceNormalization", .since = 6, .make = Make<GroupNorm>, .attributes = {"epsilon"}});
  table.AddGroup(
      {.type = "FusedGroupNorm", .make = Make<GroupNorm>, .matcher = MatchGroupNorm, .turn = Turn::kWholeOperator});
});

}  // namespace
}  // namespace mortise::aicore
