#include "recurrent/activation.hpp"

#include <algorithm>
#include <cmath>

#include "elementwise/activations.hpp"

namespace mortise::aicpu {
namespace {

struct Kind {
  std::string_view name;
  int parameter_count;
  Activation with_defaults;
};

constexpr Kind kKinds[] = {
    {"Affine", 2, {[](double x, double alpha, double beta) { return alpha * x + beta; }, 1, 0}},
    {"Elu", 1, {[](double x, double alpha, double) { return activation::Elu(x, alpha); }, 1}},
    {"HardSigmoid", 2, {activation::HardSigmoid<double>, 0.2, 0.5}},
    {"LeakyRelu", 1, {[](double x, double alpha, double) { return activation::LeakyRelu(x, alpha); }, 0.01}},
    {"Relu", 0, {[](double x, double, double) { return activation::Relu(x); }}},
    {"ScaledTanh", 2, {[](double x, double alpha, double beta) { return alpha * std::tanh(beta * x); }, 1, 1}},
    {"Sigmoid", 0, {[](double x, double, double) { return activation::Sigmoid(x); }}},
    {"Softplus", 0, {[](double x, double, double) { return activation::Softplus(x); }}},
    {"Softsign", 0, {[](double x, double, double) { return activation::Softsign(x); }}},
    {"Tanh", 0, {[](double x, double, double) { return std::tanh(x); }}},
    {"ThresholdedRelu", 1, {[](double x, double alpha, double) { return activation::ThresholdedRelu(x, alpha); }, 1}},
};

// Names are compared without regard to case, since exporters capitalise them differently.
const Kind& KindNamed(std::string_view name) {
  for (const Kind& kind : kKinds) {
    if (std::ranges::equal(kind.name, name, [](char a, char b) { return (a | ' ') == (b | ' '); })) return kind;
  }
  Fail("'", name, "' is not an activation that ONNX defines");
}

}  // namespace

std::vector<Activation> ReadActivations(Node node, int64_t directions,
                                        std::initializer_list<std::string_view> defaults) {
  const std::vector<std::string_view> names = node.StringsAttr("activations");
  std::vector<Activation> activations(directions * defaults.size());
  if (!names.empty() && names.size() < activations.size())
    Fail("activations has ", names.size(), " names; wanted ", activations.size());

  // Each function takes from these lists only the parameters that it has.
  const Span<const float> alphas = node.FloatsAttr("activation_alpha");
  const Span<const float> betas = node.FloatsAttr("activation_beta");
  for (size_t i = 0, alpha = 0, beta = 0; i < activations.size(); ++i) {
    const Kind& kind = KindNamed(names.empty() ? defaults.begin()[i % defaults.size()] : names[i]);
    activations[i] = kind.with_defaults;
    if (kind.parameter_count > 0 && alpha < alphas.size()) activations[i].alpha = alphas[alpha++];
    if (kind.parameter_count > 1 && beta < betas.size()) activations[i].beta = betas[beta++];
  }
  return activations;
}

}  // namespace mortise::aicpu
