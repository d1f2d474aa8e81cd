// Convolution and pooling.
#include <algorithm>

#include "base/error.hpp"
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// Opset 22 wrote down what runtimes had always done: ceil_mode drops a last window that starts in the padding.
void InferPool(Inference& node) { node.ApplySchemaRule(node.op().Find("ceil_mode") != nullptr ? 22 : 0); }

// The rule's division rounds towards zero, which makes one output of a kernel that overhangs by less than a stride.
void CheckKernelFits(const Operator& op, const Shape& image, const Shape& weights) {
  if (weights.size() != image.size() || op.String("auto_pad").contains("SAME")) return;
  const auto listed = [&](const char* name, size_t index, int64_t fallback) -> double {
    const Span<const int64_t> values = op.Ints(name);
    return static_cast<double>(index < values.size() ? values[index] : fallback);
  };
  for (size_t axis = 2; axis < image.size(); ++axis) {
    if (image[axis] < 0 || weights[axis] < 0) continue;
    const double reach = static_cast<double>(weights[axis] - 1) * listed("dilations", axis - 2, 1) + 1;
    const double pads = listed("pads", axis - 2, 0) + listed("pads", image.size() - 2 + axis - 2, 0);
    if (reach > static_cast<double>(image[axis]) + pads) {
      Reject("a kernel of shape ", weights, " does not fit axis ", axis, " of an image of shape ", image,
             " with its padding");
    }
  }
}

template <size_t WeightsInput>
void InferConv(Inference& node) {
  node.ApplySchemaRule();
  if (node.ShapeOf(0) != nullptr && node.ShapeOf(WeightsInput) != nullptr)
    CheckKernelFits(node.op(), *node.ShapeOf(0), *node.ShapeOf(WeightsInput));
}

void InferConvTranspose(Inference& node) {
  node.ApplySchemaRule();
  if (node.ShapeOf(0) == nullptr || !node.outputs[0].shape) return;
  const Operator& op = node.op();
  const Shape& input = *node.ShapeOf(0);
  Shape& output = *node.outputs[0].shape;
  // The rule stops at the first axis on which output_shape is smaller than the input.
  if (const Span<const int64_t> asked = op.Ints("output_shape"); !asked.empty()) {
    if (output.size() < 2 || output.size() >= input.size() || asked.size() + 2 != input.size()) return;
    if (std::ranges::min(asked) < 0) Reject("output_shape is ", asked, "; wanted no negative size");
    output.resize(2);
    output.append_range(asked);
    return;
  }
  // With SAME padding the standard makes the output `strides` times the input, but its rule adds output_padding.
  if (!op.String("auto_pad").contains("SAME") || input.size() != output.size()) return;
  const Span<const int64_t> strides = op.Ints("strides");
  for (size_t axis = 2; axis < output.size(); ++axis) {
    const int64_t stride = axis - 2 < strides.size() ? strides[axis - 2] : 1;
    if (output[axis] > 0) output[axis] = std::min(output[axis], input[axis] * stride);
  }
}

template <size_t WeightsInput>
WorkPerElement ConvWork(const OperandSizes& sizes) {
  return {.products = sizes.Input(WeightsInput) / std::max(sizes.Dim(WeightsInput, 0), 1.0)};
}

WorkPerElement ConvTransposeWork(const OperandSizes& sizes) {
  return {.products = sizes.Input(0) * ConvWork<1>(sizes).products / sizes.Output()};
}

WorkPerElement PoolWork(const OperandSizes& sizes) {
  return {.terms = std::ranges::fold_left(sizes.op().Ints("kernel_shape"), 1.0, std::multiplies<double>())};
}

}  // namespace

OpDefs WindowOps() {
  using enum Trait;
  const Recipe conv{{"| T[1,3,7,5] cT[4,3,3,3]", "pads=[1,1,1,1] | T[2,3,7,5] T[4,3,3,3] T[4]",
                     "pads=[0,1,2,1], strides=[2,1] | T[1,17,7,9] cT[19,17,3,2] cT[19]",
                     "dilations=[2,1] | T[1,3,9,5] cT[4,3,3,3]",
                     "group=3, pads=[1,1,1,1] | T[1,3,7,5] cT[3,1,3,3] cT[3]", "group=2 | T[1,4,5,5] cT[6,2,3,3]",
                     "auto_pad=\"SAME_UPPER\", strides=[2,2] | T[1,3,6,7] cT[4,3,3,2]",
                     "auto_pad=\"SAME_LOWER\" | T[1,3,6,7] cT[4,3,2,2]", "kernel_shape=[1,1] | T[2,5,1,1] cT[3,5,1,1]",
                     "pads=[1,0] | T[2,3,9] cT[4,3,3]", "| T[1,2,4,5,3] cT[3,2,2,3,1]", "| T[0,3,5,5] cT[4,3,3,3]",
                     "pads=[1,1,1,1] | T[1,32,19,17] cT[32,32,3,3] cT[32]"}};
  const Recipe pool{
      {"kernel_shape=[2,2] | T[1,3,7,5]", "kernel_shape=[3,3], pads=[1,1,1,1], strides=[2,2] | T[2,17,8,6]",
       "kernel_shape=[3,2], pads=[0,1,2,0] | T[1,3,7,5]", "kernel_shape=[2,2], dilations=[2,1] | T[1,3,7,5]",
       "kernel_shape=[3,2], auto_pad=\"SAME_LOWER\", strides=[2,1] | T[1,3,6,5]", "kernel_shape=[3] | T[2,3,9]",
       "kernel_shape=[2,2,2] | T[1,2,3,4,5]", "kernel_shape=[2,2] | T[0,3,4,4]", "kernel_shape=[3,3] | T[1,32,33,31]"}};
  const Recipe global_pool{
      {"| T[2,3,7,5]", "| T[2,17,9]", "| T[1,2,3,4,5]", "| T[1,3,1,1]", "| T[0,3,2,2]", "| T[1,32,33,31]"}};
  return {
      Def("AveragePool").Infer(InferPool).Bounds(bounds::GrowsWithFirstInput).Work(PoolWork).Cases(pool),
      Def("CausalConvWithState").Bounds(bounds::Convolution),
      Def("Col2Im").Bounds(bounds::GrowsWithSizesIn<1>),
      Def("Conv").Infer(InferConv<1>).Bounds(bounds::Convolution).Work(ConvWork<1>).Cases(conv),
      Def("ConvInteger").Infer(InferConv<1>).Bounds(bounds::Convolution).Work(ConvWork<1>).Cases(conv),
      Def("ConvTranspose")
          .Infer(InferConvTranspose)
          .Bounds(bounds::Convolution)
          .Work(ConvTransposeWork)
          .Cases({{"| T[1,3,4,5] cT[3,2,3,3]",
                   "strides=[2,3], pads=[1,0,0,1], output_padding=[1,1] | T[2,3,4,5] T[3,2,3,3] T[2]",
                   "group=2, dilations=[2] | T[1,4,5] cT[4,3,2]"}}),
      Def("DeformConv").Infer(InferConv<1>).Bounds(bounds::Convolution).Work(ConvWork<1>),
      Def("GlobalAveragePool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("GlobalLpPool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("GlobalMaxPool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("LpPool").Infer(InferPool).Bounds(bounds::GrowsWithFirstInput).Work(PoolWork).Cases(pool),
      Def("MaxPool")
          .Infer(InferPool)
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(PoolWork)
          .Cases(pool)
          .Cases({{"kernel_shape=[2,2] | T[1,3,7,5] | 2"}}),
      Def("MaxRoiPool").Bounds(bounds::GrowsWithInputs),
      Def("MaxUnpool").Bounds(bounds::GrowsWithSizesIn<2>),
      Def("QLinearConv")
          .Is(kQuantizes)
          .Infer(InferConv<3>)
          .Bounds(bounds::Convolution)
          .Work(ConvWork<3>)
          .Cases({{"| T[1,3,5,5] f32(0.5) T(1) cT[2,3,2,2] f32(0.25) T(2) f32(0.125) T(3)"}}),
      Def("RoiAlign").Bounds(bounds::GrowsWithInputs),
  };
}

}  // namespace mortise::host
