// A run of Reshapes and Transposes as one copy, or as none. A Reshape alone needs ND, so this also saves the TransData
// around it: flattening an image into tokens is a view of NHWC, and a shuffle of channels stays in NHWC.
#include <algorithm>
#include <optional>

#include "movement/operands.hpp"
#include "movement/rearrange.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

// An axis that is made by reshaping may have several strides in the input. Each has its factor of the extent.
struct Factor {
  int64_t extent;
  size_t stride;
};
// Outermost first, and none of extent 1.
using Factors = std::vector<Factor>;

void AppendFactor(Factors& factors, Factor factor) {
  if (factor.extent == 1) return;
  if (factors.empty() || factors.back().stride != factor.stride * factor.extent) return factors.push_back(factor);
  factors.back() = {factors.back().extent * factor.extent, factor.stride};
}

// Deals the factors out to the axes of `dims`, unless an axis ends where no factor can be split.
std::optional<std::vector<Factors>> DealFactors(Factors factors, Dims dims) {
  std::vector<Factors> axes(dims.size());
  for (size_t axis = dims.size(); axis-- > 0;) {
    for (int64_t rest = dims[axis]; rest > 1;) {
      Factor& innermost = factors.back();
      const int64_t extent = std::min(rest, innermost.extent);
      if (rest % extent != 0 || innermost.extent % extent != 0) return std::nullopt;
      axes[axis].insert(axes[axis].begin(), {extent, innermost.stride});
      innermost = {innermost.extent / extent, innermost.stride * extent};
      if (innermost.extent == 1) factors.pop_back();
      rest /= extent;
    }
  }
  return axes;
}

template <class Order>
std::optional<Factors> PermuteFactors(const Factors& factors, Dims dims, const Order& order) {
  const std::optional<std::vector<Factors>> axes = DealFactors(factors, dims);
  if (!axes) return std::nullopt;
  Factors permuted;
  for (const auto axis : order) {
    for (const Factor factor : (*axes)[axis]) AppendFactor(permuted, factor);
  }
  return permuted;
}

// Those of the group's output in ND order, for an input in `format`.
std::optional<Factors> TraceFactors(Node group, int32_t format) {
  const Value x = group.Input(0);
  const Strides strides = StridesOf(x.dims(), format);
  std::optional<Factors> factors(std::in_place);
  for (size_t axis = 0; axis < strides.size(); ++axis) AppendFactor(*factors, {x.dims()[axis], strides[axis]});
  for (const Node member : group.Members()) {
    if (member.Output(0).size() != x.size()) Fail("shape ", x.dims(), " cannot become ", member.Output(0).dims());
    if (factors && member.Is("Transpose")) {
      factors = PermuteFactors(*factors, member.Input(0).dims(), PermutationOf(member));
    }
  }
  return factors;
}

// As after a shuffle of channels or of pixels.
bool IsSameImage(Dims from, Dims to) {
  return from.size() == 4 && to.size() == 4 && from[0] == to[0] && from[2] * to[3] == from[3] * to[2];
}

std::unique_ptr<Operation> MakePermutation(Node group, const Settings& settings) {
  int32_t from = group.Input(0).format();
  std::optional<Factors> factors = TraceFactors(group, from);
  if (!factors) {
    from = kNd;
    factors = TraceFactors(group, from);
  }
  if (!factors) throw Error(Code::kUnsupported, "a Reshape between its Transposes cuts across their axes");

  int32_t to = kNd;
  const Dims dims = group.Output(0).dims();
  if (factors->size() > 1 && dims.size() > 3) {
    const std::optional<Factors> nhwc = PermuteFactors(*factors, dims, StorageOrder(dims.size(), kNhwc));
    if (nhwc && (nhwc->size() == 1 || (from == kNhwc && IsSameImage(group.Input(0).dims(), dims)))) {
      to = kNhwc;
      factors = nhwc;
    }
  }
  Rearrange::Loops loops;
  size_t stride = group.Output(0).size();
  for (const Factor factor : *factors) loops.push_back({factor.extent, factor.stride, stride /= factor.extent});
  return std::make_unique<Rearrange>(group, std::move(loops), from, to, settings);
}

std::vector<Node> MatchPermutation(const OfferedGraph& graph, Node first, const std::function<bool(Node)>& accepts) {
  const auto is_transpose = [](Node node) { return node.Is("Transpose"); };
  const auto is_reshape = [](Node node) {
    return node.Is("Reshape") || node.Is("Flatten") || node.Is("Squeeze") || node.Is("Unsqueeze");
  };
  constexpr size_t kMostMembers = 16;
  std::vector<Node> members;
  for (Node node = first; node && members.size() < kMostMembers; node = graph.SoleConsumer(node.Output(0))) {
    if (!is_transpose(node) && !is_reshape(node)) break;
    if (!accepts(node) || !CheckMovable(node).ok()) break;
    // Whether a Reshape between two Transposes cuts across their axes depends on the sizes.
    const bool follows_both = std::ranges::any_of(members, is_transpose) && is_reshape(members.back());
    if (is_transpose(node) && follows_both && !node.Input(0).has_static_shape()) break;
    members.push_back(node);
  }
  return std::ranges::any_of(members, is_transpose) ? members : std::vector<Node>();
}

const Registration kPermutationRows([](Table& table) {
  // Last, since a GEMM or attention can take a Transpose for nothing.
  table.AddGroup(
      {.type = "Permutation", .make = MakePermutation, .matcher = MatchPermutation, .turn = Turn::kElementwise});
});

}  // namespace
}  // namespace mortise::aicore
