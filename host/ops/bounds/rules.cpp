#include "ops/bounds/rules.hpp"

#include <ranges>

#include "base/error.hpp"

namespace mortise::host::bounds {

const Sizes& Call::Dims(size_t input) const {
  if (!Has(input)) Reject("input ", input, " is absent");
  return *inputs[input]->shape;
}

std::optional<Sizes> Call::List(size_t input, std::string_view attribute) const {
  if (!Has(input)) return std::ranges::to<Sizes>(node.op->Ints(attribute));
  const SymbolicTensor& tensor = *inputs[input];
  if (!tensor.may_have_elements()) return std::nullopt;
  Sizes list(*Product(*tensor.shape).number());
  for (size_t i = 0; i < list.size(); ++i) {
    const Size* whole = tensor.elements ? std::get_if<Size>(&(*tensor.elements)[i]) : nullptr;
    list[i] = whole != nullptr ? *whole : Size::Any();
  }
  return list;
}

std::optional<Shape> Call::ConstantList(size_t input, std::string_view attribute) const {
  const std::optional<Sizes> list = List(input, attribute);
  if (!list) return std::nullopt;
  Shape numbers;
  for (const Size& size : *list) {
    if (!size.number()) return std::nullopt;
    numbers.push_back(*size.number());
  }
  return numbers;
}

size_t ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) Reject("a tensor of rank ", rank, " has no axis ", axis);
  return axis < 0 ? axis + count : axis;
}

}  // namespace mortise::host::bounds
