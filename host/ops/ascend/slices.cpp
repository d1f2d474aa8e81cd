// Operators that take a regular part of a tensor.
#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"

namespace mortise::host::ascend {
namespace {

// TensorFlow's strided slice is a subscript in Python. The masks say which of these each of its entries is.
enum class Subscript { kEllipsis, kNewAxis, kIndex, kRange };

bool HasBit(const Call& call, std::string_view mask, int64_t entry) { return ((call.Int(mask) >> entry) & 1) != 0; }

std::vector<Subscript> SubscriptsOf(const Call& call, const Sizes& begin) {
  constexpr int64_t kBitsOfMask = 32;
  const std::optional<int64_t> count = DimOf(begin.wire(), 0).single();
  if (!count) Throw(Code::kUnsupported, "it needs the length of begin to be fixed");
  if (count > kBitsOfMask) Reject("begin has ", *count, " entries; at most ", kBitsOfMask, " are allowed");
  std::vector<Subscript> subscripts;
  subscripts.reserve(*count);
  for (int64_t i = 0; i < *count; ++i) {
    subscripts.push_back(HasBit(call, "ellipsis_mask", i)      ? Subscript::kEllipsis
                         : HasBit(call, "new_axis_mask", i)    ? Subscript::kNewAxis
                         : HasBit(call, "shrink_axis_mask", i) ? Subscript::kIndex
                                                               : Subscript::kRange);
  }
  if (std::ranges::count(subscripts, Subscript::kEllipsis) > 1) {
    Reject("attribute 'ellipsis_mask' is ", call.Int("ellipsis_mask"), "; wanted at most one bit set");
  }
  return subscripts;
}

// The operands of ONNX's Slice.
struct SlicedRanges {
  void Add(const Wire& x, int64_t axis, std::optional<Sizes> begin, std::optional<Sizes> end, const Sizes& stride) {
    if (stride.single() == 0) Reject("strides has a 0 for axis ", axis, "; wanted steps that move");
    const Sizes direction = Max(Min(stride, 1), -1);
    if (!end) end = direction * kToTheEnd;
    // Going backwards from before the first element gives nothing in Python, where ONNX would start at that element.
    if (begin && !(begin->single() >= 0) && !(stride.single() > 0)) {
      const Sizes is_before = Min(Max((Min(*begin, 0) + DimOf(x, axis)) * -1, 0), 1);
      end = *end - *end * is_before * Max(direction * -1, 0);
    }
    begins.push_back(begin ? *begin : direction * -kToTheEnd);
    ends.push_back(*end);
    strides.push_back(stride);
    axes.push_back(axis);
  }

  Wire Of(const Wire& x) const {
    if (axes.empty()) return x;
    return Op("Slice", {x, Chain(begins).wire(), Chain(ends).wire(), Sizes(axes).wire(), Chain(strides).wire()});
  }

  std::vector<Sizes> begins, ends, strides;
  Shape axes;
};

Wire Indexed(const Wire& x, int64_t axis, const Sizes& index) {
  const std::optional<int64_t> length = DimOf(x, axis).single();
  if (length && index.single() && (*index.single() >= *length || *index.single() < -*length)) {
    Reject("shrink_axis_mask takes element ", *index.single(), " of an axis that has ", *length);
  }
  return Op("Gather", {x, AsScalar(index)}, {IntAttr("axis", axis)});
}

// Axes after the ellipsis count from the end, so the rank need not be known.
Wire Subscripted(const Call& call, const Sizes& begin, const Sizes& end, const std::optional<Sizes>& strides) {
  const Wire& x = call.inputs[0];
  const std::vector<Subscript> subscripts = SubscriptsOf(call, begin);
  ExpectLength(end, std::ssize(subscripts), "end");
  if (strides) ExpectLength(*strides, std::ssize(subscripts), "strides");
  const auto count = [&](Subscript kind) { return std::ranges::count(subscripts, kind); };
  const int64_t axes_read = count(Subscript::kRange) + count(Subscript::kIndex);
  if (x.type.shape && axes_read > RankOf(x)) Reject("begin is for ", axes_read, " axes, but x is ", ToString(x.type));

  SlicedRanges ranges;
  std::vector<std::pair<int64_t, Sizes>> indices;
  Shape new_axes;
  int64_t axis = 0;
  int64_t result_axis = 0;
  for (const auto& [i, subscript] : subscripts | std::views::enumerate) {
    if (subscript == Subscript::kEllipsis) {
      axis -= axes_read;
      result_axis -= count(Subscript::kRange) + count(Subscript::kNewAxis);
    } else if (subscript == Subscript::kNewAxis) {
      new_axes.push_back(result_axis++);
    } else if (subscript == Subscript::kIndex) {
      indices.emplace_back(axis++, begin.At(i));
    } else {
      ranges.Add(x, axis++, HasBit(call, "begin_mask", i) ? std::nullopt : std::optional(begin.At(i)),
                 HasBit(call, "end_mask", i) ? std::nullopt : std::optional(end.At(i)), strides ? strides->At(i) : 1);
      ++result_axis;
    }
  }

  Wire y = ranges.Of(x);
  // Each index removes its axis, which renumbers the later ones if they count from the start.
  for (const auto& [removed, index] : indices | std::views::enumerate) {
    y = Indexed(y, index.first < 0 ? index.first : index.first - removed, index.second);
  }
  return new_axes.empty() ? y : Op("Unsqueeze", {y, Sizes(new_axes).wire()});
}

}  // namespace

// A size of -1 takes the rest of its axis.
Wires Slice(const Call& call) {
  const Sizes offsets = call.InputOrAttr(1, "offsets");
  const Sizes sizes = call.InputOrAttr(2, "size");
  const Wire& x = call.inputs[0];
  ExpectOnePerAxis(x, offsets, "offsets");
  ExpectOnePerAxis(x, sizes, "size");
  const Sizes lengths = sizes - Min(sizes, 0) * (DimsOf(x) - offsets + 1);
  if (!offsets.known() || !sizes.known()) {
    // The check goes into the ends, not after the slice, so that the result is plainly a part of x and its size has a
    // bound.
    const Sizes margins = Chain({offsets, lengths, DimsOf(x) - offsets - lengths});
    const Sizes ends = Checked(offsets + lengths, margins, "the slice must fit in its input");
    return {Op("Slice", {x, offsets.wire(), ends.wire()})};
  }
  const Wire part = Op("Slice", {x, offsets.wire(), (offsets + lengths).wire()});
  // ONNX cuts short a slice that passes the end. Here that is an error, which the reshaping raises.
  return {WithContext([&] { return StrCat("the slice does not fit in ", ToString(x.type)); },
                      [&] { return Reshaped(part, {lengths}); })};
}

Wires StridedSlice(const Call& call) {
  return {Subscripted(call, call.InputOrAttr(1, "begin"), call.InputOrAttr(2, "end"), call.InputOrAttr(3, "strides"))};
}

// With axes it is ONNX's Slice. Nothing says whether the bits of a mask would then count entries or axes.
Wires StridedSliceV2(const Call& call) {
  const Sizes begin(call.inputs[1]);
  const Sizes end(call.inputs[2]);
  const std::optional<Sizes> strides = call.Input(4) ? std::optional(Sizes(call.inputs[4])) : std::nullopt;
  if (!call.Input(3)) return {Subscripted(call, begin, end, strides)};
  call.ExpectDefaults("begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask");
  const Wire axes = Sizes(call.inputs[3]).wire();
  return {Op("Slice", {call.inputs[0], begin.wire(), end.wire(), axes, strides ? strides->wire() : Wire()})};
}

Wires Reverse(const Call& call) {
  const Wire& x = call.inputs[0];
  const Sizes axes = call.InputOrAttr(1, "axis");
  if (DimOf(axes.wire(), 0).single() == 0) return {x};
  const Sizes backwards = axes * 0 - 1;
  const Wire y = Op("Slice", {x, backwards.wire(), (backwards * kToTheEnd).wire(), axes.wire(), backwards.wire()});
  return {axes.known() ? y : Reshaped(y, {DimsOf(x)})};
}

}  // namespace mortise::host::ascend
