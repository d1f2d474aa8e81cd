#include "tools/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <span>

#include "base/error.hpp"
#include "graph/maps.hpp"
#include "graph/slices.hpp"
#include "mortise/bytes.hpp"
#include "mortise/float16.hpp"
#include "mortise/minifloat.hpp"

namespace mortise::host {
namespace {

constexpr size_t kWorstShown = 5;

// False if the type has no C++ counterpart.
template <class Visit>
bool VisitType(DataType type, const Visit& visit) {
  const auto is = [&]<class T>(DataType candidate, T element) { return type == candidate && (visit(element), true); };
  return is(DataType::kFloat32, float{}) || is(DataType::kFloat64, double{}) || is(DataType::kFloat16, Float16{}) ||
         is(DataType::kBFloat16, BFloat16{}) || is(DataType::kInt8, int8_t{}) || is(DataType::kInt16, int16_t{}) ||
         is(DataType::kInt32, int32_t{}) || is(DataType::kInt64, int64_t{}) || is(DataType::kUint8, uint8_t{}) ||
         is(DataType::kUint16, uint16_t{}) || is(DataType::kUint32, uint32_t{}) || is(DataType::kUint64, uint64_t{}) ||
         is(DataType::kBool, uint8_t{});
}

// Types of a byte or less that C++ lacks give their bit patterns.
template <class Number>
std::vector<Number> NumbersOf(const Tensor& tensor) {
  DataType type = tensor.data_type();
  if (type == DataType::kComplex64) type = DataType::kFloat32;
  if (type == DataType::kComplex128) type = DataType::kFloat64;
  std::vector<Number> numbers;
  const auto read = [&]<class T>(T /*element*/) {
    const std::span elements(static_cast<const T*>(tensor.data.get()), tensor.byte_size / sizeof(T));
    numbers.assign(elements.begin(), elements.end());
  };
  if (VisitType(type, read)) return numbers;
  for (const char bits : UnpackBits(tensor.bytes(), tensor.size(), BitsOf(type)))
    numbers.push_back(static_cast<uint8_t>(bits));
  return numbers;
}

// What attention adds to a score to hide it: an infinity, a huge number, or -10000 beside ordinary ones.
class MaskTest {
 public:
  explicit MaskTest(const std::ranges::range auto& numbers)
      : has_large_positives_(std::ranges::any_of(numbers, [](double x) { return x > 1024 && x < kHuge; })) {}

  bool operator()(double number) const {
    return !(std::abs(number) < kHuge) || (number < -8192 && !has_large_positives_);
  }

 private:
  static constexpr double kHuge = 1e30;
  bool has_large_positives_;
};

double LargestOf(const std::ranges::range auto& numbers) {
  const MaskTest is_mask(numbers);
  double largest = 0;
  double of_masks = 0;
  for (const double number : numbers) {
    const double magnitude = std::abs(number);
    if (magnitude <= largest || !(magnitude < 1e30)) continue;
    double& kept = is_mask(number) ? of_masks : largest;
    kept = std::max(kept, magnitude);
  }
  return largest > 0 ? largest : of_masks;
}

std::span<const float> Float32sOf(const Tensor& tensor) {
  return {static_cast<const float*>(tensor.data.get()), tensor.size()};
}

std::string NumberText(long double number, DataType type) {
  std::array<char, 64> text{};
  const int digits = !IsApproximate(type) ? 20 : BitsOf(type) > 32 ? 16 : 8;
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::general, digits).ptr};
}

Shape Coordinates(size_t position, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

// `a` holds the numbers of `got`, and `b` those that are wanted. Their differences are taken in the type Wide.
template <class Wide, class Elements>
Comparison CompareElements(const Tensor& got, const Elements& a, const Elements& b, Tolerance tolerance) {
  std::vector<std::pair<Wide, size_t>> errors;  // Negated, so that the worst sorts first.
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    const Wide error = std::abs(static_cast<Wide>(a[i]) - b[i]);
    if (std::isfinite(error) && error <= tolerance.absolute + tolerance.relative * std::abs(b[i])) continue;
    errors.emplace_back(std::isfinite(error) ? -error : -std::numeric_limits<Wide>::infinity(), i);
  }
  Comparison result{a.size(), errors.size()};
  if (errors.empty()) return result;
  const size_t shown = std::min(errors.size(), kWorstShown);
  std::ranges::partial_sort(errors, errors.begin() + shown);
  errors.resize(shown);
  const auto describe = [&](const std::pair<Wide, size_t>& error) {
    const size_t i = error.second;
    return StrCat(Coordinates(i / (a.size() / got.size()), got.shape()), " is ", NumberText(a[i], got.data_type()),
                  ", wanted ", NumberText(b[i], got.data_type()));
  };
  result.description =
      StrCat(result.mismatches, " of ", result.count, " values differ. The worst: ", Join(errors, "; ", describe));
  return result;
}

bool HoldsMaps(const Tensor& tensor) { return IsMap(tensor.data_type()) && !tensor.is_empty_optional(); }

// The values of two sequences of maps, matched by key. Nothing if their keys differ.
std::optional<std::pair<Tensor, Tensor>> MatchByKey(const Tensor& got, const Tensor& wanted) {
  const auto sizes = [](const Tensor& maps) {
    return UnpackMaps(maps.bytes(), maps.size()) | std::views::transform(&MapItem::size);
  };
  if (got.type != wanted.type || !std::ranges::equal(sizes(got), sizes(wanted))) return std::nullopt;
  const Map a = SortedEntriesOf(got);
  const Map b = SortedEntriesOf(wanted);
  if (a.keys.bytes() != b.keys.bytes()) return std::nullopt;
  return std::pair(a.values, b.values);
}

}  // namespace

Tensor TensorOfNumbers(DataType type, Shape shape, const std::vector<double>& numbers) {
  Tensor tensor = Tensor::Allocate(type, std::move(shape));
  VisitType(type, [&]<class T>(T /*element*/) {
    std::ranges::transform(numbers, static_cast<T*>(tensor.data.get()), [](double number) {
      using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, std::conditional_t<std::is_class_v<T>, float, T>>;
      return static_cast<T>(static_cast<Wide>(number));
    });
  });
  return tensor;
}

bool IsApproximate(DataType type) {
  using enum DataType;
  return std::ranges::contains(std::array{kFloat16, kBFloat16, kFloat32, kFloat64, kComplex64, kComplex128}, type);
}

std::vector<double> DoublesOf(const Tensor& tensor) {
  const DataType type = tensor.data_type();
  std::vector<double> numbers = NumbersOf<double>(tensor);
  if (IsMinifloat(type)) {
    for (double& number : numbers) number = DecodeMinifloat(type, static_cast<uint8_t>(number));
  } else if (type == DataType::kInt4 || type == DataType::kInt2) {
    const double codes = 1 << BitsOf(type);
    for (double& number : numbers) number -= number >= codes / 2 ? codes : 0;
  }
  return numbers;
}

bool AreOneStepApart(const Tensor& a, const Tensor& b) {
  const auto is_near = [](double x, double y) { return std::abs(x - y) <= 1; };
  return a.type == b.type && std::ranges::equal(NumbersOf<double>(a), NumbersOf<double>(b), is_near);
}

double LargestMagnitude(const Tensor& tensor) {
  if (HoldsMaps(tensor)) return LargestMagnitude(SortedEntriesOf(tensor).values);
  if (!tensor.type.is_plannable()) return 0;
  return tensor.data_type() == DataType::kFloat32 ? LargestOf(Float32sOf(tensor)) : LargestOf(DoublesOf(tensor));
}

Summary Summarize(const Tensor& tensor) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> numbers = DoublesOf(tensor);
  const size_t nan_count = std::erase_if(numbers, [](double number) { return std::isnan(number); });
  if (numbers.empty()) return {kNan, kNan, kNan, nan_count};
  const auto [min, max] = std::ranges::minmax(numbers);
  return {min, max, std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size()), nan_count};
}

std::string FindNonFinite(const Tensor& tensor) {
  if (!tensor.type.is_plannable() || !(IsApproximate(tensor.data_type()) || IsMinifloat(tensor.data_type()))) return "";
  const std::vector<double> numbers = DoublesOf(tensor);
  const auto found = std::ranges::find_if_not(numbers, [](double number) { return std::isfinite(number); });
  if (found == numbers.end()) return "";
  const size_t position = (found - numbers.begin()) / (numbers.size() / tensor.size());
  return StrCat(std::isnan(*found) ? "NaN" : "an infinity", " at ", Coordinates(position, tensor.shape()));
}

void Deviation::TakeWorst(const Deviation& other) {
  *this = {std::max(absolute, other.absolute), std::max(relative, other.relative), std::min(cosine, other.cosine)};
}

Deviation Measure(const Tensor& got, const Tensor& wanted) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr Deviation kUnrelated{kInfinity, kInfinity, 0};
  if (HoldsMaps(got)) {
    const auto values = MatchByKey(got, wanted);
    return values ? Measure(values->first, values->second) : kUnrelated;
  }
  if (!got.type.is_plannable() || !wanted.type.is_plannable())
    return got.bytes() == wanted.bytes() ? Deviation() : kUnrelated;
  const std::vector<double> a = DoublesOf(got);
  const std::vector<double> b = DoublesOf(wanted);
  if (a.size() != b.size()) return kUnrelated;
  const MaskTest is_mask(b);
  double worst = 0;
  std::array<double, 3> products{};
  for (size_t i = 0; i < a.size(); ++i) {
    const bool is_same = a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]));
    if (is_mask(b[i]) && (is_same || std::abs(a[i] / b[i] - 1) < 0.005)) continue;
    if (!std::isfinite(a[i] - b[i])) return kUnrelated;
    worst = std::max(worst, std::abs(a[i] - b[i]));
    products = {products[0] + a[i] * b[i], products[1] + a[i] * a[i], products[2] + b[i] * b[i]};
  }
  if (worst == 0) return {};
  const double norms = std::sqrt(products[1]) * std::sqrt(products[2]);
  return {worst, worst / LargestOf(b), norms > 0 ? products[0] / norms : 0};
}

Comparison Compare(const Tensor& got, const Tensor& wanted, Tolerance tolerance) {
  if (HoldsMaps(got) && got.data_type() == wanted.data_type()) {
    const auto values = MatchByKey(got, wanted);
    return values ? Compare(values->first, values->second, tolerance) : Comparison{1, 1, "the maps have other keys"};
  }
  if (got.type != wanted.type) return {1, 1, StrCat("it is ", ToString(got.type), "; wanted ", ToString(wanted.type))};
  if (!got.type.is_plannable())
    return got.bytes() == wanted.bytes() ? Comparison{1, 0} : Comparison{1, 1, "the contents differ"};
  if (!IsApproximate(got.data_type())) tolerance = {};

  if (got.data_type() == DataType::kFloat32)
    return CompareElements<double>(got, Float32sOf(got), Float32sOf(wanted), tolerance);
  // Long doubles, so that 64-bit integers stay exact.
  return CompareElements<long double>(got, NumbersOf<long double>(got), NumbersOf<long double>(wanted), tolerance);
}

}  // namespace mortise::host
