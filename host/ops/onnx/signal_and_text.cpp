// Fourier transforms and their windows, and operators on strings.
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// libonnx's rule rejects two signals that ONNX Runtime takes: a real one without its last axis, and a complex one for
// a one-sided transform, which is the first half of the whole one.
void InferStft(Inference& node) {
  const Shape* signal = node.ShapeOf(0);
  if (signal != nullptr && (signal->size() == 2 || (signal->size() == 3 && signal->back() == 2))) {
    node.ShowType(0, {node.TypeOf(0)->data_type, Shape{(*signal)[0], (*signal)[1], MORTISE_UNKNOWN}});
  }
  InferWithScalars<1, 3>(node);
}

// libonnx's rule rejects a batch whose size is not known yet.
void InferStringNormalizer(Inference& node) {
  node.TypeOf(0)->has_static_shape() ? node.ApplySchemaRule() : RankOfFirstInput(node);
}

}  // namespace

OpDefs SignalAndTextOps() {
  return {
      Def("BlackmanWindow").Infer(InferWithScalars<0>).Bounds(bounds::GrowsWithSizesIn<0>),
      Def("DFT").Infer(InferWithScalars<1, 2>).Bounds(bounds::GrowsWithSizesIn<1>),
      Def("HammingWindow").Infer(InferWithScalars<0>).Bounds(bounds::GrowsWithSizesIn<0>),
      Def("HannWindow").Infer(InferWithScalars<0>).Bounds(bounds::GrowsWithSizesIn<0>),
      Def("MelWeightMatrix").Infer(InferWithScalars<0, 1>),
      Def("RegexFullMatch").Bounds(bounds::SameShape),
      Def("STFT").Infer(InferStft).Bounds(bounds::GrowsWithFirstInput),
      Def("StringConcat").Bounds(bounds::Elementwise),
      Def("StringNormalizer").Infer(InferStringNormalizer),
      Def("TfIdfVectorizer").Bounds(bounds::GrowsWithFirstInput),
  };
}

}  // namespace mortise::host
