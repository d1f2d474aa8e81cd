// Operators on each element, and with them the arithmetic that computes shapes.
#include <functional>

#include "ops/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

// Float32 computed in double and rounded again is what float32 itself gives.
template <class Operation>
Element OnFloats(const Element& a, const Element& b, const Operation& operation) {
  if (!RangeOf(a).is_finite() || !RangeOf(b).is_finite()) return Interval();
  return AtCorners(RangeOf(a), RangeOf(b), [&](Number x, Number y) -> Number {
    return operation(static_cast<double>(x), static_cast<double>(y));
  });
}

// Whole numbers stay polynomials, and anything else becomes a range.
template <class OnSizes, class OnDoubles>
Element Combine(const Element& a, const Element& b, const OnSizes& on_sizes, const OnDoubles& on_doubles) {
  const bool are_whole = std::holds_alternative<Size>(a) && std::holds_alternative<Size>(b);
  return are_whole ? Element(on_sizes(std::get<Size>(a), std::get<Size>(b))) : OnFloats(a, b, on_doubles);
}

Element Plus(const Element& a, const Element& b) { return Combine(a, b, std::plus(), std::plus()); }
Element Minus(const Element& a, const Element& b) { return Combine(a, b, std::minus(), std::minus()); }
Element Multiplied(const Element& a, const Element& b) { return Combine(a, b, std::multiplies(), std::multiplies()); }

Element Smaller(Symbols& symbols, const Element& a, const Element& b) {
  return Combine(a, b, std::bind_front(&Symbols::Min, &symbols), std::ranges::min);
}

Element Larger(Symbols& symbols, const Element& a, const Element& b) {
  return Combine(a, b, std::bind_front(&Symbols::Max, &symbols), std::ranges::max);
}

Element Divided(Call& call, const Element& a, const Element& b) {
  if (RangeOf(b).Contains(0)) return Interval();
  if (IsFloat(call.outputs[0].data_type)) return OnFloats(a, b, std::divides());
  const int64_t sign = RangeOf(b).low > 0 ? 1 : -1;
  return call.symbols.Quotient(std::get<Size>(a) * sign, std::get<Size>(b) * sign);
}

Element Rounded(const Element& a, bool is_up) {
  const Interval range = RangeOf(a);
  if (std::holds_alternative<Size>(a) || !range.is_finite()) return a;
  const auto round = [&](Number x) { return is_up ? std::ceil(x) : std::floor(x); };
  return Size::Within({round(range.low), round(range.high)});
}

Element Truth(bool always, bool never) { return always ? Size(1) : never ? Size(0) : Size::Within({0, 1}); }

std::optional<Element> Compared(std::string_view op, const Element& a, const Element& b) {
  const auto [low, high] = RangeOf(Minus(a, b));
  if (op == "Equal") return Truth(low == 0 && high == 0, low > 0 || high < 0);
  if (op == "Less") return Truth(high < 0, low >= 0);
  if (op == "LessOrEqual") return Truth(high <= 0, low > 0);
  if (op == "Greater") return Truth(low > 0, high <= 0);
  if (op == "GreaterOrEqual") return Truth(low >= 0, high < 0);
  return std::nullopt;
}

Element Chosen(const Element& condition, const Element& a, const Element& b) {
  if (RangeOf(condition).low > 0) return a;
  if (RangeOf(condition).high == 0) return b;
  const bool are_whole = std::holds_alternative<Size>(a) && std::holds_alternative<Size>(b);
  return are_whole ? Element(Either(std::get<Size>(a), std::get<Size>(b))) : Hull(RangeOf(a), RangeOf(b));
}

// One element of the output, from one of each input that is present. Absent if the operator is not followed.
std::optional<Element> Apply(Call& call, const Elements& x) {
  const std::string_view op = call.node.op->type;
  Symbols& symbols = call.symbols;
  if (op == "Cast") return x[0];
  if (op == "Floor" || op == "Ceil") return Rounded(x[0], op == "Ceil");
  if (op == "Neg") return Minus(0, x[0]);
  if (op == "Abs") return Larger(symbols, Larger(symbols, x[0], Minus(0, x[0])), 0);
  if (op == "Not") return Minus(1, x[0]);
  if (op == "Where") return Chosen(x[0], x[1], x[2]);
  if (op == "Min" || op == "And") return std::ranges::fold_left_first(x, std::bind_front(Smaller, std::ref(symbols)));
  if (op == "Max" || op == "Or") return std::ranges::fold_left_first(x, std::bind_front(Larger, std::ref(symbols)));
  // Before opset 11 the limits are attributes.
  if (op == "Clip" && call.node.op->version >= 11) {
    const Element above = call.Has(1) ? Larger(symbols, x[0], x[1]) : x[0];
    return call.Has(2) ? Smaller(symbols, above, x.back()) : above;
  }
  if (x.size() != 2) return std::nullopt;
  if (op == "Add") return Plus(x[0], x[1]);
  if (op == "Sub") return Minus(x[0], x[1]);
  if (op == "Mul") return Multiplied(x[0], x[1]);
  if (op == "Div") return Divided(call, x[0], x[1]);
  return Compared(op, x[0], x[1]);
}

// The output has its shape.
void FollowElements(Call& call) {
  SymbolicTensor& output = call.outputs[0];
  std::vector<const SymbolicTensor*> given = call.inputs;
  std::erase(given, nullptr);
  const auto has_elements = [](const SymbolicTensor* input) { return input->elements.has_value(); };
  if (!output.may_have_elements() || !std::ranges::all_of(given, has_elements)) return;

  std::vector<Elements> operands;
  operands.reserve(given.size());
  for (const SymbolicTensor* input : given) operands.push_back(BroadcastElements(*input, *output.type().shape));
  Elements results;
  for (size_t i = 0; i < operands[0].size(); ++i) {
    Elements x;
    for (const Elements& operand : operands) x.push_back(operand[i]);
    const std::optional<Element> result = Apply(call, x);
    if (!result) return;
    results.push_back(Converted(*result, output.data_type));
  }
  output.elements = std::move(results);
}

}  // namespace

void SameShape(Call& call) { call.outputs[0].shape = call.Dims(0); }

void Elementwise(Call& call) {
  // Before opset 7, the second input is matched to the axes of the first in another way.
  if (call.node.op->Int("broadcast", 0) != 0) return SameShape(call);
  std::optional<Sizes>& shape = call.outputs[0].shape = call.Dims(0);
  for (const SymbolicTensor* input : call.inputs) {
    if (input != nullptr) shape = call.symbols.Broadcast(*shape, *input->shape);
  }
  FollowElements(call);
}

// Its limits may be vectors of one, which do not change its shape.
void Clip(Call& call) {
  SameShape(call);
  FollowElements(call);
}

void ReduceProd(Call& call) {
  GrowsWithFirstInput(call);
  SymbolicTensor& output = call.outputs[0];
  const std::optional<Sizes> factors = call.List(0);
  // Only a product of all the elements is followed. One of floats would depend on their order.
  if (!factors || !output.may_have_elements() || Product(*output.shape) != 1 || IsFloat(output.data_type)) return;
  output.elements = {Converted(Product(*factors), output.data_type)};
}

}  // namespace mortise::host::bounds
