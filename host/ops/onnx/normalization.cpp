// Softmax and the normalisations.
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// The first version has no rule. It has a scale for each group, and the later rule wants one for each channel.
void InferGroupNormalization(Inference& node) {
  node.op().version < 21 ? LikeFirstInput(node) : node.ApplySchemaRule();
}

}  // namespace

OpDefs NormalizationOps() {
  using enum Trait;
  const Recipe row{{"| T[3,7]", "| T[67]", "| T[2,3,5]", "| T[2,0,3]", "| T[1,17,3,5]", "| T[2,1,3,2,5]", "| T[5,7]*",
                    "| T[33,1031]"}};
  const Recipe layer_norm{{"| T[3,7] T[7]", "| T[2,3,67] cT[67] cT[67]", "axis=1 | T[2,3,5] T[3,5] T[3,5]",
                           "| T[0,7] T[7]", "| T[33,1031] cT[1031]"}};
  // The bodies that are marked as unsound find a variance as the difference of two large sums, which leaves nothing
  // of it far from zero.
  return {
      Def("BatchNormalization")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RowWork)
          .Cases({{"| T[2,3,5,7] T[3] T[3] T[3] T[3]+", "| T[2,17,5] cT[17] cT[17] cT[17] cT[17]+",
                   "| T[4,3] T[3] T[3] T[3] T[3]+", "| T[1,32,33,31] cT[32] cT[32] cT[32] cT[32]+"}}),
      Def("GroupNormalization")
          .Is(kUnsoundBody)
          .Infer(InferGroupNormalization)
          .Bounds(bounds::SameShape)
          .Work(RowWork)
          .Cases({.nodes = {"num_groups=G | T[N,G*C,H,W] cT[G*C] cT[G*C]"}, .sizes = "N=2, G=2, C=3, H=5, W=4"}),
      Def("Hardmax").Bounds(bounds::SameShape).Cases(row),
      Def("InstanceNormalization")
          .Bounds(bounds::SameShape)
          .Work(RowWork)
          .Cases({{"| T[2,3,5,7] T[3] T[3]", "| T[2,3,9] cT[3] cT[3]"}}),
      Def("LayerNormalization").Is(kUnsoundBody).Bounds(bounds::GrowsWithFirstInput).Work(RowWork).Cases(layer_norm),
      // Its body rounds the logarithm of a probability near 1 to zero.
      Def("LogSoftmax").Is(kUnsoundBody).Bounds(bounds::SameShape).Work(RowWork).Cases(row),
      Def("LpNormalization").Bounds(bounds::SameShape).Work(RowWork).Cases(row),
      Def("LRN").Bounds(bounds::SameShape).Cases({{"size=3 | T[2,5,3,3]"}}),
      Def("MeanVarianceNormalization")
          .Is(kUnsoundBody)
          .Bounds(bounds::SameShape)
          .Work(RowWork)
          .Cases({{"| T[2,3,5,7]"}}),
      Def("RMSNormalization").Bounds(bounds::SameShape).Work(RowWork).Cases(layer_norm),
      Def("Softmax").Bounds(bounds::SameShape).Work(RowWork).Cases(row),
  };
}

}  // namespace mortise::host
