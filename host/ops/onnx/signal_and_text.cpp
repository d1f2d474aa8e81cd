// Fourier transforms and their windows, and operators on strings.
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

// A one-sided transform of a complex signal is the first half of the whole one, but libonnx's rule rejects it.
void InferStft(Inference& node) {
  if (const Shape* signal = node.ShapeOf(0); signal != nullptr && signal->size() == 3 && signal->back() == 2) {
    node.ShowType(0, {node.TypeOf(0)->data_type, Shape{(*signal)[0], (*signal)[1], MORTISE_UNKNOWN}});
  }
  node.ApplySchemaRule();
}

// libonnx's rule rejects a batch whose size is not known yet.
void InferStringNormalizer(Inference& node) {
  node.TypeOf(0)->has_static_shape() ? node.ApplySchemaRule() : RankOfFirstInput(node);
}

}  // namespace

OpDefs SignalAndTextOps() {
  return {
      Def("BlackmanWindow").Bounds(bounds::GrowsWithSizesIn<0>),
      Def("DFT").Bounds(bounds::GrowsWithSizesIn<1>),
      Def("HammingWindow").Bounds(bounds::GrowsWithSizesIn<0>),
      Def("HannWindow").Bounds(bounds::GrowsWithSizesIn<0>),
      Def("RegexFullMatch").Bounds(bounds::SameShape),
      Def("STFT").Infer(InferStft).Bounds(bounds::GrowsWithFirstInput),
      Def("StringConcat").Bounds(bounds::Elementwise),
      Def("StringNormalizer").Infer(InferStringNormalizer),
      Def("TfIdfVectorizer").Bounds(bounds::GrowsWithFirstInput),
  };
}

}  // namespace mortise::host
