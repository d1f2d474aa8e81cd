#include "activation.hpp"

#include <cmath>
#include <utility>

#include "operation.hpp"

namespace mortise::aicore {
namespace {

using Kind = Activation::Kind;

constexpr std::pair<std::string_view, Kind> kWithoutParameters[] = {
    {"Abs", Kind::kAbs},           {"Ceil", Kind::kCeil},
    {"Cos", Kind::kCos},           {"Erf", Kind::kErf},
    {"Exp", Kind::kExp},           {"Floor", Kind::kFloor},
    {"Log", Kind::kLog},           {"Mish", Kind::kMish},
    {"Neg", Kind::kNeg},           {"Reciprocal", Kind::kReciprocal},
    {"Round", Kind::kRound},       {"Sigmoid", Kind::kSigmoid},
    {"Sign", Kind::kSign},         {"Sin", Kind::kSin},
    {"Softplus", Kind::kSoftplus}, {"Softsign", Kind::kSoftsign},
    {"Sqrt", Kind::kSqrt},         {"Tanh", Kind::kTanh},
};

std::optional<Activation> ClipOf(Node node) {
  Activation clip{Kind::kClamp, node.FloatAttr("min", -kInfinity), node.FloatAttr("max", kInfinity)};
  for (const size_t input : {1, 2}) {
    const Value bound = node.Input(input);
    if (bound && !IsScalarConstant(bound)) return std::nullopt;
    if (bound) (input == 1 ? clip.alpha : clip.beta) = *bound.data<float>();
  }
  if (std::isnan(clip.alpha) || std::isnan(clip.beta)) return std::nullopt;
  return clip;
}

// Products of a few such numbers neither overflow nor underflow, so they may be taken in any order.
bool IsModerate(double number) { return std::abs(number) >= 0x1p-24 && std::abs(number) <= 0x1p24; }

// Which input of an Add, Sub, Mul or Div is the finite scalar constant by which it changes the other.
std::optional<size_t> ScalarInput(Node node) {
  const size_t input = node.Input(0).is_constant() && (node.Is("Add") || node.Is("Mul")) ? 0 : 1;
  const Value constant = node.Input(input);
  if (!IsScalarConstant(constant) || !std::isfinite(*constant.data<float>())) return std::nullopt;
  return input;
}

float ScalarOf(Node node) { return *node.Input(ScalarInput(node).value()).data<float>(); }

// `activation`, and then the arithmetic of `node` with its scalar.
std::optional<Activation> FollowedBy(Activation activation, Node node) {
  const float number = ScalarOf(node);
  if (node.Is("Add") || node.Is("Sub")) {
    // Adding a large number and taking it away again is a way to round, so two shifts are never merged.
    if (activation.shift != 0) return std::nullopt;
    activation.shift += node.Is("Add") ? number : -number;
  } else {
    const double factor = node.Is("Mul") ? number : 1.0 / number;
    activation.scale = static_cast<float>(activation.scale * factor);
    if (activation.shift != 0) activation.shift = static_cast<float>(activation.shift * factor);
  }
  if (!IsModerate(activation.scale) || !std::isfinite(activation.shift)) return std::nullopt;
  return activation;
}

// x * gate(x + offset)
std::optional<Activation> TimesGate(const Activation& gate, float offset) {
  if (gate.shift != 0) return std::nullopt;
  if (gate.kind == Kind::kClamp && gate.alpha == 0 && gate.beta > 0 && IsModerate(gate.beta)) {
    return Activation{Kind::kGatedClip, offset, gate.beta, gate.scale * gate.beta};
  }
  std::optional<Activation> gated = offset == 0 ? GatedBy(gate) : std::nullopt;
  if (gated) gated->scale = gate.scale;
  return gated;
}

std::optional<Activation> ComposeActivation(const Match& match, const std::string& stage) {
  const Node function = match[stage + "function"];
  if (!function) return Activation();
  std::optional<Activation> whole = ActivationOf(function);
  if (const Node scale = match[stage + "gate_scale"]; whole && scale) whole = FollowedBy(*whole, scale);
  if (const Node product = match[stage + "product"]; whole && product) {
    const Node offset = match[stage + "offset"];
    const Value x = offset ? offset.Input(1 - ScalarInput(offset).value()) : function.Input(0);
    if (!product.FindInput(x)) return std::nullopt;
    whole = TimesGate(*whole, offset ? ScalarOf(offset) : 0);
  }
  for (const Node node : match.All(stage + "arithmetic")) {
    if (whole) whole = FollowedBy(*whole, node);
  }
  return whole;
}

}  // namespace

std::optional<Activation> ActivationOf(Node node) {
  for (const auto& [type, kind] : kWithoutParameters) {
    if (node.Is(type)) return Activation{kind};
  }
  if (node.Is("Relu")) return Activation{Kind::kClamp, 0};
  if (node.Is("Clip")) return ClipOf(node);
  if (node.Is("Pow") && IsScalarConstant(node.Input(1)) && node.Input(1).rank() == 0 &&
      *node.Input(1).data<float>() == 2) {
    return Activation{Kind::kSquare};
  }
  if (node.Is("LeakyRelu")) return Activation{Kind::kLeakyRelu, node.FloatAttr("alpha")};
  if (node.Is("ThresholdedRelu")) return Activation{Kind::kThresholdedRelu, node.FloatAttr("alpha")};
  if (node.Is("Elu") || node.Is("Selu")) {
    return Activation{.kind = Kind::kElu, .alpha = node.FloatAttr("alpha"), .scale = node.FloatAttr("gamma", 1)};
  }
  if (node.Is("HardSigmoid")) return Activation{Kind::kHardSigmoid, node.FloatAttr("alpha"), node.FloatAttr("beta")};
  if (node.Is("HardSwish")) return Activation{Kind::kHardSwish, 1.0F / 6, 0.5F};
  if (node.Is("Gelu") && node.StringAttr("approximate", "none") == "none") return Activation{Kind::kGelu};
  if (node.Is("Gelu") && node.StringAttr("approximate") == "tanh") return Activation{Kind::kGeluTanh};
  return std::nullopt;
}

std::optional<Activation> GatedBy(const Activation& gate) {
  if (gate.kind == Kind::kSigmoid) return Activation{Kind::kSilu};
  if (gate.kind == Kind::kHardSigmoid) return Activation{Kind::kHardSwish, gate.alpha, gate.beta};
  return std::nullopt;
}

Pattern FromEitherInput(const Pattern& node, const Pattern& source) {
  return node.From(0, source).Or(node.From(1, source));
}

Pattern ActivationNodes(const std::string& stage) {
  const auto with_scalar = [&](std::initializer_list<const char*> types, const char* name) {
    return Pattern(types).As(stage + name).If([](Node node, const Match&) { return ScalarInput(node).has_value(); });
  };
  const Pattern function({"Abs",   "Ceil", "Clip",        "Cos",       "Elu",       "Erf",  "Exp",
                          "Floor", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Log",  "Mish",
                          "Neg",   "Pow",  "Reciprocal",  "Relu",      "Round",     "Selu", "Sigmoid",
                          "Sign",  "Sin",  "Softplus",    "Softsign",  "Sqrt",      "Tanh", "ThresholdedRelu"});
  // A gate is matched backwards, from the Mul that joins it with x.
  const Pattern gate =
      Pattern({"Clip", "HardSigmoid", "Sigmoid"}).As(stage + "function").Then(Optional(with_scalar({"Add"}, "offset")));
  const Pattern scaled_gate = FromEitherInput(with_scalar({"Div", "Mul"}, "gate_scale"), gate);
  return FromEitherInput(Pattern("Mul").As(stage + "product"), gate.Or(scaled_gate))
      .Or(function.As(stage + "function"))
      .Then(Repeated(with_scalar({"Add", "Div", "Mul", "Sub"}, "arithmetic")))
      .If([stage](Node last, const Match& match) { return last.Output(0) && ComposeActivation(match, stage); });
}

Activation MatchedActivation(const Match& match, const std::string& stage) {
  return ComposeActivation(match, stage).value();
}

}  // namespace mortise::aicore
