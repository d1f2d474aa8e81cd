#include "ops/bounds/symbolic_tensor.hpp"

#include <type_traits>

namespace mortise::host::bounds {
namespace {

// Calls `visit` with a number of the type, if shapes are computed in that type.
template <class Visit>
bool VisitType(DataType type, const Visit& visit) {
  const auto is = [&](DataType candidate, auto number) { return type == candidate && (visit(number), true); };
  return is(DataType::kInt64, int64_t{}) || is(DataType::kInt32, int32_t{}) || is(DataType::kBool, uint8_t{}) ||
         is(DataType::kFloat32, float{}) || is(DataType::kFloat64, double{});
}

template <class T>
Element ToFloat(const Element& element) {
  // Every whole number up to this is exact in float32.
  constexpr Number kExact = 1 << 24;
  const Interval range = RangeOf(element);
  const bool is_small = -kExact <= range.low && range.high <= kExact;
  if (is_small && std::holds_alternative<Size>(element)) return element;
  const Interval rounded{static_cast<T>(range.low), static_cast<T>(range.high)};
  if (is_small && rounded.low == rounded.high && rounded.low == std::trunc(rounded.low)) return Size::Within(rounded);
  return rounded.is_finite() ? rounded : Interval();
}

// A number that the type cannot hold wraps round, to anywhere. An int64 that is unbounded only because an input's size
// is does not wrap, since that input has to fit in memory.
template <class T>
Element ToInteger(const Element& element) {
  const Interval range = RangeOf(element);
  const Size* whole = std::get_if<Size>(&element);
  const auto fits = [&](Number end) {
    if (std::isinf(end)) return whole != nullptr && std::is_same_v<T, int64_t>;
    return std::numeric_limits<T>::min() <= end && end <= std::numeric_limits<T>::max();
  };
  if (!fits(range.low) || !fits(range.high)) return Size::Any();
  return whole != nullptr ? *whole : Size::Within({std::trunc(range.low), std::trunc(range.high)});
}

}  // namespace

SymbolicTensor SymbolicTensor::OfType(const ValueType& type) {
  SymbolicTensor tensor{type.data_type};
  if (type.kind != 0 || !type.shape) return tensor;
  tensor.shape.emplace();
  for (const int64_t dim : *type.shape) tensor.shape->push_back(dim >= 0 ? dim : Size::AnyDimension());
  return tensor;
}

SymbolicTensor SymbolicTensor::Of(const Tensor& tensor) {
  SymbolicTensor result = OfType(tensor.type);
  if (!tensor.data || !result.may_have_elements()) return result;
  result.elements.emplace();
  VisitType(tensor.data_type(), [&]<class T>(T /*number*/) {
    for (const Number number : tensor.elements<T>())
      result.elements->push_back(Converted(Interval{number, number}, tensor.data_type()));
  });
  return result;
}

ValueType SymbolicTensor::type() const {
  ValueType type{data_type};
  if (!shape) return type;
  type.shape.emplace();
  for (const Size& dim : *shape) type.shape->push_back(dim.number().value_or(MORTISE_UNKNOWN));
  return type;
}

bool SymbolicTensor::may_have_elements() const {
  if (!shape || !VisitType(data_type, [](auto /*number*/) {})) return false;
  const auto is_short = [](const Size& size) { return size.number() >= 0 && size.number() <= kMostElements; };
  return std::ranges::all_of(*shape, is_short) && is_short(Product(*shape));
}

std::optional<Tensor> SymbolicTensor::ToTensor() const {
  const auto is_constant = [](const Element& element) { return RangeOf(element).low == RangeOf(element).high; };
  if (!elements || !std::ranges::all_of(*elements, is_constant)) return std::nullopt;
  std::optional<Tensor> tensor;
  VisitType(data_type, [&]<class T>(T /*number*/) {
    std::vector<T> numbers;
    numbers.reserve(elements->size());
    for (const Element& element : *elements) numbers.push_back(static_cast<T>(RangeOf(element).low));
    tensor = Tensor::Of<T>(data_type, *type().shape, numbers);
  });
  return tensor;
}

Interval RangeOf(const Element& element) {
  const Size* whole = std::get_if<Size>(&element);
  return whole != nullptr ? whole->range() : std::get<Interval>(element);
}

Element Converted(const Element& element, DataType type) {
  if (type == DataType::kFloat32) return ToFloat<float>(element);
  if (type == DataType::kFloat64) return ToFloat<double>(element);
  if (type == DataType::kInt32) return ToInteger<int32_t>(element);
  if (type != DataType::kBool) return ToInteger<int64_t>(element);
  const Interval range = RangeOf(element);
  if (range.low == 0 && range.high == 0) return Size(0);
  return range.low > 0 || range.high < 0 ? Size(1) : Size::Within({0, 1});
}

}  // namespace mortise::host::bounds
