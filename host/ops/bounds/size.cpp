#include "ops/bounds/size.hpp"

#include <atomic>
#include <iterator>

namespace mortise::host::bounds {
namespace {

constexpr size_t kMostTerms = 64;
constexpr size_t kHighestDegree = 8;

// An end that is infinite stands for numbers that are not, so 0 times it is 0.
Interval Times(Interval a, Interval b) {
  return AtCorners(a, b, [](Number x, Number y) { return x == 0 || y == 0 ? 0 : x * y; });
}

}  // namespace

Size::Size(int64_t number) { AddTerm({}, number); }

// The variable counts from the low end. A size such as (length - 1) * batch then has only positive coefficients, and
// the sum of its terms' ranges is exactly its own.
Size Size::Within(Interval range) {
  static std::atomic<uint64_t> last_id;
  const bool has_start = std::abs(range.low) <= INT64_MAX;
  const int64_t start = has_start ? static_cast<int64_t>(range.low) : 0;
  Size size(start);
  if (has_start && range.high <= range.low) return size;
  size.AddTerm({{++last_id, {range.low - start, range.high - start}}}, 1);
  return size;
}

Interval Size::range() const {
  Interval sum{0, 0};
  for (const auto& [monomial, coefficient] : terms_) {
    Interval term{static_cast<Number>(coefficient), static_cast<Number>(coefficient)};
    for (const Variable& variable : monomial) term = Times(term, variable.range);
    sum = {sum.low + term.low, sum.high + term.high};
  }
  return sum;
}

std::optional<int64_t> Size::number() const {
  if (terms_.empty()) return 0;
  const auto& [monomial, coefficient] = *terms_.rbegin();
  return monomial.empty() ? std::optional(coefficient) : std::nullopt;
}

std::optional<Size> Size::DividedBy(const Size& divisor) const {
  if (divisor.terms_.empty()) return std::nullopt;
  const auto& [divisor_monomial, divisor_coefficient] = *divisor.terms_.rbegin();
  Size quotient;
  for (Size rest = *this; !rest.terms_.empty();) {
    const auto [monomial, coefficient] = *rest.terms_.rbegin();
    if (coefficient == INT64_MIN || coefficient % divisor_coefficient != 0) return std::nullopt;
    if (!std::ranges::includes(monomial, divisor_monomial) || quotient.terms_.size() == kMostTerms) return std::nullopt;
    Monomial left;
    std::ranges::set_difference(monomial, divisor_monomial, std::back_inserter(left));
    quotient.AddTerm(left, coefficient / divisor_coefficient);
    if (!rest.AddProduct(divisor, left, -coefficient / divisor_coefficient)) return std::nullopt;
  }
  return quotient;
}

Size operator+(const Size& a, const Size& b) {
  Size sum = a;
  return sum.AddProduct(b, {}, 1) ? std::move(sum).Shortened() : Size::Any();
}

Size operator*(const Size& a, const Size& b) {
  Size product;
  for (const auto& [monomial, coefficient] : b.terms_) {
    if (!product.AddProduct(a, monomial, coefficient)) return Size::Any();
  }
  return std::move(product).Shortened();
}

bool Size::AddTerm(const Monomial& monomial, int64_t coefficient) {
  const auto term = terms_.try_emplace(monomial, 0).first;
  if (__builtin_add_overflow(term->second, coefficient, &term->second)) return false;
  if (term->second == 0) terms_.erase(term);
  return true;
}

bool Size::AddProduct(const Size& factor, const Monomial& monomial, int64_t coefficient) {
  for (const auto& [other_monomial, other_coefficient] : factor.terms_) {
    Monomial merged;
    std::ranges::merge(monomial, other_monomial, std::back_inserter(merged));
    int64_t product = 0;
    if (__builtin_mul_overflow(coefficient, other_coefficient, &product) || !AddTerm(merged, product)) return false;
  }
  return true;
}

Size Size::Shortened() && {
  const bool is_long =
      terms_.size() > kMostTerms || (!terms_.empty() && terms_.rbegin()->first.size() > kHighestDegree);
  return is_long ? Within(range()) : std::move(*this);
}

Size Product(const Sizes& sizes) { return std::ranges::fold_left(sizes, Size(1), std::multiplies()); }

}  // namespace mortise::host::bounds
