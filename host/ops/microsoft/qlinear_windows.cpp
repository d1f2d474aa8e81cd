// Quantised convolution and pooling, which ONNX Runtime's optimiser may turn to channels-last.
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "ops/microsoft/quantized.hpp"
#include "ops/wires.hpp"

namespace mortise::host::quantized {
namespace {

bool IsChannelsLast(const Operator& op) { return op.Int("channels_last", 0) != 0; }

Attributes WindowAttributes(const Operator& op) {
  Attributes attributes = op.attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "channels_last"; });
  return attributes;
}

size_t ImageRank(const Operator& op, const Wire& x, const Wire& weights = {}) {
  const size_t stated = op.Ints("kernel_shape").size();
  const std::optional<Shape>& shape = x.type.shape ? x.type.shape : weights.type.shape;
  if (!shape && stated == 0) Throw(Code::kUnsupported, "with channels last, it needs kernel_shape or a known rank");
  const size_t rank = shape ? shape->size() : stated + 2;
  if (rank < 3) Reject("the image has rank ", rank, "; wanted at least 3");
  return rank;
}

// Applies `compute`, which has its channels first, to an image that has them last.
template <class Compute>
Wire WithChannelsFirst(const Wire& x, size_t rank, const Compute& compute) {
  Shape to_first(rank);
  std::iota(to_first.begin(), to_first.end(), 0);
  Shape to_last = to_first;
  std::rotate(to_first.begin() + 1, to_first.end() - 1, to_first.end());
  std::rotate(to_last.begin() + 1, to_last.begin() + 2, to_last.end());
  return PermuteAxes(compute(PermuteAxes(x, to_first)), to_last);
}

Wires QLinearConv(const Operator& op, const Wires& inputs) {
  const auto convolve = [&](const Wire& x) {
    Wires operands = inputs;
    operands[0] = x;
    return Op("QLinearConv", operands, WindowAttributes(op));
  };
  const Wire& x = inputs[0];
  return {IsChannelsLast(op) ? WithChannelsFirst(x, ImageRank(op, x, inputs[3]), convolve) : convolve(x)};
}

Wires NhwcMaxPool(const Operator& op, const Wires& inputs) {
  const auto pool = [&](const Wire& x) { return Op("MaxPool", {x}, op.attributes); };
  return {WithChannelsFirst(inputs[0], ImageRank(op, inputs[0]), pool)};
}

Wires QLinearAveragePool(const Operator& op, const Wires& inputs) {
  const auto pool = [&](const Wire& x) {
    return QuantizeOutput(Op("AveragePool", {Dequantize(x, inputs[1], inputs[2])}, WindowAttributes(op)), inputs, 3);
  };
  const Wire& x = inputs[0];
  return {IsChannelsLast(op) ? WithChannelsFirst(x, ImageRank(op, x), pool) : pool(x)};
}

// All but the first and the last.
Wire InnerAxes(const Operator& op, const Wire& x) {
  if (x.type.shape) {
    Shape axes(ImageRank(op, x) - 2);
    std::iota(axes.begin(), axes.end(), 1);
    return ExtentList({axes.begin(), axes.end()});
  }
  const Wire rank = Op("Size", {Op("Shape", {x})});
  const Wire one = ScalarLike(rank, 1);
  return Op("Range", {one, Op("Sub", {rank, one}), one});
}

Wires QLinearGlobalAveragePool(const Operator& op, const Wires& inputs) {
  const Wire x = DequantizeInput(inputs, 0);
  const Wire mean = IsChannelsLast(op) ? Op("ReduceMean", {x, InnerAxes(op, x)}) : Op("GlobalAveragePool", {x});
  return {QuantizeOutput(mean, inputs, 3)};
}

}  // namespace

OpDefs QLinearWindowOps() {
  const std::vector bytes = ByteTypes();
  const std::vector float32{DataType::kFloat32};
  return {
      Def("NhwcMaxPool")
          .Ports("x:T", "y:T")
          .Types("T", bytes)
          .Required("kernel_shape", MORTISE_ATTRIBUTE_INTS)
          .Default(StringAttr("auto_pad", "NOTSET"))
          .Default(IntAttr("ceil_mode", 0))
          .Optional("dilations", MORTISE_ATTRIBUTE_INTS)
          .Optional("pads", MORTISE_ATTRIBUTE_INTS)
          .Optional("strides", MORTISE_ATTRIBUTE_INTS)
          .Decompose(NhwcMaxPool)
          .Cases({{"kernel_shape=[2,2], strides=[2,2] | T[2,7,5,3]<100",
                   "kernel_shape=[3,2], pads=[1,0,1,1], dilations=[1,2] | T[1,7,6,17]<100"}}),
      Def("QLinearAveragePool")
          .Ports("X:T x_scale:F x_zero_point?:T y_scale:F y_zero_point?:T", "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Required("kernel_shape", MORTISE_ATTRIBUTE_INTS)
          .Default(StringAttr("auto_pad", "NOTSET"))
          .Default(IntAttr("ceil_mode", 0))
          .Default(IntAttr("channels_last", 0))
          .Default(IntAttr("count_include_pad", 0))
          .Optional("pads", MORTISE_ATTRIBUTE_INTS)
          .Optional("strides", MORTISE_ATTRIBUTE_INTS)
          .Decompose(QLinearAveragePool)
          .Is(Trait::kQuantizes)
          .Cases({{"kernel_shape=[2,2], strides=[2,2] | T[2,3,5,7]<100 f32(0.05) T(50) f32(0.03) T(40)",
                   "kernel_shape=[3,3], pads=[1,1,1,1] | T[1,6,5,7]<100 f32(0.05) _ f32(0.06)"}}),
      Def("QLinearConv")
          .Ports("x:T1 x_scale:F x_zero_point:T1 w:T2 w_scale:F w_zero_point:T2 y_scale:F y_zero_point:T3 B?:T4",
                 "y:T3")
          .Types("T1", bytes)
          .Types("T2", bytes)
          .Types("T3", bytes)
          .Types("T4", {DataType::kInt32})
          .Types("F", float32)
          .Default(StringAttr("auto_pad", "NOTSET"))
          .Default(IntAttr("channels_last", 0))
          .Default(IntAttr("group", 1))
          .Optional("dilations", MORTISE_ATTRIBUTE_INTS)
          .Optional("kernel_shape", MORTISE_ATTRIBUTE_INTS)
          .Optional("pads", MORTISE_ATTRIBUTE_INTS)
          .Optional("strides", MORTISE_ATTRIBUTE_INTS)
          .Decompose(QLinearConv)
          .Is(Trait::kQuantizes)
          .Cases({{"| T[2,4,5,4]<100 f32(0.05) T(50) ci8[3,4,3,3] f32(0.25) i8(0) f32(0.3) T(60)",
                   "pads=[1,1,1,1], group=2 | T[1,4,5,4]<100 f32(0.05) T(50) ci8[6,2,3,3] cf32[6]+ i8(0) f32(3) T(60) "
                   "ci32[6]*"}}),
      Def("QLinearGlobalAveragePool")
          .Ports("X:T x_scale:F x_zero_point:T y_scale:F y_zero_point:T", "Y:T")
          .Types("T", bytes)
          .Types("F", float32)
          .Default(IntAttr("channels_last", 0))
          .Decompose(QLinearGlobalAveragePool)
          .Is(Trait::kQuantizes)
          .Cases({{"| T[2,3,5,7]<100 f32(0.05) T(50) f32(0.01) T(40)",
                   "| T[2,17,9]<100 f32(0.05) T(50) f32(0.02) T(40)"}}),
  };
}

}  // namespace mortise::host::quantized
