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

// The scalar constant by which an Add, Sub, Mul or Div changes `x`.
std::optional<float> ScalarOperand(Node node, Value x) {
  const bool commutes = node.Is("Add") || node.Is("Mul");
  if (!commutes && !((node.Is("Sub") || node.Is("Div")) && node.Input(0) == x)) return std::nullopt;
  const Value other = OtherInput(node, x);
  if (!node.FindInput(x) || !IsScalarConstant(other) || !std::isfinite(*other.data<float>())) return std::nullopt;
  return *other.data<float>();
}

// `activation`, and then the arithmetic of `node` with `number`.
std::optional<Activation> FollowedBy(Activation activation, Node node, float number) {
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

std::optional<Activation> ActivationOf(Value x, std::span<const Node> nodes) {
  const std::optional<float> offset =
      nodes.size() > 1 && nodes[0].Is("Add") ? ScalarOperand(nodes[0], x) : std::nullopt;
  const Value argument = offset ? nodes[0].Output(0) : x;
  if (offset) nodes = nodes.subspan(1);
  std::optional<Activation> whole = nodes[0].Input(0) == argument ? ActivationOf(nodes[0]) : std::nullopt;
  bool is_gated = false;
  for (size_t i = 1; whole && i < nodes.size(); ++i) {
    const Value last = nodes[i - 1].Output(0);
    if (const std::optional<float> number = ScalarOperand(nodes[i], last)) {
      whole = FollowedBy(*whole, nodes[i], *number);
    } else if (!is_gated && nodes[i].Is("Mul") && nodes[i].FindInput(last) && OtherInput(nodes[i], last) == x) {
      whole = TimesGate(*whole, offset.value_or(0));
      is_gated = true;
    } else {
      return std::nullopt;
    }
  }
  return is_gated || !offset ? whole : std::nullopt;
}

std::optional<Activation> GatedBy(const Activation& gate) {
  if (gate.kind == Kind::kSigmoid) return Activation{Kind::kSilu};
  if (gate.kind == Kind::kHardSigmoid) return Activation{Kind::kHardSwish, gate.alpha, gate.beta};
  return std::nullopt;
}

}  // namespace mortise::aicore
