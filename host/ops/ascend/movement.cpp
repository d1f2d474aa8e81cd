// Operators that move elements. ONNX wants an axis or an order as an attribute, so one that arrives as data is applied
// to a view of the tensor in which it is fixed.
#include <algorithm>
#include <numeric>
#include <span>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host::ascend {
namespace {

Wires Concatenate(const Call& call, std::span<const Wire> given, const Sizes& given_axis) {
  Wires parts;
  for (const Wire& part : given) parts.push_back(CastTo(part, call.entry.outputs[0].data_type));
  const Sizes axis = ResolveAxis(given[0], given_axis);
  if (axis.single()) return {Op("Concat", parts, {IntAttr("axis", *axis.single())})};
  for (Wire& part : parts) part = AroundAxis(part, axis);
  const Wire whole = Op("Concat", parts, {IntAttr("axis", 1)});
  return {Reshaped(whole, {DimsOf(given[0], 0, axis), DimOf(whole, 1), DimsOf(given[0], axis + 1)})};
}

void ExpectOutputCount(const Call& call, std::string_view attribute) {
  const auto count = std::ssize(call.entry.outputs);
  if (call.Int(attribute) != count) Reject(attribute, " is ", call.Int(attribute), ", but it has ", count, " outputs");
}

// One of the lengths may be -1, for what the others leave. No lengths mean equal parts.
Wires SplitAlong(const Call& call, const Wire& x, const Sizes& given_axis, const std::vector<Sizes>& lengths) {
  const auto count = std::ssize(call.entry.outputs);
  const Sizes axis = ResolveAxis(x, given_axis);
  const Sizes total = DimsOf(x, axis, axis + 1);
  Sizes rest = total;
  for (const Sizes& length : lengths) rest = rest - Max(length, 0);
  std::vector<Sizes> parts(lengths.empty() ? count : 0, total / count);
  for (const Sizes& length : lengths)
    parts.push_back(length.single() >= 0 ? length : length - Min(length, 0) * (rest + 1));

  const Wires inputs{axis.single() ? x : AroundAxis(x, axis), Chain(parts).wire()};
  Wires outputs = call.body.AddNode("Split", inputs, {IntAttr("axis", axis.single().value_or(1))}, count);
  for (int64_t i = 0; i < count && !axis.single(); ++i) {
    outputs[i] = Reshaped(outputs[i], {DimsOf(x, 0, axis), parts[i], DimsOf(x, axis + 1)});
  }
  return outputs;
}

// An axis that the order lacks has no place in its inverse, and undoing that fails.
Sizes CheckedOrder(const Wire& x, const Sizes& given) {
  const Sizes axes = AxesOf(x);
  const Sizes order = Pick(axes, given, "perm");
  const Sizes inverse(Op("ScatterElements", {(axes + DimsOf(axes.wire())).wire(), order.wire(), axes.wire()}));
  return Pick(Pick(order, inverse, "perm must have each axis once"), order, "perm");
}

// Works out where in x each element of the result is.
Wire TransposedByData(const Wire& x, const Sizes& given_order) {
  const std::optional<int64_t> length = DimOf(given_order.wire(), 0).single();
  if (length > kMaxRank) Reject("perm has ", *length, " axes; at most ", kMaxRank, " are allowed");
  const Sizes order = CheckedOrder(x, given_order);
  const int64_t rank = length ? *length : RankOf(x);
  std::vector<Sizes> strides;
  strides.reserve(rank);
  for (int64_t axis = 0; axis < rank; ++axis) strides.push_back(DimsOf(x, axis + 1).Product());
  const Sizes dims(Op("Gather", {DimsOf(x).wire(), order.wire()}));
  const Sizes steps(Op("Gather", {Chain(strides).wire(), order.wire()}));

  const Wire zero = ScalarLike(dims.wire(), 0);
  Wire positions = zero;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Sizes along(Op("Range", {zero, Reshaped(dims.Part(axis, axis + 1).wire(), {}), ScalarLike(zero, 1)}));
    positions =
        Op("Add", {Op("Unsqueeze", {positions, Sizes(-1).wire()}), (along * steps.Part(axis, axis + 1)).wire()});
  }
  return Op("Gather", {Reshaped(x, {DimsOf(x).Product()}), positions});
}

}  // namespace

Wires Transpose(const Call& call) {
  const Wire& x = call.inputs[0];
  const Sizes order = call.InputOrAttr(1, "perm");
  ExpectOnePerAxis(x, order, "perm");
  std::optional<Shape> known = order.known();
  if (!known) return {TransposedByData(x, order)};
  for (int64_t& axis : *known) axis = ResolveAxis(x, axis);
  Shape in_order(known->size());
  std::ranges::iota(in_order, 0);
  if (!std::ranges::is_permutation(*known, in_order)) Reject("perm is ", *known, "; wanted each axis once");
  return {Transposed(x, *known)};
}

Wires ConcatD(const Call& call) { return Concatenate(call, call.inputs, call.Int("concat_dim")); }

Wires ConcatAxisFirst(const Call& call) {
  return Concatenate(call, std::span(call.inputs).subspan(1), Sizes(call.inputs.front()));
}

Wires ConcatAxisLast(const Call& call) {
  return Concatenate(call, std::span(call.inputs).first(call.inputs.size() - 1), Sizes(call.inputs.back()));
}

Wires Pack(const Call& call) {
  Wires parts;
  for (const Wire& part : call.inputs) parts.push_back(Op("Unsqueeze", {part, Sizes(call.Int("axis")).wire()}));
  return Concatenate(call, parts, call.Int("axis"));
}

Wires Unpack(const Call& call) {
  ExpectOutputCount(call, "num");
  const Wire& x = call.inputs[0];
  const int64_t axis = call.Int("axis");
  if (const std::optional<int64_t> length = DimOf(x, axis).single(); length && length != call.Int("num")) {
    Reject("num is ", call.Int("num"), ", but axis ", axis, " of ", ToString(x.type), " has ", *length, " elements");
  }
  Wires parts = SplitAlong(call, x, axis, std::vector<Sizes>(call.entry.outputs.size(), 1));
  for (Wire& part : parts) part = Op("Squeeze", {part, Sizes(axis).wire()});
  return parts;
}

Wires Split(const Call& call) {
  ExpectOutputCount(call, "num_split");
  return SplitAlong(call, call.Port("x"), call.InputOrAttr(InputIndex(call.entry, "split_dim"), "split_dim"), {});
}

Wires SplitV(const Call& call) {
  ExpectOutputCount(call, "num_split");
  const int64_t count = call.Int("num_split");
  const Sizes given = call.Input(1) ? Sizes(call.inputs[1]) : Sizes(call.Ints("size_splits", count, -1), &call.body);
  ExpectLength(given, count, "size_splits");
  const Sizes checked = Checked(given, given + 1, "size_splits must be lengths, or -1 for the rest");
  std::vector<Sizes> lengths;
  lengths.reserve(count);
  for (int64_t i = 0; i < count; ++i) lengths.push_back(checked.At(i));
  return SplitAlong(call, call.inputs[0], call.InputOrAttr(2, "split_dim"), lengths);
}

Wires Tile(const Call& call) { return {Op("Tile", {call.inputs[0], call.InputOrAttr(1, "multiples").wire()})}; }

}  // namespace mortise::host::ascend
