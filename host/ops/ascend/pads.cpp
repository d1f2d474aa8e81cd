// Operators that pad a tensor. Their paddings are a pair for each axis, where ONNX wants all that go before, and then
// all that go after.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

Sizes PaddingsOf(const Call& call) {
  const Sizes paddings = call.InputOrAttr(1, "paddings");
  if (call.inputs[0].type.shape) ExpectLength(paddings, 2 * RankOf(call.inputs[0]), "paddings");
  return paddings;
}

Wire PaddingValue(const Call& call) {
  const Wire value = call.Port("constant_values");
  return value ? Reshaped(CastTo(value, call.inputs[0].data_type()), {}) : value;
}

// Mirrors an axis about its two ends, so that the first and last elements appear twice.
Wire PaddedSymmetrically(const Wire& x, int64_t axis, const Sizes& before, const Sizes& after) {
  if (before.single() == 0 && after.single() == 0) return x;
  const Sizes length = DimOf(x, axis);
  const Sizes positions = Iota(length + before + after) - before;
  const Sizes from_start = Max(positions, positions * -1 - 1);
  return Op("Gather", {x, Min(from_start, length * 2 - 1 - from_start).wire()}, {IntAttr("axis", axis)});
}

}  // namespace

Wires Pad(const Call& call) {
  return {Op("Pad", {call.inputs[0], Deinterleaved(PaddingsOf(call)).wire(), PaddingValue(call)})};
}

Wires PadV3(const Call& call) {
  const std::string mode(call.Choice("mode", {"constant", "reflect", "edge"}));
  const Sizes pads = call.Flag("paddings_contiguous") ? Deinterleaved(PaddingsOf(call)) : PaddingsOf(call);
  return {Op("Pad", {call.inputs[0], pads.wire(), PaddingValue(call)}, {StringAttr("mode", mode)})};
}

Wires MirrorPad(const Call& call) {
  const bool repeats_ends = call.Choice("mode", {"REFLECT", "SYMMETRIC"}) == "SYMMETRIC";
  Wire x = call.inputs[0];
  const Sizes given = Deinterleaved(PaddingsOf(call));
  const Sizes most = repeats_ends ? DimsOf(x) : Max(DimsOf(x) - 1, 0);
  const Sizes pads = Checked(given, Chain({given, Chain({most, most}) - given}),
                             "paddings must be from 0 to the size of their axis, less 1 for REFLECT");
  if (!repeats_ends) return {Op("Pad", {x, pads.wire()}, {StringAttr("mode", "reflect")})};
  const int64_t rank = RankOf(x);
  for (int64_t axis = 0; axis < rank; ++axis) x = PaddedSymmetrically(x, axis, pads.At(axis), pads.At(rank + axis));
  return {x};
}

}  // namespace mortise::host::ascend
