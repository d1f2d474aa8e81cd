// Normalisations. Most also give their statistics, which ONNX's operators keep to themselves, so they are spelled out.
#include <ranges>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/images.hpp"
#include "ops/operands.hpp"

namespace mortise::host::ascend {
namespace {

Wire MeanSquare(const Wire& x, const Sizes& axes) { return Op("ReduceMean", {Op("Mul", {x, x}), axes.wire()}); }

Wire Deviation(const Wire& variance, float epsilon) {
  return Op("Sqrt", {Op("Add", {variance, ScalarLike(variance, epsilon)})});
}

struct Standardized {
  Wire x, mean, variance;  // The statistics keep the axes, with size 1.
};

Standardized Standardize(const Wire& x, const Sizes& axes, float epsilon) {
  const Wire mean = Op("ReduceMean", {x, axes.wire()});
  const Wire centred = Op("Sub", {x, mean});
  const Wire variance = MeanSquare(centred, axes);
  return {Op("Div", {centred, Deviation(variance, epsilon)}), mean, variance};
}

Wire ScaledAndOffset(const Wire& x, const Wire& scale, const Wire& offset) {
  return Op("Add", {Op("Mul", {x, scale}), offset});
}

// Over the last axes of x, as many as gamma has. Gives y, and the reciprocal of the root mean square.
Wires RmsNormalized(const Call& call, const Wire& x, const Wire& gamma) {
  const int64_t count = RankOf(gamma);
  if (count == 0 || (x.type.shape && count > RankOf(x))) {
    Reject("gamma is ", ToString(gamma.type), "; wanted one or more of the last axes of ", ToString(x.type));
  }
  if (x.type.shape) RequireShape(gamma, "gamma", Shape(x.type.shape->end() - count, x.type.shape->end()));
  const Sizes axes(std::ranges::to<Shape>(std::views::iota(-count, int64_t{0})));
  const Wire deviation = Deviation(MeanSquare(x, axes), call.Float("epsilon"));
  return {Op("Mul", {Op("Div", {x, deviation}), gamma}), Op("Reciprocal", {deviation})};
}

}  // namespace

// The shape of gamma already says what begin_params_axis does.
Wires LayerNorm(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  const auto axes = std::views::iota(ResolveAxis(x[0], call.Int("begin_norm_axis")), RankOf(x[0]));
  const auto [y, mean, variance] = Standardize(x[0], Sizes(std::ranges::to<Shape>(axes)), call.Float("epsilon"));
  return {ScaledAndOffset(y, x[1], x[2]), mean, variance};
}

Wires RmsNorm(const Call& call) {
  const Wires x = call.Promoted(2, Precision::kReal);
  return RmsNormalized(call, x[0], x[1]);
}

Wires AddRmsNorm(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  if (x[0].type.shape) RequireShape(x[1], "x2", *x[0].type.shape);
  const Wire sum = Op("Add", {x[0], x[1]});
  Wires results = RmsNormalized(call, sum, x[2]);
  results.push_back(sum);
  return results;
}

Wires BNInfer(const Call& call) {
  const Wires x = call.Promoted(5, Precision::kReal);
  const Wire deviation = Deviation(PerChannel(call, x[4], "variance"), call.Float("epsilon"));
  const Wire factor = Op("Div", {PerChannel(call, x[1], "scale"), deviation});
  const Wire centred = Op("Sub", {x[0], PerChannel(call, x[3], "mean")});
  return {InOutputOrder(call, ScaledAndOffset(centred, factor, PerChannel(call, x[2], "offset")))};
}

// For inference, the other outputs repeat the statistics twice. The last has one element that means nothing.
Wires BatchNorm(const Call& call) {
  if (call.Flag("is_training")) Throw(Code::kUnsupported, "is_training is true; only false is implemented");
  const Wire mean = call.Port("mean");
  const Wire variance = call.Port("variance");
  if (!mean || !variance) Reject("mean or variance is left out, but both are required when is_training is false");
  return {BNInfer(call)[0], mean, variance, mean, variance, Filled(mean, 0, 1)};
}

Wires InstanceNorm(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  const auto [y, mean, variance] = Standardize(x[0], SpatialAxes(call), call.Float("epsilon"));
  const Wire result = ScaledAndOffset(y, PerChannel(call, x[1], "gamma"), PerChannel(call, x[2], "beta"));
  return {InOutputOrder(call, result), mean, variance};
}

// The statistics are flat lists, with the groups of one image side by side.
Wires GroupNorm(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  const bool is_last = HasChannelsLast(call);
  const int64_t groups = call.Int("num_groups", 1, INT32_MAX);
  const Sizes batch = DimOf(x[0], 0);
  const Sizes channels = DimOf(x[0], is_last ? -1 : 1);
  if (channels.single().value_or(0) % groups != 0) {
    Reject("attribute 'num_groups' is ", groups, ", which does not divide the ", *channels.single(), " channels");
  }
  const Wire grouped = is_last ? Reshaped(x[0], {batch, DimsOf(x[0], 1, -1).Product(), groups, channels / groups})
                               : Reshaped(x[0], {batch, groups, channels / groups, DimsOf(x[0], 2).Product()});
  const auto [y, mean, variance] = Standardize(grouped, Sizes(Shape{is_last ? 1 : 2, 3}), call.Float("eps"));
  const Wire result =
      ScaledAndOffset(Reshaped(y, {DimsOf(x[0])}), PerChannel(call, x[1], "gamma"), PerChannel(call, x[2], "beta"));
  return {InOutputOrder(call, result), Reshaped(mean, {batch * groups}), Reshaped(variance, {batch * groups})};
}

// As in TensorFlow, eps is the least sum of squares.
Wires L2Normalize(const Call& call) {
  if (call.Ints("axis").empty()) Throw(Code::kUnsupported, "axis is []; only a list of one or more is implemented");
  const Wire x = call.Number(Precision::kReal);
  const Wire sum = Op("ReduceSum", {Op("Mul", {x, x}), Sizes(call.Ints("axis")).wire()});
  return {Op("Div", {x, Op("Sqrt", {Op("Max", {sum, ScalarLike(x, call.Float("eps"))})})})};
}

// ONNX divides alpha by the size of the window, and TensorFlow does not.
Wires Lrn(const Call& call) {
  call.ExpectDefaults("norm_region");
  const int64_t size = 2 * call.Int("depth_radius", 0, INT32_MAX / 2) + 1;
  const Attributes attributes{IntAttr("size", size), FloatAttr("alpha", call.Float("alpha") * static_cast<float>(size)),
                              FloatAttr("beta", call.Float("beta")), FloatAttr("bias", call.Float("bias"))};
  return AsDeclared(call, Op("LRN", {AsChannelsFirst(call.Number(Precision::kReal), ImageFormat(call))}, attributes));
}

}  // namespace mortise::host::ascend
