// Operators that pick elements.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

// The first batch_dims axes of x and of the indices go together.
Wires GatherAlong(const Call& call, const Sizes& given_axis) {
  const Wire& x = call.inputs[0];
  const Wire& indices = call.inputs[1];
  const int64_t batch_dims = call.Int("batch_dims") + (call.Int("batch_dims") < 0 ? RankOf(indices) : 0);
  const Sizes axis = ResolveAxis(x, given_axis);
  if (batch_dims < 0 || axis.single().value_or(batch_dims) < batch_dims) {
    Reject("attribute 'batch_dims' is ", call.Int("batch_dims"), "; wanted axes of the indices that precede the axis");
  }
  if (batch_dims == 0 && axis.single()) return {Op("Gather", {x, indices}, {IntAttr("axis", *axis.single())})};

  const Sizes batch = DimsOf(x, 0, batch_dims).Product();
  const Sizes picks = DimsOf(indices, batch_dims);
  const Wire table = Reshaped(
      x, {batch, DimsOf(x, batch_dims, axis).Product(), DimsOf(x, axis, axis + 1), DimsOf(x, axis + 1).Product()});
  const Wire rows = Reshaped(CastTo(indices, DataType::kInt64), {batch, picks.Product(), 1});
  const Wire picked = Op("GatherND", {Transposed(table, {0, 2, 1, 3}), rows}, {IntAttr("batch_dims", 1)});
  return {Reshaped(Transposed(picked, {0, 2, 1, 3}), {DimsOf(x, 0, axis), picks, DimsOf(x, axis + 1)})};
}

// For a slice that data decides. The run fails unless it lies inside x. The check goes into the ends, not after the
// slice, so that the result is plainly a part of x and its size has a bound.
Sizes CheckedEnds(const Wire& x, const Sizes& offsets, const Sizes& lengths) {
  const Sizes margins = Chain({0, offsets, lengths, DimsOf(x) - offsets - lengths});
  const Sizes shortfall = Sizes(0) - Sizes(Op("ReduceMin", {margins.wire()}));
  return offsets + lengths + Pick(0, shortfall, "the slice must fit in its input");
}

}  // namespace

Wires Gather(const Call& call) {
  const int64_t batch_dims = call.Int("batch_dims");
  return GatherAlong(call, batch_dims < 0 ? batch_dims + RankOf(call.inputs[1]) : batch_dims);
}

Wires GatherV2(const Call& call) { return GatherAlong(call, call.InputOrAttr(2, "axis")); }

// A size of -1 takes the rest of its axis.
Wires Slice(const Call& call) {
  const Sizes offsets = call.InputOrAttr(1, "offsets");
  const Sizes sizes = call.InputOrAttr(2, "size");
  const Wire& x = call.inputs[0];
  ExpectOnePerAxis(x, offsets, "offsets");
  ExpectOnePerAxis(x, sizes, "size");
  const Sizes lengths = sizes - Min(sizes, 0) * (DimsOf(x) - offsets + 1);
  if (!offsets.known() || !sizes.known())
    return {Op("Slice", {x, offsets.wire(), CheckedEnds(x, offsets, lengths).wire()})};
  const Wire part = Op("Slice", {x, offsets.wire(), (offsets + lengths).wire()});
  // ONNX cuts short a slice that passes the end. Here that is an error, which the reshaping raises.
  return {WithContext([&] { return StrCat("the slice does not fit in ", ToString(x.type)); },
                      [&] { return Reshaped(part, {lengths}); })};
}

// A sorted result also serves where the order is left open.
Wires TopK(const Call& call) {
  return call.body.AddNode("TopK", {call.Number(Precision::kWide), Sizes(call.inputs[1]).wire()},
                           {IntAttr("axis", call.Int("dim")), IntAttr("largest", call.Flag("largest") ? 1 : 0)}, 2);
}

Wires Unique(const Call& call) {
  const Wires results = call.body.AddNode("Unique", call.inputs, {IntAttr("sorted", 0)}, 3);
  return {results[0], results[2]};
}

Wires Where(const Call& call) { return {Transposed(Op("NonZero", call.inputs), {1, 0})}; }

}  // namespace mortise::host::ascend
