// Classical machine learning: what is done to features before a model sees them. libonnx has the schemas.
#include "base/error.hpp"
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

// The threshold is a float32. Comparing in float64 keeps integers and doubles beside it on the right side.
Wires Binarize(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  const Wire real = x.data_type() == DataType::kFloat32 ? x : CastTo(x, DataType::kFloat64);
  return {CastTo(Op("Greater", {real, ScalarLike(real, op.Float("threshold", 0))}), x.data_type())};
}

// Each list has one number, or one for each feature.
Wires Scale(const Operator& op, const Wires& inputs) {
  // A double is rounded only at the end, since the offset may cancel most of its digits.
  const Wire x = inputs[0].data_type() == DataType::kFloat64 ? inputs[0] : CastTo(inputs[0], DataType::kFloat32);
  const auto list = [&](const char* name) {
    const Tensor* numbers = op.Find(name);
    if (numbers == nullptr || numbers->size() == 0) Reject("attribute '", name, "' is missing or empty");
    return CastTo({.body = x.body, .type = numbers->type, .constant = *numbers}, x.data_type());
  };
  return {CastTo(Op("Mul", {Op("Sub", {x, list("offset")}), list("scale")}), DataType::kFloat32)};
}

}  // namespace

OpDefs PreprocessingOps() {
  return {
      Def("Binarizer").Decompose(Binarize).Cases({{"| T[3,7]", "| T[67]", "| T[0,3]"}}),
      Def("Scaler").Decompose(Scale).Cases(
          {{"offset=[1.0,-2.0,0.5], scale=[2.0,0.25,-1.0] | T[7,3]", "offset=[1.0], scale=[0.5] | T[33,1031]"}}),
  };
}

}  // namespace mortise::host
