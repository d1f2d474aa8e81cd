// An integer that depends on the sizes of a model's inputs: a dimension, or an element of a computed shape.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ops/bounds/interval.hpp"

namespace mortise::host::bounds {

struct Variable {
  uint64_t id;
  Interval range;

  bool operator==(const Variable& other) const { return id == other.id; }
  std::strong_ordering operator<=>(const Variable& other) const { return id <=> other.id; }
};

// A polynomial in variables that each have a range. Ranges alone would not do, since they forget what is related:
// (past + length) - past is length, and a Reshape of [batch, length, 768] to [batch, -1, 768] gives the length back.
// Sizes that compare equal are equal in every run. The order only serves to make them keys.
class Size {
 public:
  Size(int64_t number = 0);  // NOLINT(*-explicit-*)
  // A new variable, of which nothing else is known.
  static Size Within(Interval range);
  static Size Any() { return Within({}); }
  static Size AnyDimension() { return Within({0, kInfinity}); }

  // It holds every value that the size can take, and perhaps others.
  Interval range() const;
  // Absent unless it is constant.
  std::optional<int64_t> number() const;

  // Absent unless the division leaves no remainder, whatever the variables are.
  std::optional<Size> DividedBy(const Size& divisor) const;

  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b) { return a + b * -1; }
  friend Size operator*(const Size& a, const Size& b);
  auto operator<=>(const Size&) const = default;

 private:
  using Monomial = std::vector<Variable>;  // Sorted.
  // Multiplying two monomials by a third keeps their order, which long division relies on.
  struct ByDegree {
    bool operator()(const Monomial& a, const Monomial& b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };

  // Both return false if a coefficient overflows.
  bool AddTerm(const Monomial& monomial, int64_t coefficient);
  bool AddProduct(const Size& factor, const Monomial& monomial, int64_t coefficient);
  // Replaces a long polynomial by a variable, so that no model can make the arithmetic slow.
  Size Shortened() &&;

  std::map<Monomial, int64_t, ByDegree> terms_;  // No coefficient is 0.
};

using Sizes = std::vector<Size>;

Size Product(const Sizes& sizes);

}  // namespace mortise::host::bounds
