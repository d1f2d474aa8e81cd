#include "fusion.hpp"

#include <algorithm>
#include <cmath>

#include "chain.hpp"
#include "conv/weights.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

// Grows one group. Each value between its members has no reader outside it, so it cannot close a cycle.
class Matcher {
 public:
  Matcher(const OfferedGraph& graph, const Accepts& supports, Node first)
      : graph_(graph), supports_(supports), members_{first}, end_(first.Output(0)) {}

  std::vector<Node> IntegerGemm() {
    const Node head = members_[0];
    if (!AppendScaling(head)) return {};
    AppendBias(head);
    AppendResidual(MORTISE_UNKNOWN);
    return Activated();
  }

  std::vector<Node> Gemm() {
    const Node head = members_[0];
    if (!HasFixedWeights(head) && !PrependWeightsTranspose(head)) return {};
    if (head.Is("MatMul")) AppendBias(head);
    const Value c = head.Input(2);
    if (!c || (head.FloatAttr("beta") == 1 && IsBiasOf(head, c))) AppendResidual(MORTISE_UNKNOWN);
    return Activated();
  }

  std::vector<Node> BatchNorm() {
    AppendAffine(members_[0]);
    return Activated();
  }

  std::vector<Node> Activated() {
    AppendActivation();
    return Members();
  }

  // One chain, or one for each stage of [convolution] depthwise [pointwise].
  std::vector<Node> Convolutions(bool separable) {
    Node conv = members_[0];
    if (!HasFixedWeights(conv)) return {};
    size_t stages = 1;
    for (;; ++stages) {
      AppendAffine(conv);
      const Value plain = end_;
      AppendResidual(conv.Input(1).rank());
      const bool has_residual = end_ != plain;
      AppendActivation();
      const Node next = Next("Conv");
      if (has_residual || !next || !MayFollow(conv, next, stages)) break;
      Append(conv = next);
    }
    return separable == (stages > 1) ? Members() : std::vector<Node>();
  }

 private:
  static bool MayFollow(Node conv, Node next, size_t stages) {
    if (!HasFixedWeights(next) || conv.Input(1).rank() != 4 || next.Input(1).rank() != 4) return false;
    if (FiltersOf(conv).is_depthwise()) return FiltersOf(next).taps == 1 && !FiltersOf(next).is_depthwise();
    return stages == 1 && FiltersOf(next).is_depthwise() && !MaySuitWinograd(conv);
  }

  // A GEMM needs contiguous rows in its left operand and its result, so only such a Transpose can become strides there.
  static bool KeepsLastAxis(Node node) {
    if (!node.Is("Transpose")) return false;
    const Dims permutation = node.IntsAttr("perm");
    return !permutation.empty() && std::cmp_equal(permutation.back() + 1, permutation.size());
  }

  // The only reader of the group's result, if the store supports it.
  Node Next(std::string_view op_type = {}) const {
    const Node node = graph_.SoleConsumer(end_);
    return node && (op_type.empty() || node.Is(op_type)) && supports_(node) ? node : Node();
  }

  void Append(Node node) {
    members_.push_back(node);
    end_ = node.Output(0);
  }

  // A tied embedding table is too large for the host to fold, and packing it needs no transposed copy.
  bool PrependWeightsTranspose(Node gemm) {
    const Node node = graph_.Producer(gemm.Input(1));
    if (!gemm.Is("MatMul") || !graph_.IsFree(node) || !node.Is("Transpose") || KeepsLastAxis(node)) return false;
    const Value weights = node.Input(0);
    if (!weights.is_constant() || weights.rank() != 2 || weights.size() == 0) return false;
    if (weights == gemm.Input(0) || !graph_.SoleConsumer(node.Output(0))) return false;
    members_.push_back(node);
    return true;
  }

  // Cast to float32, and Mul by one number, or by one for each column.
  bool AppendScaling(Node gemm) {
    const Node cast = graph_.SoleConsumer(end_);
    if (!cast || !cast.Is("Cast") || cast.Output(0).type() != DataType::kFloat32) return false;
    Append(cast);
    const Node mul = Next("Mul");
    if (!mul) return false;
    const Value scale = OtherInput(mul, end_);
    Append(mul);
    const bool is_single = scale.has_static_shape() && scale.rank() <= 1 && scale.size() == 1;
    return is_single || IsBiasOf(gemm, scale);
  }

  void AppendAffine(Node head) {
    // The factors are multiplied into the weights, which must stay finite.
    constexpr double kLargestScale = 0x1p60;
    const auto channels = static_cast<size_t>(head.Input(1).dim(0));
    double scale = head.Is("Conv") ? 1 : LargestFactor(head, channels);
    for (Node node = Next(); node && IsAffineAfter(head, node, end_); node = Next()) {
      scale *= LargestFactor(node, channels);
      if (std::isnan(scale) || scale > kLargestScale) return;
      if (node.Is("BatchNormalization") && NeedsCentring(node)) return;
      Append(node);
    }
  }

  void AppendBias(Node gemm) {
    const Node add = Next("Add");
    if (!add) return;
    if (const Value bias = OtherInput(add, end_); bias.is_constant() && IsBiasOf(gemm, bias)) Append(add);
  }

  // Appends an Add of a residual, unless it is known to broadcast. After a convolution, `rank` is the rank that the
  // residual must have, since NHWC orders the axes of another rank differently. Otherwise it is MORTISE_UNKNOWN.
  void AppendResidual(int rank) {
    const Node add = Next("Add");
    if (!add) return;
    const Value other = OtherInput(add, end_);
    // The original weights are released once they are packed, so they cannot also serve as the residual.
    const auto packs = [&](Node member) {
      return other.is_constant() && other == member.Input(member.Is("Transpose") ? 0 : 1);
    };
    if (std::ranges::any_of(members_, packs) || (rank != MORTISE_UNKNOWN && other.rank() != rank)) return;
    const auto may_match = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
    if (other.rank() < 0 || end_.rank() < 0 || std::ranges::equal(other.dims(), end_.dims(), may_match)) Append(add);
  }

  // The longest run of nodes that is one activation. A second reader of the group's result must be among them.
  void AppendActivation() {
    constexpr size_t kMostNodes = 8;
    const std::vector<Node>& readers = graph_.Consumers(end_);
    if (end_.is_visible() || readers.empty() || readers.size() > 2) return;
    std::vector<Node> run;
    size_t length = 0;
    for (Node node = readers[0]; run.size() < kMostNodes; node = graph_.SoleConsumer(node.Output(0))) {
      if (!graph_.IsFree(node) || !node.Output(0) || !supports_(node)) break;
      run.push_back(node);
      if (std::ranges::contains(run, readers.back()) && ActivationOf(end_, run)) length = run.size();
    }
    for (size_t i = 0; i < length; ++i) Append(run[i]);
  }

  std::vector<Node> Members() {
    std::ranges::sort(members_, {}, [&](Node node) { return graph_.PositionOf(node); });
    return members_;
  }

  const OfferedGraph& graph_;
  const Accepts& supports_;
  std::vector<Node> members_;
  Value end_;
};

}  // namespace

std::vector<Node> MatchBatchNormChain(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  return first.Is("BatchNormalization") && accepts(first) ? Matcher(graph, accepts, first).BatchNorm()
                                                          : std::vector<Node>();
}

std::vector<Node> MatchConvChain(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  return first.Is("Conv") && accepts(first) ? Matcher(graph, accepts, first).Convolutions(/*separable=*/false)
                                            : std::vector<Node>();
}

std::vector<Node> MatchGemmChain(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  return (first.Is("MatMul") || first.Is("Gemm")) && accepts(first) ? Matcher(graph, accepts, first).Gemm()
                                                                    : std::vector<Node>();
}

std::vector<Node> MatchIntegerGemmChain(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  return first.Is("MatMulInteger") && accepts(first) ? Matcher(graph, accepts, first).IntegerGemm()
                                                     : std::vector<Node>();
}

std::vector<Node> MatchSeparableConv(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  return first.Is("Conv") && accepts(first) ? Matcher(graph, accepts, first).Convolutions(/*separable=*/true)
                                            : std::vector<Node>();
}

}  // namespace mortise::aicore
