// Classical machine learning: what is done to features before a model sees them. libonnx has the schemas.
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/domains.hpp"
#include "ops/ml/common.hpp"

namespace mortise::host {
namespace {

Wire FeatureInts(const Shape& values) {
  const Tensor list = Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(values)}, values);
  return {.type = list.type, .constant = list};
}

// A vector becomes one row, and a higher rank stays as it is. That works even if the rank is not known.
Wire AsRows(const Wire& x) {
  return x.type.shape && x.type.shape->size() >= 2 ? x : Op("Expand", {x, FeatureInts({1, 1})});
}

// A double is rounded only at the end, since what comes between may cancel most of its digits.
Wire AsRealFeatures(const Wire& x) { return x.data_type() == DataType::kFloat64 ? x : CastTo(x, DataType::kFloat32); }

// An attribute that has one number, or one for each feature, in the type of `x`.
Wire PerFeature(const Operator& op, const char* name, const Wire& x) {
  const Tensor* numbers = op.Find(name);
  if (numbers == nullptr || numbers->size() == 0) Reject("attribute '", name, "' is missing or empty");
  const int64_t features = !x.type.shape ? MORTISE_UNKNOWN : x.has_rank(0) ? 1 : x.type.shape->back();
  if (numbers->size() > 1 && features != MORTISE_UNKNOWN && features != std::ssize(*numbers)) {
    Reject("attribute '", name, "' has ", numbers->size(), " values; wanted 1 or ", features);
  }
  return CastTo({.body = x.body, .type = numbers->type, .constant = *numbers}, x.data_type());
}

// The indices count as one list, whatever their shape.
Wires ExtractFeatures(const Operator& /*op*/, const Wires& inputs) {
  const Wire indices = inputs[1].has_rank(1) ? inputs[1] : Op("Reshape", {inputs[1], FeatureInts({-1})});
  return {AsRows(Op("Gather", {inputs[0], indices}, {IntAttr("axis", -1)}))};
}

// The threshold is a float32. Comparing in float64 keeps integers and doubles beside it on the right side.
Wires Binarize(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  const Wire real = x.data_type() == DataType::kFloat32 ? x : CastTo(x, DataType::kFloat64);
  return {CastTo(Op("Greater", {real, ScalarLike(real, op.Float("threshold", 0))}), x.data_type())};
}

// Each input is cut, or padded with zeros, to the width that is given for it.
Wires VectorizeFeatures(const Operator& op, const Wires& inputs) {
  const Span<const int64_t> widths = op.Ints("inputdimensions");
  if (widths.size() != inputs.size()) {
    Reject("attribute 'inputdimensions' has ", widths.size(), " values; wanted ", inputs.size());
  }
  Wires parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (widths[i] < 0) Reject("attribute 'inputdimensions' has ", widths[i], "; wanted 0 or more");
    Wire rows = AsRows(CastTo(inputs[i], DataType::kFloat32));
    if (!rows.has_rank(2)) rows = Op("Flatten", {rows});
    if (!rows.has_rank(2) || rows.type.shape->back() != widths[i]) {
      const Wire padded = Op("Pad", {rows, FeatureInts({0, 0, 0, widths[i]})});
      rows = Op("Slice", {padded, FeatureInts({0}), FeatureInts({widths[i]}), FeatureInts({1})});
    }
    parts.push_back(rows);
  }
  return {Op("Concat", parts, {IntAttr("axis", 1)})};
}

Wires Impute(const Operator& op, const Wires& inputs) {
  const Wire& x = inputs[0];
  if (!IsFloatingPoint(x.data_type())) {
    const Tensor replaced = Tensor::Scalar(DataType::kInt64, op.Int("replaced_value_int64", 0));
    const Wire is_missing = Op("Equal", {CastTo(x, DataType::kInt64), {.type = replaced.type, .constant = replaced}});
    return {Op("Where", {is_missing, PerFeature(op, "imputed_value_int64s", x), x})};
  }
  const float replaced = op.Float("replaced_value_float", 0);
  const Wire is_missing = std::isnan(replaced) ? Op("IsNaN", {x}) : Op("Equal", {x, ScalarLike(x, replaced)});
  return {Op("Where", {is_missing, PerFeature(op, "imputed_value_floats", x), x})};
}

// MAX divides by the largest number, not by the largest magnitude. A row whose norm is 0 stays as it is.
Wires NormalizeFeatures(const Operator& op, const Wires& inputs) {
  const std::string_view kind = op.String("norm");
  if (kind != "MAX" && kind != "L1" && kind != "L2") Reject("attribute 'norm' is '", kind, "'; wanted MAX, L1 or L2");
  const Wire x = AsRealFeatures(inputs[0]);
  const auto without_nan = [&] {
    return Op("Where", {Op("IsNaN", {x}), ScalarLike(x, -std::numeric_limits<double>::infinity()), x});
  };
  const Wire norm = kind == "MAX" ? Op("ReduceMax", {without_nan(), FeatureInts({-1})})
                                  : Op(StrCat("Reduce", kind), {x, FeatureInts({-1})});
  const Wire divisor = Op("Where", {Op("Equal", {norm, ScalarLike(x, 0)}), ScalarLike(x, 1), norm});
  return {CastTo(Op("Div", {x, divisor}), DataType::kFloat32)};
}

Wires Scale(const Operator& op, const Wires& inputs) {
  const Wire x = AsRealFeatures(inputs[0]);
  return {
      CastTo(Op("Mul", {Op("Sub", {x, PerFeature(op, "offset", x)}), PerFeature(op, "scale", x)}), DataType::kFloat32)};
}

}  // namespace

OpDefs PreprocessingOps() {
  OpDefs defs{
      Def("ArrayFeatureExtractor")
          .Decompose(ExtractFeatures)
          .Cases({{"| T[3,7] i64{6,0,2}", "| T[7] i64[3,2]<7", "| T[33,5,67] i64[9]<67"}}),
      Def("Binarizer").Decompose(Binarize).Cases({{"| T[3,7]", "| T[67]", "| T[0,3]"}}),
      Def("FeatureVectorizer")
          .Decompose(VectorizeFeatures)
          .Cases({{"inputdimensions=[7,2] | T[3,7] T[3,2]", "inputdimensions=[4,3] | T[33,7] T[33,2]"}}),
      Def("Imputer").Decompose(Impute).Cases({{"imputed_value_floats=[1.0,-2.0,0.5] | T[7,3]",
                                               "imputed_value_int64s=[9], replaced_value_int64=2 | i64[33,67]<4"}}),
      Def("Normalizer")
          .Decompose(NormalizeFeatures)
          .Cases({{R"(norm="L1" | T[3,7])", R"(norm="L2" | T[33,1031])", R"(norm="MAX" | T[67]+)"}}),
      Def("Scaler").Decompose(Scale).Cases(
          {{"offset=[1.0,-2.0,0.5], scale=[2.0,0.25,-1.0] | T[7,3]", "offset=[1.0], scale=[0.5] | T[33,1031]"}}),
  };
  defs.append_range(ml::EncoderOps());
  return defs;
}

}  // namespace mortise::host
