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

constexpr std::string_view kGroups = "G=1; group=2, G=2; group=G, C=1, M=1; group=G, C=1, M=2";
constexpr std::string_view kPads = R"(; pads=[1,1,1,1]; pads=[0,1,1,0]; pads=[2,0,1,2]; auto_pad="SAME_UPPER"; )"
                                   R"(auto_pad="SAME_LOWER"; auto_pad="VALID")";
constexpr std::string_view kStrides = "; strides=[2,2]; strides=[1,3]; strides=[2,1]";
constexpr std::string_view kDilations = "; dilations=[2,2]; dilations=[1,2]; dilations=[3,1]";

// The nodes have X, W and any other operands in terms of the letters below, and R and S for the kernel.
Recipe ConvCases(std::vector<std::string_view> nodes) {
  return {.nodes = std::move(nodes),
          .sizes = "N=2, G=5, C=3, M=4, H=6, W=7",
          .settings = {"R=3, S=3; R=1, S=1; R=3, S=2; R=2, S=2; R=5, S=5; R=1, S=7; R=7, S=7, H=9, W=12", kGroups,
                       kPads, kStrides, kDilations, "; kernel_shape=[R,S]"},
          .spreads_nan = true};
}

Recipe ConvCasesOfOneAxis(std::string_view node) {
  return {.nodes = {node},
          .sizes = "N=2, G=5, C=3, M=4, W=9",
          .settings = {"S=3; S=1; S=4", kGroups,
                       R"(; pads=[1,1]; pads=[2,0]; auto_pad="SAME_UPPER"; auto_pad="SAME_LOWER")", "; strides=[2]",
                       "; dilations=[2]; dilations=[5], W=19"}};
}

// The image grows with the kernel. Strides of the kernel's size, as in a patch embedding, keep the longest affordable.
Recipe ConvCasesOfLongKernels() {
  return {.nodes = {"strides=[R,S] | T[1,2,2*R,2*S] cT[3,2,R,S]/2*R*S cT[3]",
                    "| T[1,2,2*R,2*S] cT[3,2,R,S]/2*R*S cT[3]", "group=2 | T[1,2,2*R,2*S] cT[2,1,R,S]/R*S cT[2]",
                    "strides=[S] | T[1,2,3*S] cT[3,2,S]/2*S cT[3]", "| T[1,2,2*S] cT[3,2,S]/2*S cT[3]"},
          .sizes = "R=11, S=9"};
}

Recipe ConvCasesOfThreeAxes() {
  return {.nodes = {"| T[1,G*C,D,H,W] cT[G*M,C,2,3,S]/6*C*S cT[G*M]"},
          .sizes = "G=3, C=2, M=3, D=4, H=5, W=3",
          .settings = {"S=1; S=2", "G=1; group=2, G=2", R"(; pads=[1,0,1,0,2,1]; auto_pad="SAME_LOWER")",
                       "; strides=[2,1,2]", "; dilations=[2,1,1]"}};
}

// The last node has scales and zero points for each channel.
Recipe QLinearConvCases() {
  Recipe recipe = ConvCases(
      {"| T[N,G*C,H,W]! f32(0.05) T(110) ci8[G*M,C,R,S]! cf32[]+/C*R*S i8(0) f32(7) T(60) ci32[G*M]!*",
       "| T[N,G*C,H,W]! f32(0.05) T(110) cT[G*M,C,R,S]! cf32[]+/C*R*S T(120) f32(13) T(60) ci32[G*M]!*",
       "| T[N,G*C,H,W]! f32(0.05) T(0) ci8[G*M,C,R,S]! cf32[G*M]+/C*R*S i8(0) f32(11) T(0) ci32[G*M]!*",
       "| T[N,G*C,H,W]! f32(0.05) T(110) ci8[G*M,C,R,S]! cf32[G*M]+/C*R*S ci8[G*M] f32(7) T(60) ci32[G*M]!*"});
  recipe.spreads_nan = false;
  return recipe;
}

Recipe PoolCases(std::vector<std::string_view> nodes) {
  return {.nodes = std::move(nodes),
          .sizes = "N=2, C=3, H=6, W=7",
          .settings = {"kernel_shape=[3,3]; kernel_shape=[2,2]; kernel_shape=[3,2]; kernel_shape=[5,5]; "
                       "kernel_shape=[1,1]; kernel_shape=[H,W]",
                       kPads, kStrides, kDilations}};
}

}  // namespace

OpDefs WindowOps() {
  using enum Trait;
  const Recipe pool = PoolCases({"| T[N,C,H,W]", "| T[0,C,H,W]"});
  const Recipe other_pool{{"kernel_shape=[3] | T[2,3,9]", "kernel_shape=[3], strides=[2], pads=[1,2] | T[2,3,9]",
                           "kernel_shape=[2,2,2] | T[1,2,3,4,5]",
                           "kernel_shape=[2,3,2], strides=[2,1,2], pads=[1,0,1,0,2,1] | T[1,2,3,4,5]"}};
  const Recipe global_pool{
      {"| T[2,3,7,5]", "| T[2,17,9]", "| T[1,2,3,4,5]", "| T[1,3,1,1]", "| T[0,3,2,2]", "| T[1,32,33,31]"}};
  return {
      Def("AveragePool")
          .Infer(InferPool)
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(PoolWork)
          .Cases(pool)
          .Cases(other_pool),
      Def("CausalConvWithState").Bounds(bounds::Convolution),
      Def("Col2Im").Bounds(bounds::GrowsWithSizesIn<1>),
      Def("Conv")
          .Infer(InferConv<1>)
          .Bounds(bounds::Convolution)
          .Work(ConvWork<1>)
          .Cases(
              ConvCases({"| T[N,G*C,H,W] cT[G*M,C,R,S]/C*R*S cT[G*M]", "| T[0,G*C,H,W] cT[G*M,C,R,S]/C*R*S cT[G*M]"}))
          .Cases(ConvCasesOfOneAxis("| T[N,G*C,W] cT[G*M,C,S]/C*S cT[G*M]"))
          .Cases(ConvCasesOfThreeAxes())
          .Cases(ConvCasesOfLongKernels()),
      Def("ConvInteger")
          .Infer(InferConv<1>)
          .Bounds(bounds::Convolution)
          .Work(ConvWork<1>)
          .Cases(ConvCases(
              {"| T[N,G*C,H,W]! ci8[G*M,C,R,S]! T(110) i8(3)", "| T[N,G*C,H,W]! cT[G*M,C,R,S]! T(110) cT[G*M]!"}))
          .Cases(ConvCasesOfOneAxis("| T[N,G*C,W]! cT[G*M,C,S]! T(110) T(3)")),
      Def("ConvTranspose")
          .Infer(InferConvTranspose)
          .Bounds(bounds::Convolution)
          .Work(ConvTransposeWork)
          .Cases({.nodes = {"| T[N,G*C,H,W] cT[G*C,M,R,S]/C*R*S cT[G*M]"},
                  .sizes = "N=2, G=5, C=3, M=2, H=4, W=5",
                  .settings = {"R=3, S=3; R=2, S=2; R=4, S=4; R=3, S=2", kGroups,
                               R"(; pads=[1,1,1,1]; pads=[1,0,0,1]; auto_pad="SAME_UPPER"; auto_pad="SAME_LOWER")",
                               "; strides=[2,2]; strides=[2,3], output_padding=[1,1]; strides=[2,1]", kDilations}})
          .Cases(ConvCasesOfOneAxis("| T[N,G*C,W] cT[G*C,M,S]/C*S cT[G*M]")),
      Def("DeformConv").Infer(InferConv<1>).Bounds(bounds::Convolution).Work(ConvWork<1>),
      Def("GlobalAveragePool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("GlobalLpPool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("GlobalMaxPool").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(global_pool),
      Def("LpPool").Infer(InferPool).Bounds(bounds::GrowsWithFirstInput).Work(PoolWork).Cases(pool).Cases(other_pool),
      Def("MaxPool")
          .Infer(InferPool)
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(PoolWork)
          .Cases(PoolCases({"| T[N,C,H,W]", "| T[0,C,H,W]", "| T[N,C,H,W] | 2"}))
          .Cases(other_pool),
      Def("MaxRoiPool").Bounds(bounds::GrowsWithInputs),
      Def("MaxUnpool").Bounds(bounds::GrowsWithSizesIn<2>),
      Def("QLinearConv")
          .Is(kQuantizes)
          .Infer(InferConv<3>)
          .Bounds(bounds::Convolution)
          .Work(ConvWork<3>)
          .Cases(QLinearConvCases())
          .Cases(ConvCasesOfOneAxis(
              "| T[N,G*C,W]! f32(0.05) T(110) ci8[G*M,C,S]! cf32[G*M]+/C*S i8(0) f32(7) T(60) ci32[G*M]!*")),
      Def("RoiAlign").Bounds(bounds::GrowsWithInputs),
  };
}

}  // namespace mortise::host
