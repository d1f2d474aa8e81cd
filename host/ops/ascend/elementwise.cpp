// Arithmetic on each element, with NumPy's broadcasting.
#include <cmath>

#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formulas.hpp"
#include "ops/operands.hpp"

namespace mortise::host::ascend {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNamesInOnnx[] = {
    {"AddV2", "Add"},      {"GreaterEqual", "GreaterOrEqual"},
    {"Inv", "Reciprocal"}, {"Invert", "BitwiseNot"},
    {"IsNan", "IsNaN"},    {"LessEqual", "LessOrEqual"},
    {"LogicalAnd", "And"}, {"LogicalNot", "Not"},
    {"LogicalOr", "Or"},   {"Maximum", "Max"},
    {"Minimum", "Min"},    {"RealDiv", "Div"},
    {"Rint", "Round"},
};

Wires InOneStep(const Call& call, Precision precision) {
  std::string op_type = call.entry.op;
  for (const auto& [name, in_onnx] : kNamesInOnnx) {
    if (name == call.entry.op) op_type = in_onnx;
  }
  return {Op(op_type, call.Promoted(call.inputs.size(), precision))};
}

Wire ScaledAndShifted(const Call& call) {
  return Shifted(Scaled(call.Number(Precision::kReal), call.Float("scale")), call.Float("shift"));
}

double LogOfBase(const Call& call) {
  const double base = call.Float("base");
  if (base <= 0 && base != -1) Reject("attribute 'base' is ", base, "; wanted a positive number, or -1 for e");
  return base == -1 ? 1 : std::log(base);
}

Wires WithValue(const Call& call, const char* op_type) {
  const double value = call.Float("value");
  const bool is_whole = value == std::trunc(value) && std::abs(value) <= INT32_MAX;
  const bool stays_exact = is_whole && (value >= 0 || !IsUnsignedInteger(call.inputs[0].data_type()));
  const Wire x = call.Number(stays_exact ? Precision::kWide : Precision::kReal);
  return {Op(op_type, {x, ScalarLike(x, value)})};
}

Wires Accumulated(const char* op_type, const Wires& terms) {
  Wire result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) result = Op(op_type, {result, terms[i]});
  return {result};
}

// A parameter of Caffe's Scale, whose axes are those of x from `axis` on.
Wire AlignedAtAxis(const Call& call, const Wire& parameter, std::string_view name) {
  if (parameter.has_rank(0) || parameter.type.shape == Shape{1}) return Reshaped(parameter, {});
  const Wire& x = call.inputs[0];
  const int64_t axis = ResolveAxis(x, call.Int("axis"));
  const int64_t rest = RankOf(x) - axis;
  int64_t count = call.Flag("scale_from_blob") ? call.Int("num_axes") : RankOf(parameter);
  if (count == 0) return Reshaped(parameter, {});
  if (count == -1) count = rest;
  if (count < 0 || count > rest) Reject(ToString(x.type), " does not have ", count, " axes from axis ", axis, " on");
  RequireShape(parameter, name, Shape(x.type.shape->begin() + axis, x.type.shape->begin() + axis + count));
  return Trailed(parameter, rest - count);
}

}  // namespace

Wires SameInOnnx(const Call& call) { return InOneStep(call, Precision::kAsDeclared); }

Wires RealInOnnx(const Call& call) {
  return InOneStep(call, IsFloatingPoint(call.inputs[0].data_type()) ? Precision::kAsDeclared : Precision::kReal);
}

// ONNX has no powers of narrow integers.
Wires Pow(const Call& call) {
  return InOneStep(call, IsFloatingPoint(call.inputs[0].data_type()) ? Precision::kAsDeclared : Precision::kWide);
}

Wires Rsqrt(const Call& call) { return {Op("Reciprocal", {Op("Sqrt", {call.Number(Precision::kReal)})})}; }

Wires Square(const Call& call) {
  const Wire x = call.Number(Precision::kAsDeclared);
  return {Op("Mul", {x, x})};
}

Wires SquaredDifference(const Call& call) {
  const Wire difference = Op("Sub", call.Promoted(2, Precision::kWide));
  return {Op("Mul", {difference, difference})};
}

Wires Exp(const Call& call) { return {Op("Exp", {Scaled(ScaledAndShifted(call), LogOfBase(call))})}; }
Wires Log(const Call& call) { return {Scaled(Op("Log", {ScaledAndShifted(call)}), 1 / LogOfBase(call))}; }

Wires Power(const Call& call) {
  const Wire base = ScaledAndShifted(call);
  return {Op("Pow", {base, ScalarLike(base, call.Float("power"))})};
}

Wires Adds(const Call& call) { return WithValue(call, "Add"); }
Wires Muls(const Call& call) { return WithValue(call, "Mul"); }

// ONNX's Sum takes no integers.
Wires AddN(const Call& call) { return Accumulated("Add", call.Promoted(call.inputs.size(), Precision::kWide)); }

Wires Eltwise(const Call& call) {
  const int64_t mode = call.Int("mode");
  if (mode < 0 || mode > 2)
    Reject("attribute 'mode' is ", mode, "; wanted 0 for a product, 1 for a sum or 2 for a maximum");
  Wires terms = call.Promoted(call.inputs.size(), Precision::kReal);
  const std::vector<float>& factors = call.Attr("coeff").floats;
  if (!factors.empty() && (mode != 1 || factors.size() != terms.size())) {
    Reject("attribute 'coeff' is ", ValueToString(call.Attr("coeff")), "; wanted none, or one for each term of a sum");
  }
  for (size_t i = 0; i < factors.size(); ++i) terms[i] = Scaled(terms[i], factors[i]);
  return Accumulated(mode == 0 ? "Mul" : mode == 1 ? "Add" : "Max", terms);
}

Wires BiasAdd(const Call& call) {
  const bool has_channels_last = call.Choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"}).ends_with('C');
  const Wires x = call.Promoted(2, Precision::kAsDeclared);
  if (has_channels_last) return {Op("Add", x)};
  const int64_t spatial_axes = RankOf(x[0]) - 2;
  return {Op("Add", {x[0], x[1].has_rank(1) ? Trailed(x[1], spatial_axes) : x[1]})};
}

Wires Scale(const Call& call) {
  const Wires x = call.Promoted(3, Precision::kReal);
  const Wire product = Op("Mul", {x[0], AlignedAtAxis(call, x[1], "scale")});
  return {x[2] ? Op("Add", {product, AlignedAtAxis(call, x[2], "bias")}) : product};
}

}  // namespace mortise::host::ascend
