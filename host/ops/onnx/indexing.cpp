// Operators that pick or replace elements by index or by value.
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// A detector that has found nothing asks for a K of 0, which libonnx's rule rejects.
void InferTopK(Inference& node) {
  const Tensor* k = node.DataOf(1);
  const bool is_zero =
      k != nullptr && k->data_type() == DataType::kInt64 && k->size() == 1 && k->elements<int64_t>()[0] == 0;
  if (is_zero) node.ShowData(1, std::nullopt);
  node.ApplySchemaRule();
  const Shape* input = node.ShapeOf(0);
  if (!is_zero || input == nullptr) return;
  const int64_t axis = node.op().Int("axis", -1);
  for (ValueType& output : node.outputs)
    output.shape.emplace(*input).at(axis < 0 ? axis + std::ssize(*input) : axis) = 0;
}

bool HasNarrowIndices(const Model& model, const Node& node) {
  return model[node.inputs[1]].type.data_type == DataType::kInt32;
}

bool ReducesByMean(const Model& /*model*/, const Node& node) { return node.op->String("reduction", "") == "mean"; }

constexpr NewForm kMeanOfUpdates{29, "the reduction 'mean'", ReducesByMean};

}  // namespace

OpDefs IndexingOps() {
  using enum Trait;
  const Recipe scatter{{"| T[4] i64{2,0} T[2]"}};
  return {
      Def("Compress").Is(kMovesElements).Cases({{"| T[3,7] bool[21]", "axis=1 | T[3,7] bool[7]"}}),
      Def("Gather")
          .Is(kMovesElements)
          .Bounds(bounds::Gather)
          .Cases({{"| T[5,7] i64[3]<5", "| cT[5,7] i32[2,3]<5", "| T[5,7,6] i64(-1)", "| T[5,7] i64[0]<5"}}),
      Def("GatherElements").Is(kMovesElements).Bounds(bounds::GrowsWithInputs).Cases({{"| T[5,7] i64[3,5]<5"}}),
      Def("GatherND")
          .Gains({29, "int32 as the type of indices", HasNarrowIndices})
          .Is(kMovesElements)
          .Bounds(bounds::GatherND)
          .Cases({{"| T[5,5,3] i64[5,1]<5", "| T[5,5,3] i64[4,2]<5", "| T[5,5,3] i32[4,2]<5"}}),
      Def("NonZero").Cases(AnyShapeCases()),
      Def("ReverseSequence").Bounds(bounds::SameShape).Cases({{"| T[4,2,3] i64{3,1}"}}),
      Def("Scatter").Bounds(bounds::SameShape).Cases(scatter),
      Def("ScatterElements").Gains(kMeanOfUpdates).Bounds(bounds::SameShape).Cases(scatter),
      Def("ScatterND")
          .Gains(kMeanOfUpdates)
          .Bounds(bounds::SameShape)
          .Cases({{"| T[4,3] i64[1,1]<4 T[1,3]", "| T[4,3] i32[1,1]<4 T[1,3]"}}),
      Def("Slice")
          .Is(kMovesElements)
          .Bounds(bounds::Slice)
          .Cases({{"| T[5,7] i64{1,2} i64{4,100}", "| T[5,7,3] i64{-1} i64{0} i64{1} i64{-2}",
                   "starts=[1], ends=[3], axes=[1] | T[5,7]", "| T[5] i64{3} i64{1}"}}),
      Def("TensorScatter").Is(kMovesElements).Bounds(bounds::SameShape),
      Def("TopK").Infer(InferTopK).Bounds(bounds::TopK).Cases({{"| T[3,7] i64{2} | 2", "k=2 | T[3,7] | 2"}}),
      Def("Trilu").Is(kMovesElements).Bounds(bounds::SameShape).Cases(TriangleCases()),
      Def("Unique").Is(kDependsOnWidth).Cases(AnyShapeCases()),
  };
}

}  // namespace mortise::host
