#include "tools/check/generate/input_spec.hpp"

#include <algorithm>
#include <boost/random/mersenne_twister.hpp>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/words.hpp"
#include "graph/elements.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

// The standard fixes an engine's numbers but not its distributions', and a case must be the same everywhere.
// Boost's has the numbers of std::mt19937, and makes them faster, since its words have 32 bits.
using NumberEngine = boost::random::mt19937;

constexpr uint32_t kMostSixteenths = 127;

double RandomFloat(Numbers numbers, bool is_positive, uint32_t bits) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::array kSpecial{std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 0.0};
  const uint32_t other_bits = bits * 0x9e3779b9U >> 16;
  if (numbers == Numbers::kSpecial && other_bits % 3 == 0) return kSpecial[bits % 4];
  if (numbers == Numbers::kSparse && other_bits % 2 == 0 && !is_positive) return 0;
  const double fraction = numbers == Numbers::kAllDigits ? other_bits * 0x1p-16 : 0;
  const double magnitude = (1 + bits / 2 % kMostSixteenths + fraction) / 16;
  return is_positive ? magnitude : magnitude * (2 * static_cast<double>(bits % 2) - 1);
}

// Most of a check's data is of this kind. It has few values, so they are worked out once and then looked up.
Tensor RandomSixteenths(const Shape& shape, double factor, bool is_positive, NumberEngine& engine) {
  std::array<float, size_t{2} * kMostSixteenths> values{};
  for (uint32_t bits = 0; bits < values.size(); ++bits)
    values[bits] = static_cast<float>(factor * RandomFloat(Numbers::kSixteenths, is_positive, bits));
  Tensor tensor = Tensor::Allocate(DataType::kFloat32, shape);
  for (float& element : std::span(static_cast<float*>(tensor.data.get()), tensor.size()))
    element = values[engine() % values.size()];
  return tensor;
}

// Small integers other than 0 neither overflow nor trap.
double RandomInteger(const InputSpec& spec, uint32_t bits) {
  if (spec.type == DataType::kBool) return bits % 2;
  const bool is_signed = IsSignedInteger(spec.type) && !spec.marks.contains('+');
  if (spec.marks.contains('!')) return static_cast<double>(bits % 256) - (is_signed ? 128 : 0);
  const int magnitude = static_cast<int>(1 + bits / 2 % 3);
  return is_signed && bits % 2 == 0 ? -magnitude : magnitude;
}

}  // namespace

int64_t EvaluateSize(std::string_view product, const std::function<int64_t(char)>& size_of) {
  int64_t result = 1;
  for (const std::string_view factor : Words(product, '*')) {
    int64_t number = 0;
    result *= std::from_chars(factor.begin(), factor.end(), number).ec == std::errc() ? number : size_of(factor.at(0));
  }
  return result;
}

InputSpec InputSpec::Parse(std::string_view text, DataType tried, const std::function<int64_t(char)>& size_of) {
  static const std::map<std::string_view, DataType> named{{"f32", DataType::kFloat32}, {"i64", DataType::kInt64},
                                                          {"i32", DataType::kInt32},   {"i8", DataType::kInt8},
                                                          {"u8", DataType::kUint8},    {"bool", DataType::kBool}};
  if (text == "_") return {};
  InputSpec spec{.is_constant = text.starts_with('c')};
  if (spec.is_constant) text.remove_prefix(1);
  const size_t open = text.find_first_of("[{(");
  const size_t close = text.find_first_of("]})");
  spec.type = text.starts_with('T') ? tried : named.at(text.substr(0, open));
  const std::vector<std::string_view> words = Words(text.substr(open + 1, close - open - 1), ',');
  if (text[open] == '[') {
    for (const std::string_view word : words) spec.shape.push_back(EvaluateSize(word, size_of));
  } else {
    spec.is_constant = true;
    if (text[open] == '{') spec.shape = {std::ssize(words)};
    std::vector<double>& listed = spec.listed.emplace();
    for (const std::string_view word : words) {
      if (std::from_chars(word.begin(), word.end(), listed.emplace_back()).ptr != word.end())
        listed.back() = static_cast<double>(EvaluateSize(word, size_of));
    }
  }
  const std::string_view suffix = text.substr(close + 1);
  const size_t sign = suffix.find_first_of("</");
  spec.marks = suffix.substr(0, sign);
  if (sign != std::string_view::npos)
    (suffix[sign] == '<' ? spec.bound : spec.terms) =
        std::max<int64_t>(EvaluateSize(suffix.substr(sign + 1), size_of), 1);
  return spec;
}

double InputSpec::scale() const {
  const bool is_float = IsFloatingPoint(type);
  const double enlarged = marks.contains('*') || (is_float && numbers == Numbers::kLarge) ? 32 : 1;
  // A sum of that many products with such weights is about as large as one of the other factors.
  return terms > 0 && is_float ? enlarged * std::exp2(-std::round(2 + std::log2(terms) / 2)) : enlarged;
}

Tensor InputSpec::Make(uint32_t seed) const {
  if (listed) return TensorOfNumbers(type, shape, *listed);
  NumberEngine engine(seed);
  const double factor = scale();
  const bool is_float = IsFloatingPoint(type);
  const bool is_positive = marks.contains('+');
  if (type == DataType::kFloat32 && bound == 0 && (numbers == Numbers::kSixteenths || numbers == Numbers::kLarge))
    return RandomSixteenths(shape, factor, is_positive, engine);
  std::vector<double> elements(ElementCount(shape));
  std::ranges::generate(elements, [&] {
    const auto bits = static_cast<uint32_t>(engine());
    if (bound > 0) return static_cast<double>(bits % bound);
    return factor * (is_float ? RandomFloat(numbers, is_positive, bits) : RandomInteger(*this, bits));
  });
  if (numbers == Numbers::kNanRow && is_float && !shape.empty() && !elements.empty())
    std::fill_n(elements.begin(), elements.size() / shape[0], std::numeric_limits<double>::quiet_NaN());
  return TensorOfNumbers(type, shape, elements);
}

std::string ToString(const InputSpec& spec) {
  if (spec.is_absent()) return "none";
  return StrCat(spec.is_constant ? "constant " : "", ToString(ValueType{spec.type, spec.shape}));
}

}  // namespace mortise::host
