#include "attention/matcher.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "attention/attender.hpp"

namespace mortise::aicore {
namespace {

// Whether two axes are of one size at every length, as far as that is known.
bool MayBeSameAxis(Value a, int64_t a_axis, Value b, int64_t b_axis) {
  if (a.dim(a_axis) < 0 || b.dim(b_axis) < 0) return true;
  return a.dim(a_axis) == b.dim(b_axis) && a.is_length(a_axis) == b.is_length(b_axis);
}

// Whether each axis of `a` may be the axis of `b` that is listed for it. kAnyAxis is not compared.
constexpr int64_t kAnyAxis = -1;
bool MayHaveAxes(Value a, Value b, int b_rank, std::initializer_list<int64_t> axes) {
  if (std::cmp_not_equal(a.rank(), axes.size()) || b.rank() != b_rank) return false;
  int64_t axis = 0;
  return std::ranges::all_of(axes, [&](int64_t other) {
    const int64_t own = axis++;
    return other == kAnyAxis || MayBeSameAxis(a, own, b, other);
  });
}

// Nothing if it is no Transpose that a View can follow. While the rank is unknown, so is a default order.
std::optional<View::Axes> OrderOfTranspose(Node node) {
  if (!node || !node.Is("Transpose")) return std::nullopt;
  Shape reversed;
  const Dims given = node.IntsAttr("perm");
  for (size_t axis = node.Attr("perm") ? given.size() : node.Input(0).dims().size(); axis-- > 0;) {
    reversed.push_back(static_cast<int64_t>(axis));
  }
  const Dims permutation = node.Attr("perm") ? given : Dims(reversed);
  if (permutation.size() > View::kAxes || !std::ranges::is_permutation(permutation, reversed)) return std::nullopt;
  return View::OrderOf(permutation);
}

// A GEMM needs contiguous rows in its left operand and its result, so only such a Transpose can become strides there.
bool KeepsFeatures(Node node) {
  const std::optional<View::Axes> order = OrderOfTranspose(node);
  return order && node.Attr("perm") && order->back() == View::kColumns;
}

// Each value between the members has no reader outside them, so the group cannot close a cycle.
class AttentionMatcher {
 public:
  // Without `accepts`, the graph is the body of a group, and all its nodes may be taken.
  AttentionMatcher(const OfferedGraph& graph, const std::function<bool(Node)>* accepts)
      : graph_(graph), accepts_(accepts) {}

  std::optional<AttentionMatch> From(Node first) {
    if (!first.Is("MatMul") || !MayTake(first)) return std::nullopt;
    Append(match_.first_product = first);
    if (const Node next = Next(); next && TakeFactor(next, end_, match_.score_factor)) end_ = next.Output(0);
    if (const Node add = Next("Add")) {
      match_.mask = OtherInput(add, end_);
      Append(add);
    }
    match_.softmax = Next("Softmax");
    if (!match_.softmax) return std::nullopt;
    Append(match_.softmax);
    AppendNanGuard();
    const Node last = match_.second_product = Next("MatMul");
    if (!last || last.Input(0) != end_) return std::nullopt;
    Append(last);
    if (const Node transpose = Next(); KeepsFeatures(transpose)) {
      const View::Axes order = OrderOfTranspose(transpose).value();
      for (size_t axis = 0; axis < View::kAxes; ++axis) match_.y_order[order[axis]] = axis;
      Append(transpose);
    }

    Operand& q = match_.q = {first.Input(0)};
    while (PrependFactor(q) || (KeepsFeatures(Before(q.value)) && PrependTranspose(q))) continue;
    Operand& k = match_.k = {first.Input(1)};
    while (PrependFactor(k) || PrependTranspose(k) || PrependFoldedTranspose(k) || PrependRepeat(k)) continue;
    Operand& v = match_.v = {last.Input(1)};
    while (PrependTranspose(v) || PrependRepeat(v)) continue;
    return std::move(match_);
  }

 private:
  using Operand = AttentionMatch::Operand;

  bool IsFree(Node node) const { return node && (accepts_ == nullptr || graph_.IsFree(node)); }
  bool MayTake(Node node) const { return IsFree(node) && (accepts_ == nullptr || (*accepts_)(node)); }
  bool IsReadOnce(Value value) const { return value && !value.is_visible() && graph_.Consumers(value).size() == 1; }

  // The only reader of the result so far.
  Node Next(std::string_view op_type = {}) const {
    const Node node = IsReadOnce(end_) ? graph_.Consumers(end_)[0] : Node();
    return MayTake(node) && (op_type.empty() || node.Is(op_type)) ? node : Node();
  }

  // The maker of a value that only one member reads.
  Node Before(Value value, std::string_view op_type = {}) const {
    const Node node = IsReadOnce(value) ? graph_.Producer(value) : Node();
    return MayTake(node) && (op_type.empty() || node.Is(op_type)) ? node : Node();
  }

  void Append(Node node) {
    match_.members.push_back(node);
    end_ = node.Output(0);
  }

  // PyTorch zeroes the weights of a query that may attend to nothing.
  void AppendNanGuard() {
    if (!end_ || end_.is_visible() || graph_.Consumers(end_).size() != 2) return;
    const Node is_nan = graph_.Consumers(end_)[0];
    const Node where = graph_.Consumers(end_)[1];
    if (!IsFree(is_nan) || !IsFree(where) || !is_nan.Is("IsNaN") || !where.Is("Where")) return;
    if (!IsReadOnce(is_nan.Output(0)) || where.Input(0) != is_nan.Output(0) || where.Input(2) != end_) return;
    if (!IsScalarConstant(where.Input(1)) || *where.Input(1).data<float>() != 0) return;
    match_.zero_if_nan = true;
    Append(is_nan);
    Append(where);
  }

  // If the node multiplies or divides an input by a scalar constant, that input; otherwise an absent value. The
  // constant must be a normal float: not zero, subnormal, infinite or NaN.
  static Value UnscaledInput(Node node) {
    if (!node || (!node.Is("Mul") && !node.Is("Div"))) return {};
    const size_t scalar = IsScalarConstant(node.Input(1)) || node.Is("Div") ? 1 : 0;
    const bool scales = IsScalarConstant(node.Input(scalar)) && std::isnormal(*node.Input(scalar).data<float>());
    return scales ? node.Input(1 - scalar) : Value();
  }

  bool TakeFactor(Node node, Value unscaled, double& product) {
    if (!unscaled || UnscaledInput(node) != unscaled) return false;
    const double scalar = *OtherInput(node, unscaled).data<float>();
    product *= node.Is("Mul") ? scalar : 1 / scalar;
    match_.members.push_back(node);
    return true;
  }

  bool PrependFactor(Operand& operand) {
    const Node node = Before(operand.value);
    if (!TakeFactor(node, UnscaledInput(node), match_.operand_factor)) return false;
    operand.value = UnscaledInput(node);
    return true;
  }

  // The nodes are last first, and together permute the axes by `order`.
  bool Prepend(Operand& operand, std::initializer_list<Node> nodes, const View::Axes& order) {
    match_.members.append_range(nodes);
    operand.value = std::rbegin(nodes)->Input(0);
    for (size_t& axis : operand.order) axis = order[axis];
    return true;
  }

  bool PrependTranspose(Operand& operand) {
    const Node node = Before(operand.value);
    const std::optional<View::Axes> order = OrderOfTranspose(node);
    return order && Prepend(operand, {node}, *order);
  }

  // PyTorch's newer exporter folds the batch and the heads into one axis while it transposes the keys.
  bool PrependFoldedTranspose(Operand& operand) {
    const Node unfold = Before(operand.value, "Reshape");
    const Node transpose = unfold ? Before(unfold.Input(0)) : Node();
    const View::Axes order = View::OrderOf(std::array<int64_t, 2>{1, 0});
    const Node fold = OrderOfTranspose(transpose) == order ? Before(transpose.Input(0), "Reshape") : Node();
    return fold && MayHaveAxes(fold.Output(0), fold.Input(0), 4, {kAnyAxis, 2, 3}) &&
           MayHaveAxes(operand.value, fold.Input(0), 4, {0, 1, 3, 2}) &&
           Prepend(operand, {unfold, transpose, fold}, order);
  }

  // Grouped heads are repeated as [batch, heads, 1, tokens, features], expanded along the new axis, and merged.
  bool PrependRepeat(Operand& operand) {
    const Node merge = operand.order[kHeadAxis] == kHeadAxis ? Before(operand.value, "Reshape") : Node();
    const Node expand = merge ? Before(merge.Input(0), "Expand") : Node();
    const Node insert = expand ? Before(expand.Input(0)) : Node();
    if (!insert || !(insert.Is("Unsqueeze") || insert.Is("Reshape"))) return false;
    const Value x = insert.Input(0);
    return MayHaveAxes(insert.Output(0), x, 4, {0, 1, kAnyAxis, 2, 3}) && insert.Output(0).dim(2) == 1 &&
           MayHaveAxes(expand.Output(0), x, 4, {0, 1, kAnyAxis, 2, 3}) &&
           MayHaveAxes(operand.value, x, 4, {0, kAnyAxis, 2, 3}) &&
           Prepend(operand, {merge, expand, insert}, View::kUnpermuted);
  }

  const OfferedGraph& graph_;
  const std::function<bool(Node)>* accepts_;
  AttentionMatch match_;
  Value end_;
};

// Whether it multiplies whole matrices and normalises their rows, as far as the ranks are known.
bool MayAttendByRows(const AttentionMatch& match) {
  const int rank = match.softmax.Input(0).rank();
  const int64_t axis = match.softmax.IntAttr("axis");
  // Where the rank is unknown, exporters that count from the front mean [batch, head, query, key].
  if (axis != -1 && axis != (rank < 0 ? 4 : rank) - 1) return false;
  const std::array operands{match.first_product.Input(0), match.first_product.Input(1), match.second_product.Input(1)};
  return !std::ranges::contains(operands, 1, &Value::rank);
}

}  // namespace

std::vector<Node> ClaimAttention(const OfferedGraph& graph, Node first, const std::function<bool(Node)>& accepts) {
  std::optional<AttentionMatch> match = AttentionMatcher(graph, &accepts).From(first);
  if (!match || !MayAttendByRows(*match)) return {};
  // Constants are better packed once, by the products alone.
  if (first.Input(1).is_constant() || match->second_product.Input(1).is_constant()) return {};
  return std::move(match->members);
}

AttentionMatch ReadAttention(Node group) {
  const OfferedGraph body(group.abi().body, nullptr);
  const Node first = *std::ranges::find_if(body.nodes(), [](Node node) { return node.Is("MatMul"); });
  std::optional<AttentionMatch> match = AttentionMatcher(body, nullptr).From(first);
  if (!match || match->members.size() != body.nodes().size()) {
    throw Error(Code::kUnsupported, "its Reshapes do more than transpose keys or repeat heads");
  }
  const Value scores = first.Output(0);
  const Value weights = match->softmax.Output(0);
  if (!MayAttendByRows(*match) || !MayBeSameAxis(weights, -1, scores, -1) || !MayBeSameAxis(weights, -2, scores, -2)) {
    ThrowIfFailed(Refuse("scores of shape ", scores.dims(), " become ", weights.dims(), " and are normalised on axis ",
                         match->softmax.IntAttr("axis"), "; only whole matrices, normalised by rows, are implemented"));
  }
  return *std::move(match);
}

}  // namespace mortise::aicore
