#include "ops/wires.hpp"

#include "base/error.hpp"

namespace mortise::host {

Wire ConstantBeside(const Wire& beside, Tensor tensor) {
  return {.body = beside.body, .type = tensor.type, .constant = std::move(tensor)};
}

Wire CountUpBeside(const Wire& beside, const Extent& count) {
  const auto scalar = [&](int64_t number) { return ConstantBeside(beside, Tensor::Scalar(DataType::kInt64, number)); };
  const std::optional<int64_t> known = count.known();
  return Op("Range", {scalar(0), known ? scalar(*known) : ReshapeTo(count.wire(), {}), scalar(1)});
}

Wire ReshapeTo(const Wire& x, const Extents& dims) {
  return Op("Reshape", {x, ExtentList(dims)}, {IntAttr("allowzero", 1)});
}

Wire ReshapeAfter(const Wire& x, size_t kept, const Extents& dims) {
  Extents all(kept, 0);
  all.append_range(dims);
  return Op("Reshape", {x, ExtentList(all)});
}

Wire ExpandTo(const Wire& x, const Extents& dims) { return Op("Expand", {x, ExtentList(dims)}); }

Wire InsertAxes(const Wire& x, const Extents& axes) { return Op("Unsqueeze", {x, ExtentList(axes)}); }

Wire PermuteAxes(const Wire& x, const Shape& permutation) {
  return Op("Transpose", {x}, {IntsAttr("perm", permutation)});
}

Wire SliceAlong(const Wire& x, int64_t axis, const Extent& start, const Extent& end) {
  if (start.known() == 0 && end.known() == KnownExtentOf(x, axis)) return x;
  return Op("Slice", {x, start.wire(), end.wire(), Extent(axis).wire()});
}

Wire GatherAlong(const Wire& x, int64_t axis, const Wire& indices) {
  return Op("Gather", {x, indices}, {IntAttr("axis", axis)});
}

Wire ConcatAlong(int64_t axis, Wires parts) {
  std::erase_if(parts, [](const Wire& part) { return !part; });
  return parts.size() == 1 ? parts[0] : Op("Concat", parts, {IntAttr("axis", axis)});
}

Wire SumOfPresent(const Wire& a, const Wire& b) { return a && b ? Op("Add", {a, b}) : a ? a : b; }

Wire AssumeRank(const Wire& x, int64_t rank) {
  if (!x || x.type.shape) return x;
  const Wire dims = ReshapeTo(Op("Shape", {x}), {rank});
  x.body->NameLastNode(StrCat("wanted an operand of rank ", rank));
  return Op("Reshape", {x, dims}, {IntAttr("allowzero", 1)});
}

// The standard has no assertion, but an index out of range is an error, and a message names the node.
Wire FailWhere(const Wire& is_wrong, const std::string& words, const Wire& x) {
  const Wire zeros = GatherAlong(Extent(0).wire(), 0, CastTo(is_wrong, DataType::kInt64));
  zeros.body->NameLastNode(words);
  return Op("Add", {x, CastTo(zeros, x.data_type())});
}

Wire FailIfNegative(const Wire& ids, std::string_view name) {
  return FailWhere(Op("Less", {ids, ScalarLike(ids, 0)}), StrCat("wanted no negative ", name), ids);
}

}  // namespace mortise::host
