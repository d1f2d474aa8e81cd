// Shapes, views, and operators that rearrange or resample elements.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// Exporters start a cache from a placeholder, and ONNX Runtime passes over it: an input with no length along the axis
// may have any sizes on the others. So only an input that is known to have a length says what those are.
void InferConcat(Inference& node) {
  const Shape* first = node.ShapeOf(0);
  const int64_t rank = first != nullptr ? std::ssize(*first) : 0;
  const int64_t given_axis = node.op().Int("axis", 1);
  if (given_axis < -rank || given_axis >= rank) return node.ApplySchemaRule();
  const int64_t axis = given_axis < 0 ? given_axis + rank : given_axis;

  bool has_length = false;
  Shape agreed = *first;  // If no input has a length, the output is like the first.
  for (size_t input = 0; node.TypeOf(input) != nullptr; ++input) {
    const Shape* shape = node.ShapeOf(input);
    if (shape == nullptr || std::ssize(*shape) != rank) return node.ApplySchemaRule();
    const int64_t length = (*shape)[axis];
    has_length = has_length || length > 0;
    if (length > 0) continue;
    Shape shown(rank, MORTISE_UNKNOWN);
    shown[axis] = length;
    node.ShowType(input, {node.TypeOf(input)->data_type, std::move(shown)});
    for (int64_t i = 0; length != 0 && i < rank; ++i) {
      if ((*shape)[i] != agreed[i]) agreed[i] = MORTISE_UNKNOWN;
    }
  }
  node.ApplySchemaRule();
  if (has_length || !node.outputs[0].shape) return;
  agreed[axis] = node.outputs[0].shape->at(axis);
  node.outputs[0].shape = std::move(agreed);
}

// With no lengths, or an empty list of them, the parts are equal. From opset 18 on the standard wants num_outputs to
// say so, but converters that raise a model's opset leave it out.
void InferSplit(Inference& node) {
  const Shape* lengths = node.ShapeOf(1);
  const bool has_lengths = node.TypeOf(1) != nullptr && (lengths == nullptr || *lengths != Shape{0});
  if (node.op().version < 13 || has_lengths || node.op().Find("num_outputs") != nullptr) return node.ApplySchemaRule();
  ValueType part = *node.TypeOf(0);
  if (part.shape) {
    const size_t axis = bounds::ResolveAxis(node.op().Int("axis", 0), part.shape->size());
    const int64_t count = std::ssize(node.outputs);
    int64_t& size = (*part.shape)[axis];
    if (size > 0 && size % count != 0)
      Reject("an axis of size ", size, " does not split evenly into ", count, " parts");
    if (size > 0) size /= count;
  }
  std::ranges::fill(node.outputs, part);
}

void InferExpand(Inference& node) {
  ShowAsVector(node, 1);
  node.ApplySchemaRule();
}

// The axes may be int32, but libonnx's rule reads only int64.
void InferPad(Inference& node) {
  constexpr size_t kAxes = 3;
  ShowAsVector(node, 1);
  const ValueType* type = node.TypeOf(kAxes);
  if (const Tensor* axes = type != nullptr && type->data_type == DataType::kInt32 ? node.DataOf(kAxes) : nullptr) {
    const Shape wide(axes->elements<int32_t>().begin(), axes->elements<int32_t>().end());
    node.ShowData(kAxes, Tensor::Of<int64_t>(DataType::kInt64, axes->shape(), wide));
  }
  node.ApplySchemaRule();
}

// Older versions of the rule give up without the shape's values, though its length is the rank.
void InferReshape(Inference& node) {
  node.ApplySchemaRule();
  const Shape* of_shape = node.ShapeOf(1);
  if (node.outputs[0].shape || of_shape == nullptr || of_shape->size() != 1) return;
  if (const int64_t rank = (*of_shape)[0]; rank > 0 && rank <= kMaxRank)
    node.outputs[0].shape.emplace(rank, MORTISE_UNKNOWN);
}

// The float32 nearest to 0.7 is below it, so the rule's exact product makes 447 of 640. Runtimes round that to 448.
void InferUpsample(Inference& node) {
  node.ApplySchemaRule();
  if (node.ShapeOf(0) == nullptr || !node.outputs[0].shape) return;
  const Operator& op = node.op();
  const Shape& input = *node.ShapeOf(0);
  Shape& output = *node.outputs[0].shape;
  const size_t position = op.version < 11 ? 1 : 2;
  const Tensor* scales = node.ShapeOf(position) != nullptr ? node.DataOf(position) : op.Find("scales");
  if (scales == nullptr || scales->data_type() != DataType::kFloat32 || input.size() != output.size()) return;
  const Span<const int64_t> axes = op.Ints("axes");
  for (size_t i = 0; i < scales->size(); ++i) {
    const size_t axis = i >= axes.size() ? i : static_cast<size_t>(axes[i] + (axes[i] < 0 ? std::ssize(input) : 0));
    const float scale = scales->elements<float>()[i];
    if (axis >= output.size() || output[axis] < 0 || std::trunc(scale) == scale) continue;
    const auto next = static_cast<double>(output[axis]) + 1;
    if (static_cast<float>(static_cast<double>(input[axis]) * scale) == next) ++output[axis];
  }
}

// libonnx's rule rejects scales or sizes whose length is not known yet.
void InferResize(Inference& node) {
  const auto is_open = [&](size_t input) {
    return node.TypeOf(input) != nullptr && !node.TypeOf(input)->has_static_shape();
  };
  ShowAsVector(node, 3);
  is_open(2) || is_open(3) ? RankOfFirstInput(node) : InferUpsample(node);
}

// Before opset 11 the rule passes over an axis that is negative or out of range.
void InferUnsqueeze(Inference& node) { node.ApplySchemaRule(/*opset=*/11); }

// As for the reductions, an empty list of axes is no list.
void InferSqueeze(Inference& node) {
  if (node.op().Ints("axes").empty()) node.HideAttribute("axes");
  InferUnsqueeze(node);
}

}  // namespace

OpDefs MovementOps() {
  using enum Trait;
  const Recipe squeeze{{"| T[3,1,7] i64{1}", "axes=[1] | T[3,1,7]"}};
  const Recipe repeat{{"| T[3,1] i64{1,5}", "| T[1] i64{2,3,1}", "| T[1,1] i64{0,2}"}};
  const Recipe block{.nodes = {"blocksize=B | T[N,B*B*C,B*H,B*W]"},
                     .sizes = "N=2, C=2, H=2, W=3",
                     .settings = {"B=2; B=3", R"(; mode="CRD")"}};
  return {
      Def("AffineGrid").Bounds(bounds::GrowsWithSizesIn<1>),
      Def("CenterCropPad").Bounds(bounds::GrowsWithSizesIn<1>),
      Def("Concat")
          .Is(kMovesElements)
          .Infer(InferConcat)
          .Bounds(bounds::Concat)
          .Cases({{"axis=0 | T[3,7] T[2,7]", "axis=1 | T[2,17,3,5] T[2,1,3,5] cT[2,4,3,5]", "axis=-1 | T[2,3] T[2,0]",
                   "axis=0 | T[67]", "axis=1 | T[33,517] T[33,514]"}}),
      Def("DepthToSpace").Is(kMovesElements).Bounds(bounds::GrowsWithFirstInput).Cases(block),
      Def("Expand").Is(kMovesElements).Infer(InferExpand).Bounds(bounds::Expand).Cases(repeat),
      Def("Flatten").Is(kView).Bounds(bounds::Flatten).Cases(AnyShapeCases()),
      Def("GridSample")
          .Bounds(bounds::GrowsWithInputs)
          .Cases({.nodes = {"| T[1,2,3,5] T[1,4,3,2]"}, .keeps_sizes = true}),
      Def("Identity").Is(kView).RunsOnHost(HostOp::kPassOn).Bounds(bounds::Identity).Cases(UnaryCases()),
      Def("Pack")
          .Bounds(bounds::GrowsWithFirstInput)
          .Cases({{"bits=3 | u8[3,7]<8", "radix=3, group_size=5, axis=0, output_type=12 | u8[67,2]<3"}}),
      Def("Pad")
          .Is(kMovesElements)
          .Infer(InferPad)
          .Bounds(bounds::Pad)
          .Cases({{"| T[3,7] i64{1,0,2,3}", "| T[3,7] i64{1,0,2,3} T(2)", "mode=\"reflect\" | T[3,7] i64{1,2,2,3}",
                   "mode=\"edge\" | T[3,7] i64{1,0,2,3}", "pads=[1,0,2,3] | T[3,7]"}}),
      Def("Reshape")
          .Is(kView)
          .Infer(InferReshape)
          .Bounds(bounds::Reshape)
          .Cases(
              {.nodes = {"| T[A,B,C] i64{C,A*B}", "| T[A,B,C] i64{0,-1}", "| T[1] i64{}"}, .sizes = "A=2, B=3, C=4"}),
      Def("Resize")
          .Infer(InferResize)
          .Bounds(bounds::Resize)
          .Cases(
              {.nodes = {"| T[N,C,H,W] _ f32{1,1,2,2}", "| T[N,C,H,W] _ _ i64{N,C,2*H,4*W}",
                         "| T[N,C,2*H,4*W] _ f32{1,1,0.5,0.25}", "| T[N,C,H,W] f32{1,1,2,2}"},
               .sizes = "N=2, C=2, H=3, W=5",
               .settings =
                   {R"(; mode="linear"; mode="cubic"; nearest_mode="floor"; nearest_mode="round_prefer_ceil")",
                    R"(; coordinate_transformation_mode="asymmetric"; coordinate_transformation_mode="pytorch_half_pixel")"}})
          // Where a position is not exact in float32, right results drift apart along a long axis.
          .Cases({.nodes = {"| T[1,2,3,5] _ _ i64{1,2,7,4}", "| T[1,2,3,5] _ f32{1,1,1.5,3}"},
                  .settings = {R"(mode="linear"; mode="cubic")", R"(; coordinate_transformation_mode="align_corners")"},
                  .keeps_sizes = true}),
      Def("Shape").Is(kReadsOnlyShape).Bounds(bounds::ShapeOf).Cases(AnyShapeCases()),
      Def("Size").Is(kReadsOnlyShape).Bounds(bounds::SizeOf).Cases(AnyShapeCases()),
      Def("SpaceToDepth").Is(kMovesElements).Bounds(bounds::GrowsWithFirstInput).Cases(block),
      Def("Split")
          .Is(kMovesElements)
          .Infer(InferSplit)
          .Bounds(bounds::Split)
          .Cases({{"| T[6,7] | 2", "num_outputs=3 | T[7,2] | 3", "axis=1 | T[2,7] i64{2,5} | 2",
                   "axis=1, split=[2,5] | T[2,7] | 2"}}),
      Def("Squeeze").Is(kView).Infer(InferSqueeze).Bounds(bounds::Squeeze).Cases(AnyShapeCases()).Cases(squeeze),
      Def("Tile").Is(kMovesElements).Bounds(bounds::Tile).Cases(repeat),
      Def("Transpose")
          .Is(kMovesElements)
          .Bounds(bounds::Transpose)
          .Cases(AnyShapeCases())
          .Cases({{"perm=[0,2,1] | T[2,3,5]", "perm=[0,2,3,1] | T[2,17,3,5]", "perm=[4,0,3,1,2] | T[2,1,3,2,5]",
                   "perm=[0,2,1,3] | T[2,33,17,31]"}}),
      Def("Unpack")
          .Bounds(bounds::GrowsWithSizesIn<1>)
          .Cases({{"bits=3 | u8[3,3] i64(7)", "radix=3, group_size=5, axis=0 | u8[3,2]<243 i64(13)"}}),
      Def("Unsqueeze").Is(kView).Infer(InferUnsqueeze).Bounds(bounds::Unsqueeze).Cases(squeeze),
      Def("Upsample").Infer(InferUpsample).Bounds(bounds::GrowsWithFirstInput),
  };
}

}  // namespace mortise::host
