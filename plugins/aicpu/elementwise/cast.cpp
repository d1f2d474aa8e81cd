#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"
#include "movement/reshape.hpp"

namespace mortise::aicpu {
namespace {

// The shortest text that reads back as the same number, whatever the locale.
template <class T>
std::string Print(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

template <class T>
bool ParseWhole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

template <class T>
T Parse(std::string_view given) {
  std::string_view text = given.substr(0, given.find_last_not_of(' ') + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  T number{};
  if (ParseWhole(text, number)) return number;
  // An integer may be written as 100.5 or 1e3, and a float may be out of its range.
  double wide = 0;
  if (!ParseWhole(text, wide)) Fail("'", given, "' is not a number in the range of float64");
  Convert(DataType::kFloat64, &wide, kTypeOf<T>, &number, 1);
  return number;
}

void NumbersToStrings(const KernelContext& context) {
  const Value input = context.Input(0);
  std::vector<std::string> strings;
  strings.reserve(input.size());
  DispatchNumber(input.type(), [&]<class T> {
    for (const T number : Elements<T>(input)) strings.push_back(Print(number));
  });
  context.SetOutput(0, input.dims(), PackStrings(strings));
}

void StringsToNumbers(Value input, MutableValue output, Narrowing narrowing) {
  const std::vector<std::string_view> strings = input.strings();
  // "0.5" is true.
  DispatchNumber(output.type() == DataType::kBool ? DataType::kFloat64 : output.type(), [&]<class T> {
    const OutputElements<T> numbers(output, narrowing);
    for (int64_t i = 0; i < numbers.size(); ++i) numbers[i] = Parse<T>(strings[i]);
  });
}

}  // namespace

void Cast(const KernelContext& context) {
  const Node node = context.node();
  const Value input = context.Input(0);
  const DataType to = node.Output(0).type();
  if (input.type() == to) return Identity(context);
  if (to == DataType::kString) return NumbersToStrings(context);

  const Narrowing narrowing{node.IntAttr("saturate", 1) != 0,
                            Choice<Narrowing::Direction>(node, "round_mode", {"up", "down", "nearest"})};
  const MutableValue output = context.Output(0, input.dims());
  if (input.type() == DataType::kString) return StringsToNumbers(input, output, narrowing);
  Convert(input.type(), input.data(), to, output.mutable_data(), Product(input.dims()), narrowing);
}

void BitCast(const KernelContext& context) {
  const DataType from = context.Input(0).type();
  const DataType to = context.node().Output(0).type();
  if (BitsOf(from) != BitsOf(to)) Fail(from, " and ", to, " differ in width");
  Identity(context);
}

}  // namespace mortise::aicpu
