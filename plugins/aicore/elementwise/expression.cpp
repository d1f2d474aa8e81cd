#include "elementwise/expression.hpp"

#include <algorithm>
#include <optional>

#include "activation.hpp"
#include "arithmetic.hpp"
#include "layout.hpp"

namespace mortise::aicore {
namespace {

constexpr std::pair<std::string_view, Arithmetic> kArithmeticOfOperators[] = {
    {"Add", Arithmetic::kAdd}, {"Div", Arithmetic::kDiv}, {"Max", Arithmetic::kMax},      {"Mean", Arithmetic::kAdd},
    {"Min", Arithmetic::kMin}, {"Mul", Arithmetic::kMul}, {"Pow", Arithmetic::kPow},      {"PRelu", Arithmetic::kPRelu},
    {"Sub", Arithmetic::kSub}, {"Sum", Arithmetic::kAdd}, {"Where", Arithmetic::kSelect},
};

std::optional<Arithmetic> ArithmeticOfOperator(Node node) {
  for (const auto& [type, arithmetic] : kArithmeticOfOperators) {
    if (node.Is(type)) return arithmetic;
  }
  return std::nullopt;
}

bool RaisesTo(Node node, float exponent) {
  return node.Is("Pow") && node.Input(1).is_constant() && node.Input(1).size() == 1 &&
         *node.Input(1).data<float>() == exponent;
}

}  // namespace

bool IsElementwise(Node node) { return ArithmeticOfOperator(node) || ActivationOf(node); }

Expression::Expression(Node whole) : whole_(whole), nodes_(whole.Members()) {
  if (nodes_.empty()) nodes_.push_back(whole);
}

size_t Expression::Of(Value value) {
  if (!value) Fail("an input is absent");
  for (const auto& [known, term] : known_) {
    if (known == value) return term;
  }
  const Node maker = MakerOf(value);
  const size_t term = maker ? Lower(maker) : Input(value, value.dims());
  Define(value, term);
  return term;
}

size_t Expression::Input(Value value, Dims dims) {
  const size_t position = whole_.FindInput(value).value();
  // The rank decides the format that an input is asked for.
  for (const Term& term : terms_) {
    if (term.is_input() && term.position == position && term.dims.size() != dims.size()) {
      ThrowIfFailed(
          Refuse("it reads an input both as ", Dims(term.dims), " and as ", dims, "; only one rank is implemented"));
    }
  }
  const Term::Kind kind = value.type() == DataType::kBool ? Term::Kind::kFlags : Term::Kind::kInput;
  return Add({.kind = kind, .dims = dims.ToVector(), .position = position});
}

size_t Expression::Scratch(Dims dims) {
  const size_t position = scratch_size_;
  scratch_size_ += RoundUp(ElementCount(dims), kCacheLineFloats);
  return Add({.kind = Term::Kind::kScratch, .dims = dims.ToVector(), .position = position});
}

size_t Expression::Constant(float number) { return Add({.kind = Term::Kind::kConstant, .constant = number}); }

size_t Expression::Apply(const Activation& activation, size_t operand, Dims dims) {
  return Add(
      {.kind = Term::Kind::kActivation, .dims = dims.ToVector(), .activation = activation, .operands = {operand}});
}

size_t Expression::Apply(Arithmetic arithmetic, std::vector<size_t> operands, Dims dims) {
  return Add({.kind = Term::Kind::kArithmetic,
              .dims = dims.ToVector(),
              .arithmetic = arithmetic,
              .operands = std::move(operands)});
}

size_t Expression::Add(Term term) {
  for (const size_t operand : term.operands) {
    const Dims dims = terms_[operand].dims;
    if (!BroadcastsTo(dims, term.dims)) Fail("shape ", dims, " does not broadcast to ", Dims(term.dims));
  }
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

Node Expression::MakerOf(Value value) const {
  const auto maker = std::ranges::find(nodes_, value, [](Node node) { return node.Output(0); });
  return maker != nodes_.end() ? *maker : Node();
}

size_t Expression::Lower(Node node) {
  const Dims dims = node.Output(0).dims();
  // x * Sigmoid(x) and the like have kernels of their own.
  for (size_t side = 0; side < 2 && node.Is("Mul"); ++side) {
    const Node gate = MakerOf(node.Input(side));
    if (!gate || gate.Input(0) != node.Input(1 - side)) continue;
    if (const auto gated = ActivationOf(gate).and_then(GatedBy)) return Apply(*gated, Of(gate.Input(0)), dims);
  }
  const size_t first = Of(node.Input(0));
  if (const std::optional<Activation> activation = ActivationOf(node)) return Apply(*activation, first, dims);
  if (RaisesTo(node, 2)) return Apply(Arithmetic::kMul, {first, first}, dims);
  if (RaisesTo(node, 3)) return Apply(Arithmetic::kMul, {Apply(Arithmetic::kMul, {first, first}, dims), first}, dims);
  if (node.input_count() == 1) return Apply(Activation(), first, dims);
  const Arithmetic arithmetic = ArithmeticOfOperator(node).value();
  if (arithmetic == Arithmetic::kSelect) return Apply(arithmetic, {first, Of(node.Input(1)), Of(node.Input(2))}, dims);
  size_t result = first;
  for (size_t i = 1; i < node.input_count(); ++i) result = Apply(arithmetic, {result, Of(node.Input(i))}, dims);
  if (!node.Is("Mean")) return result;
  return Apply(Arithmetic::kDiv, {result, Constant(static_cast<float>(node.input_count()))}, dims);
}

}  // namespace mortise::aicore
