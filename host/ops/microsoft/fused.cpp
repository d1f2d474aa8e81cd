// Products and convolutions with what ONNX Runtime's optimiser joins to them.
#include <algorithm>
#include <array>
#include <numeric>

#include "ops/domains.hpp"
#include "ops/microsoft/common.hpp"

namespace mortise::host::microsoft {
namespace {

Attributes AttributesNamed(const Operator& op, std::initializer_list<std::string_view> names) {
  Attributes chosen = op.attributes;
  std::erase_if(chosen, [&](const Attribute& attribute) { return !std::ranges::contains(names, attribute.name); });
  return chosen;
}

[[noreturn]] void RefuseActivation(std::string_view name) {
  Throw(Code::kUnsupported, "the activation '", name, "' is not implemented");
}

// transBatch takes the first axis as the rows, and those between it and the last as the batch.
Wire OrientMatrices(const Wire& x, bool transposes, bool moves_batch) {
  if (!transposes && !moves_batch) return x;
  if (!x.type.shape) {
    if (moves_batch) Throw(Code::kUnsupported, "transBatchA and transBatchB are implemented only for a known rank");
    return Op("Einsum", {x}, {StringAttr("equation", "...ij->...ji")});
  }
  const size_t rank = x.type.shape->size();
  if (moves_batch && rank < 3) Reject("an operand of rank ", rank, " has no batch to transpose; wanted 3 axes or more");
  if (rank < 2) return x;
  Shape permutation(rank);
  std::ranges::iota(permutation, 0);
  if (moves_batch) std::rotate(permutation.begin(), permutation.begin() + 1, permutation.end() - 1);
  if (transposes) std::swap(permutation[rank - 2], permutation[rank - 1]);
  return PermuteAxes(x, permutation);
}

Wires FusedMatMul(const Operator& op, const Wires& inputs) {
  const Wire product =
      Op("MatMul", {OrientMatrices(inputs[0], op.Int("transA", 0) != 0, op.Int("transBatchA", 0) != 0),
                    OrientMatrices(inputs[1], op.Int("transB", 0) != 0, op.Int("transBatchB", 0) != 0)});
  const float alpha = op.Float("alpha", 1);
  return {alpha == 1 ? product : Op("Mul", {product, ScalarLike(product, alpha)})};
}

Wires FusedGemm(const Operator& op, const Wires& inputs) {
  const Wire y = Op("Gemm", inputs, AttributesNamed(op, {"alpha", "beta", "transA", "transB"}));
  const std::string name(op.String("activation"));
  if (name.empty()) return {y};
  // These two have left the standard.
  if (name == "ScaledTanh" || name == "ParametricSoftplus") {
    const Wire inner = Op("Mul", {y, ScalarLike(y, op.Float("activation_beta", 1))});
    return {Op("Mul", {Op(name == "ScaledTanh" ? "Tanh" : "Softplus", {inner}),
                       ScalarLike(y, op.Float("activation_alpha", 1))})};
  }
  constexpr std::array kStandard{"Elu",     "HardSigmoid", "LeakyRelu", "Relu", "Selu",
                                 "Sigmoid", "Softplus",    "Softsign",  "Tanh", "ThresholdedRelu"};
  if (!std::ranges::contains(kStandard, name)) RefuseActivation(name);
  Attributes parameters = AttributesNamed(op, {"activation_alpha", "activation_beta", "activation_gamma"});
  for (Attribute& parameter : parameters) parameter.name.erase(0, parameter.name.find('_') + 1);
  return {Op(name, {y}, parameters)};
}

Wire ActivateConvolution(const Operator& op, const Wire& y) {
  const std::string name(op.String("activation"));
  const auto parameter = [&](size_t index, size_t count) {
    const Tensor* given = op.Find("activation_params");
    const size_t found = given != nullptr ? given->size() : 0;
    if (found != count) Reject("activation_params has ", found, " values; wanted ", count, " for ", name);
    return given->elements<float>()[index];
  };
  if (name.empty()) return y;
  if (name == "Relu" || name == "Sigmoid" || name == "Tanh" || name == "HardSwish") return Op(name, {y});
  if (name == "LeakyRelu") return Op(name, {y}, {FloatAttr("alpha", parameter(0, 1))});
  if (name == "HardSigmoid")
    return Op(name, {y}, {FloatAttr("alpha", parameter(0, 2)), FloatAttr("beta", parameter(1, 2))});
  if (name == "Clip") return Op(name, {y, ScalarLike(y, parameter(0, 2)), ScalarLike(y, parameter(1, 2))});
  RefuseActivation(name);
}

Wires FusedConv(const Operator& op, const Wires& inputs) {
  const Wire y = Op("Conv", {inputs[0], inputs[1], OperandAt(inputs, 2)},
                    AttributesNamed(op, {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}));
  const Wire residual = OperandAt(inputs, 3);
  if (y.type.shape) RequireShape(residual, "Z", *y.type.shape);
  return {ActivateConvolution(op, SumOfPresent(y, residual))};
}

// The filters have their channels last too.
Wires NhwcConv(const Operator& op, const Wires& inputs) {
  const std::optional<Shape>& shape = inputs[1].type.shape ? inputs[1].type.shape : inputs[0].type.shape;
  const int64_t rank = shape ? std::ssize(*shape) : 4;
  if (rank < 3) Reject("an operand has rank ", rank, "; wanted 3 axes or more");
  Shape to_first(rank);
  std::ranges::iota(to_first, 0);
  Shape to_last = to_first;
  std::rotate(to_first.begin() + 1, to_first.end() - 1, to_first.end());
  std::rotate(to_last.begin() + 1, to_last.begin() + 2, to_last.end());
  RequireShape(inputs[0], "X", Shape(rank, kAny));
  const auto channels_first = [&](size_t i) { return PermuteAxes(AssumeRank(inputs[i], rank), to_first); };
  return {PermuteAxes(FusedConv(op, {channels_first(0), channels_first(1), OperandAt(inputs, 2)})[0], to_last)};
}

Wires GemmFastGelu(const Operator& /*op*/, const Wires& inputs) {
  const Wire y = SumOfPresent(Op("MatMul", {inputs[0], inputs[1]}), OperandAt(inputs, 2));
  return {Op("Gelu", {y}, {StringAttr("approximate", "tanh")})};
}

Wires BiasAdd(const Operator& /*op*/, const Wires& inputs) {
  RequireShape(inputs[1], "bias", {KnownExtentOf(inputs[0], -1)});
  return {Op("Add", {Op("Add", {inputs[0], inputs[1]}), inputs[2]})};
}

Wires BiasSplitGelu(const Operator& /*op*/, const Wires& inputs) {
  const int64_t hidden = KnownExtentOf(inputs[0], -1);
  RequireMultiple(hidden, "the hidden size", 2);
  RequireShape(inputs[1], "bias", {hidden});
  const Wire x = Op("Add", {inputs[0], inputs[1]});
  const Wires halves = x.body->AddNode("Split", {x}, {IntAttr("axis", -1), IntAttr("num_outputs", 2)}, 2);
  return {Op("Mul", {halves[0], Op("Gelu", {halves[1]})})};
}

WorkPerElement FusedProductWork(const OperandSizes& sizes) {
  const bool transposes = sizes.op().Int("transA", 0) != 0;
  return {.products = sizes.Dim(0, !transposes ? -1 : sizes.op().Int("transBatchA", 0) != 0 ? 0 : -2)};
}

WorkPerElement FilterWork(const OperandSizes& sizes) {
  return {.products = sizes.Input(1) / std::max(sizes.Dim(1, 0), 1.0)};
}

Def& AsProduct(Def&& def) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved): it is extended.
  return def.Default(FloatAttr("alpha", 1))
      .Default(IntAttr("transA", 0))
      .Default(IntAttr("transB", 0))
      .Work(FusedProductWork);
}

Def& AsConvolution(Def&& def) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved): it is extended.
  return def.Types("T", {DataType::kFloat16, DataType::kFloat32, DataType::kFloat64})
      .Default(StringAttr("auto_pad", "NOTSET"))
      .Default(IntAttr("group", 1))
      .Optional("dilations", MORTISE_ATTRIBUTE_INTS)
      .Optional("kernel_shape", MORTISE_ATTRIBUTE_INTS)
      .Optional("pads", MORTISE_ATTRIBUTE_INTS)
      .Optional("strides", MORTISE_ATTRIBUTE_INTS)
      .Work(FilterWork);
}

OpDefs FusedOps() {
  using enum DataType;
  const Recipe products{
      {"| T[2,7,7] T[7,7]", "| T[3,3,3] T[3,3,3]", "alpha=0.5, transB=1 | T[2,3,7] T[2,5,7]", "| T[65,97] cT[97,67]"}};
  return {
      Def("BiasAdd")
          .Ports("X:T bias:T skip:T", "Y:T")
          .Types("T", SingleOrHalf())
          .Decompose(BiasAdd)
          .Cases({{"| T[2,3,8] cT[8] T[2,3,8]"}}),
      Def("BiasSplitGelu")
          .Ports("X:T bias:T", "Y:T")
          .Types("T", SingleOrHalf())
          .Decompose(BiasSplitGelu)
          .Is(Trait::kSaturates)
          .Cases({{"| T[2,3,8] cT[8]"}}),
      AsConvolution(Def("FusedConv"))
          .Ports("X:T W:T B?:T Z?:T", "Y:T")
          .Optional("activation", MORTISE_ATTRIBUTE_STRING)
          .Optional("activation_params", MORTISE_ATTRIBUTE_FLOATS)
          .Decompose(FusedConv)
          .Cases({{"activation=\"Relu\" | T[1,3,7,6] cT[4,3,3,3] cT[4]",
                   "activation=\"LeakyRelu\", activation_params=[0.25], pads=[1,1,1,1] | T[2,3,5,6] cT[4,3,3,3] _ "
                   "T[2,4,5,6]"}}),
      AsProduct(Def("FusedGemm"))
          .Ports("A:T B:T C?:T", "Y:T")
          .Types("T", {kFloat16, kFloat32, kFloat64, kUint32, kUint64, kInt32, kInt64})
          .Default(FloatAttr("beta", 1))
          .Optional("activation", MORTISE_ATTRIBUTE_STRING)
          .Optional("activation_alpha", MORTISE_ATTRIBUTE_FLOAT)
          .Optional("activation_beta", MORTISE_ATTRIBUTE_FLOAT)
          .Optional("activation_gamma", MORTISE_ATTRIBUTE_FLOAT)
          .Decompose(FusedGemm)
          .Cases({{"activation=\"Relu\" | T[7,7] cT[7,7] cT[7]",
                   "activation=\"LeakyRelu\", activation_alpha=0.25 | T[3,7] T[7,5]"}}),
      AsProduct(Def("FusedMatMul"))
          .Ports("A:T B:T", "Y:T")
          .Types("T", AllFloats())
          .Default(IntAttr("transBatchA", 0))
          .Default(IntAttr("transBatchB", 0))
          .Decompose(FusedMatMul)
          .Cases(products),
      Def("GemmFastGelu")
          .Ports("X:T W:T bias?:T", "Y:T")
          .Types("T", ModelFloats())
          .Decompose(GemmFastGelu)
          .Is(Trait::kSaturates)
          .Work(FusedProductWork)
          .Cases({{"| T[2,3,7] cT[7,5] cT[5]", "| T[3,7] T[7,5]"}}),
      AsConvolution(Def("NhwcConv"))
          .Ports("X:T W:T B?:T", "Y:T")
          .Decompose(NhwcConv)
          .Cases({{"| T[1,7,6,3] cT[4,3,2,3] cT[4]"}}),
      AsProduct(Def("TransposeMatMul"))
          .Ports("A:T B:T", "Y:T")
          .Types("T", AllFloats())
          .Decompose(FusedMatMul)
          .Cases(products),
  };
}

}  // namespace
}  // namespace mortise::host::microsoft

namespace mortise::host {

OpDefs MicrosoftFusedOps() { return microsoft::FusedOps(); }

}  // namespace mortise::host
