// Maxima and averages over windows.
#include <algorithm>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/images.hpp"

namespace mortise::host::ascend {
namespace {

Wires OverImage(const Call& call, const char* op_type, const Attributes& attributes = {}) {
  return AsDeclared(call, Op(op_type, {AsChannelsFirst(call.Number(Precision::kReal), ImageFormat(call))}, attributes));
}

Wires Pool(const Call& call, const char* op_type, Attributes attributes) {
  attributes.push_back(IntsAttr("kernel_shape", SpatialOf(call, "ksize")));
  attributes.push_back(IntsAttr("strides", SpatialOf(call, "strides")));
  return OverImage(call, op_type, attributes);
}

Attributes AutoPad(std::string_view mode) { return {StringAttr("auto_pad", mode == "SAME" ? "SAME_UPPER" : "VALID")}; }

Attributes GivenPads(const Call& call) {
  return {Pads(call, "pads"), IntAttr("ceil_mode", call.Flag("ceil_mode") ? 1 : 0)};
}

Attributes PadsByMode(const Call& call) {
  const std::string_view mode = call.Choice("padding_mode", {"CALCULATED", "SAME", "VALID"});
  return mode == "CALCULATED" ? GivenPads(call) : AutoPad(mode);
}

Wires Average(const Call& call, Attributes attributes, bool counts_padding) {
  attributes.push_back(IntAttr("count_include_pad", counts_padding ? 1 : 0));
  return Pool(call, "AveragePool", attributes);
}

// The windows differ in length. Each is gathered at the greatest length, and what lies past its end counts as 0.
Wire AveragedInto(const Wire& x, int64_t axis, const Sizes& count) {
  const Sizes length = DimOf(x, axis);
  const Sizes windows = Iota(count);
  const Sizes begins = windows * length / count;
  const Sizes ends = CeilDiv((windows + 1) * length, count);
  const Wire positions = Op("Add", {Trailed(begins.wire(), 1), Iota(CeilDiv(length, count) + 1).wire()});
  const Wire gathered = Op("Gather", {x, Op("Min", {positions, (length - 1).wire()})}, {IntAttr("axis", axis)});

  const int64_t later_axes = RankOf(x) - 1 - axis;
  const Wire is_inside = Trailed(Op("Less", {positions, Trailed(ends.wire(), 1)}), later_axes);
  const Wire terms = Op("Where", {is_inside, gathered, ScalarLike(x, 0)});
  const Wire sums = Op("ReduceSum", {terms, Sizes(axis + 1).wire()}, {IntAttr("keepdims", 0)});
  return Op("Div", {sums, Trailed(CastTo((ends - begins).wire(), x.data_type()), later_axes)});
}

}  // namespace

// As in TensorFlow, an average leaves the padding out.
Wires AvgPool(const Call& call) {
  return Pool(call, "AveragePool", AutoPad(call.Choice("padding", {"SAME", "VALID"})));
}
Wires MaxPool(const Call& call) { return Pool(call, "MaxPool", AutoPad(call.Choice("padding", {"SAME", "VALID"}))); }

Wires MaxPoolV3(const Call& call) {
  return call.Flag("global_pooling") ? OverImage(call, "GlobalMaxPool") : Pool(call, "MaxPool", PadsByMode(call));
}

Wires AvgPoolV2(const Call& call) {
  if (call.Flag("global_pooling")) return OverImage(call, "GlobalAveragePool");
  return Average(call, PadsByMode(call), !call.Flag("exclusive"));
}

Wires MaxPool3D(const Call& call) {
  call.ExpectDefaults("pads dilation ceil_mode");
  return MaxPool(call);
}

Wires AvgPool3D(const Call& call) {
  call.ExpectDefaults("divisor_override");
  return Average(call, GivenPads(call), call.Flag("count_include_pad"));
}

// As in Caffe, an average counts the padding, and a ceil_mode of 0 rounds up.
Wires Pooling(const Call& call) {
  const int64_t mode = call.Int("mode");
  if (mode != 0 && mode != 1) Reject("attribute 'mode' is ", mode, "; wanted 0 for the maximum or 1 for the average");
  if (call.Flag("global_pooling")) return OverImage(call, mode == 0 ? "GlobalMaxPool" : "GlobalAveragePool");
  const Shape& dilation = call.Ints("dilation", 4, 1);
  if (std::ranges::count(dilation, dilation[0]) != 4) {
    Throw(Code::kUnsupported, "dilation is ", dilation, "; only four equal entries are implemented");
  }
  Attributes attributes{IntsAttr("kernel_shape", call.Ints("window", 2, 1)),
                        IntsAttr("strides", call.Ints("stride", 2, 1)), Pads(call, "pad"),
                        IntsAttr("dilations", {dilation[0], dilation[0]}),
                        IntAttr("ceil_mode", call.Flag("ceil_mode") ? 0 : 1)};
  if (mode == 1) attributes.push_back(IntAttr("count_include_pad", 1));
  return OverImage(call, mode == 0 ? "MaxPool" : "AveragePool", attributes);
}

Wires GlobalAveragePool(const Call& call) {
  return {Op("ReduceMean", {call.Number(Precision::kReal), SpatialAxes(call).wire()})};
}

// As in PyTorch, the batch is optional.
Wires AdaptiveAvgPool2d(const Call& call) {
  const Sizes counts(call.Ints("output_size", 2, 1), &call.body);
  const Wire x = call.Number(Precision::kReal);
  const int64_t height = ResolveAxis(x, HasChannelsLast(call) ? -3 : -2);
  return {AveragedInto(AveragedInto(x, height, counts.At(0)), height + 1, counts.At(1))};
}

}  // namespace mortise::host::ascend
