// The operators of com.microsoft that scikit-learn's converter writes.
#include "base/error.hpp"
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

// As |a|² + |b|² - 2ab, so that nearly all the work is one matrix product. Rounding may take that below zero.
Wires PairwiseDistances(const Operator& op, const Wires& inputs) {
  const std::string_view metric = op.String("metric");
  if (metric != "sqeuclidean" && metric != "euclidean") {
    Throw(Code::kUnsupported, "metric is '", metric, "'; only sqeuclidean and euclidean are implemented");
  }
  const Tensor axis = Tensor::Of<int64_t>(DataType::kInt64, {1}, Shape{1});
  const auto squares = [&](const Wire& rows, int64_t keeps_axis) {
    return Op("ReduceSumSquare", {rows, {.type = axis.type, .constant = axis}}, {IntAttr("keepdims", keeps_axis)});
  };
  const Wire partial =
      Op("Gemm", {inputs[0], inputs[1], squares(inputs[1], 0)}, {FloatAttr("alpha", -2), IntAttr("transB", 1)});
  const Wire squared = Op("Relu", {Op("Add", {partial, squares(inputs[0], 1)})});
  return {metric == "euclidean" ? Op("Sqrt", {squared}) : squared};
}

void InferMurmurHash(Inference& node) {
  node.outputs[0] = {node.op().Int("positive", 1) == 1 ? DataType::kUint32 : DataType::kInt32, node.TypeOf(0)->shape};
}

void InferTokenizer(Inference& node) {
  LikeFirstInput(node);
  if (node.outputs[0].shape) node.outputs[0].shape->push_back(MORTISE_UNKNOWN);
}

}  // namespace

OpDefs MicrosoftMlOps() {
  using enum DataType;
  return {
      Def("CDist")
          .Ports("A:T B:T", "C:T")
          .Types("T", {kFloat32, kFloat64})
          .Default(StringAttr("metric", "sqeuclidean"))
          .Decompose(PairwiseDistances)
          .Cases({{"| T[3,7] T[5,7]", R"(metric="euclidean" | T[33,67] cT[129,67])"}}),
      Def("MurmurHash3")
          .Ports("X:T1", "Y:T2")
          .Types("T1", {kUint32, kInt32, kUint64, kInt64, kFloat32, kFloat64, kString})
          .Types("T2", {kUint32, kInt32})
          .Default(IntAttr("positive", 1))
          .Default(IntAttr("seed", 0))
          .Infer(InferMurmurHash)
          .Bounds(bounds::SameShape)
          .Cases({{"| T[3,7]", "positive=0, seed=42 | T[1031]"}}),
      Def("Tokenizer")
          .Ports("X:T", "Y:T")
          .Types("T", {kString})
          .Required("mark", MORTISE_ATTRIBUTE_INT)
          .Required("mincharnum", MORTISE_ATTRIBUTE_INT)
          .Required("pad_value", MORTISE_ATTRIBUTE_STRING)
          .Optional("separators", MORTISE_ATTRIBUTE_STRINGS)
          .Optional("tokenexp", MORTISE_ATTRIBUTE_STRING)
          .Infer(InferTokenizer),
  };
}

}  // namespace mortise::host
