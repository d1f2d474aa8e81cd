// What ONNX Runtime's optimiser writes into the default domain, and the early forms of standard operators.
#include "ops/onnx/unofficial.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"
#include "ops/operands.hpp"
#include "ops/wires.hpp"

namespace mortise::host {
namespace unofficial {
namespace {

// X may differ in type from the scale and the result, which ONNX's operators do not allow for.
DataType WorkingType(const Wire& x, const Wire& scale) {
  if (x.data_type() == scale.data_type()) return x.data_type();
  return x.data_type() == DataType::kFloat64 || scale.data_type() == DataType::kFloat64 ? DataType::kFloat64
                                                                                        : DataType::kFloat32;
}

DataType StashType(const Operator& op) {
  const int64_t stated = op.Int("stash_type", MORTISE_FLOAT32);
  if (stated != MORTISE_FLOAT32 && stated != MORTISE_FLOAT64)
    Throw(Code::kUnsupported, "stash_type is ", stated, "; only 1 (float32) and 11 (float64) are implemented");
  return static_cast<DataType>(stated);
}

// From `axis` to the last.
Wire TrailingAxes(const Wire& x, int64_t axis) {
  if (axis >= 0 && !x.type.shape) {
    const Wire rank = Op("Size", {Op("Shape", {x})});
    return Op("Range", {ScalarLike(rank, static_cast<double>(axis)), rank, ScalarLike(rank, 1)});
  }
  Shape axes(axis < 0 ? -axis : std::ssize(*x.type.shape) - axis);
  std::iota(axes.begin(), axes.end(), axis);
  return ExtentList({axes.begin(), axes.end()});
}

Wires SimplifiedLayerNormalization(const Operator& op, const Wires& inputs) {
  const Wire& scale = inputs[1];
  const int64_t axis = op.Int("axis", -1);
  const float epsilon = op.Float("epsilon", 0);
  if (const std::optional<Shape>& shape = inputs[0].type.shape) {
    const int64_t rank = std::ssize(*shape);
    if (axis < -rank || axis >= rank) Reject("axis is ", axis, "; wanted one of the ", rank, " axes of X");
  }
  const DataType type = WorkingType(inputs[0], scale);
  // The stash type is the least precision that is wanted, and no reason to round float64.
  const DataType sum_type = type == DataType::kFloat64 ? type : StashType(op);
  scale.body->RequireOpset(23);
  const Wire y =
      Op("RMSNormalization", {CastTo(inputs[0], type), CastTo(scale, type)},
         {IntAttr("axis", axis), FloatAttr("epsilon", epsilon), IntAttr("stash_type", static_cast<int64_t>(sum_type))});
  Wires outputs{CastTo(y, scale.data_type())};
  if (WantsOutput(op, 1)) {
    const Wire x = CastTo(inputs[0], sum_type);
    const Wire mean_square = Op("ReduceMean", {Op("Mul", {x, x}), TrailingAxes(x, axis)});
    const Wire deviation = Op("Sqrt", {Op("Add", {mean_square, ScalarLike(x, epsilon)})});
    outputs.push_back(CastTo(Op("Reciprocal", {deviation}), StashType(op)));
  }
  return PadResults(op, outputs);
}

Wires EarlyLayerNormalization(const Operator& op, const Wires& inputs) {
  const DataType type = WorkingType(inputs[0], inputs[1]);
  Wires operands;
  for (const Wire& input : inputs) operands.push_back(input ? CastTo(input, type) : input);
  const size_t count = WantsOutput(op, 2) ? 3 : WantsOutput(op, 1) ? 2 : 1;
  Wires outputs = inputs[0].body->AddNode("LayerNormalization", operands, op.attributes, count);
  outputs[0] = CastTo(outputs[0], inputs[1].data_type());
  return PadResults(op, outputs);
}

Wires EarlyMeanVarianceNormalization(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  if (x.type.shape && !x.has_rank(4)) Reject("the input is ", ToString(x.type), "; wanted rank 4");
  const Shape axes = op.Int("across_channels", 0) != 0 ? Shape{0, 1, 2, 3} : Shape{0, 2, 3};
  if (op.Int("normalize_variance", 1) == 0)
    return {Op("Sub", {x, Op("ReduceMean", {x, ExtentList({axes.begin(), axes.end()})})})};
  return {Op("MeanVarianceNormalization", {x}, {IntsAttr("axes", axes)})};
}

Wires EarlyThresholdedRelu(const Operator& op, const Wires& inputs) {
  return {Op("ThresholdedRelu", inputs, op.attributes)};
}

// A store that lists only the standard's versions is given these as those versions. check-plugin tries them with the
// cases of the standard's.
OpDefs Forerunners() {
  using enum DataType;
  const std::vector floats{kFloat16, kFloat32, kFloat64};
  const std::vector all_floats{kFloat16, kFloat32, kFloat64, kBFloat16};
  return {
      Def("LayerNormalization")
          .Ports("X:T Scale:V B?:V", "Y:V Mean?:U InvStdDev?:U")
          .Types("T", all_floats)
          .Types("U", {kFloat32, kFloat64})
          .Types("V", all_floats)
          .Default(IntAttr("axis", -1))
          .Default(FloatAttr("epsilon", 1e-5F))
          .Default(IntAttr("stash_type", 1))
          .Decompose(EarlyLayerNormalization)
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RowWork),
      // Stores list this name from version 1 on and mean the standard's operator, which has other attributes.
      Def("MeanVarianceNormalization")
          .Ports("input:T", "output:T")
          .Types("T", floats)
          .Default(IntAttr("across_channels", 0))
          .Default(IntAttr("normalize_variance", 1))
          .Decompose(EarlyMeanVarianceNormalization)
          .Is(Trait::kAlwaysDecomposed),
      Def("ThresholdedRelu")
          .Ports("X:T", "Y:T")
          .Types("T", floats)
          .Default(FloatAttr("alpha", 1))
          .Decompose(EarlyThresholdedRelu)
          .Bounds(bounds::SameShape),
  };
}

}  // namespace
}  // namespace unofficial

const OpDef* FindForerunner(std::string_view type) {
  static const OpDefs all = unofficial::Forerunners();
  const auto found = std::ranges::find(all, type, &OpDef::type);
  return found != all.end() ? &*found : nullptr;
}

OpDefs UnofficialOps() {
  using enum DataType;
  const std::vector floats{kFloat16, kFloat32, kFloat64, kBFloat16};
  OpDefs all = RetiredOps();
  all.push_back(Def("SimplifiedLayerNormalization")
                    .Ports("X:T scale:V", "Y:V inv_std_var?:U")
                    .Types("T", floats)
                    .Types("U", {kFloat32, kFloat64})
                    .Types("V", floats)
                    .Default(IntAttr("axis", -1))
                    .Default(FloatAttr("epsilon", 1e-5F))
                    .Default(IntAttr("stash_type", 1))
                    .Decompose(unofficial::SimplifiedLayerNormalization)
                    .Work(RowWork)
                    .Cases({{"| T[3,7] T[7]", "| T[2,3,67] cT[67]", "axis=1 | T[2,3,5] T[3,5] | 2", "| T[0,7] T[7]",
                             "| T[33,1031] cT[1031]"}}));
  return all;
}

}  // namespace mortise::host
