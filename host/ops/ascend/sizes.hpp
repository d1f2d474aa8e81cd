// Arithmetic on shapes and axes. It is done at once on what the file fixes, and by nodes on what only a run can tell,
// so one decomposition serves both.
#pragma once

#include <vector>

#include "ops/body.hpp"

namespace mortise::host::ascend {

// A list of int64. A single size is a list of one, and broadcasts.
class Sizes {
 public:
  Sizes(int64_t size) : Sizes(Shape{size}) {}  // NOLINT(*-explicit-*)
  explicit Sizes(const Shape& sizes, Body* body = nullptr);
  // Of integers of any type and shape.
  explicit Sizes(const Wire& integers);

  const Wire& wire() const { return wire_; }
  std::optional<Shape> known() const;
  // Absent unless it is one known size.
  std::optional<int64_t> single() const;

  // Negative positions count from the end, and the end may lie beyond it.
  Sizes Part(const Sizes& begin, const Sizes& end) const;
  Sizes At(int64_t position) const { return Part(position, position + 1); }
  Sizes Product() const;

 private:
  Wire wire_;
};

inline constexpr int64_t kToTheEnd = int64_t{1} << 62;

Sizes operator+(const Sizes& a, const Sizes& b);
Sizes operator-(const Sizes& a, const Sizes& b);
Sizes operator*(const Sizes& a, const Sizes& b);
Sizes operator/(const Sizes& a, const Sizes& b);
Sizes Min(const Sizes& a, const Sizes& b);
Sizes Max(const Sizes& a, const Sizes& b);
Sizes CeilDiv(const Sizes& a, const Sizes& b);
Sizes Chain(const std::vector<Sizes>& parts);
// The first of each pair, and then the second of each.
Sizes Deinterleaved(const Sizes& pairs);

// These two are for one size, which must belong to a body. Iota gives 0, 1, ... up to it.
Wire AsScalar(const Sizes& size);
Sizes Iota(const Sizes& count);

Sizes DimsOf(const Wire& x, const Sizes& begin = 0, const Sizes& end = kToTheEnd);
Sizes DimOf(const Wire& x, int64_t axis);

// Whether nothing that is known of them differs.
bool MayBeEqual(const std::optional<Shape>& a, const std::optional<Shape>& b);

// Throws kUnsupported if it is unknown.
int64_t RankOf(const Wire& x);

// An axis of x, counted from the start. Throws if x is known not to have it.
int64_t ResolveAxis(const Wire& x, int64_t axis);
Sizes ResolveAxis(const Wire& x, const Sizes& axis);

// 0, 1, ... for each axis.
Sizes AxesOf(const Wire& x);
// A position that the list lacks fails the run, in a node of that name.
Sizes Pick(const Sizes& list, const Sizes& positions, const std::string& name);
// The value, if no margin is negative. Otherwise `rule` is the error, at once or when a run needs the value.
Sizes Checked(const Sizes& value, const Sizes& margins, const std::string& rule);

// These throw if what is known of the shapes says otherwise.
void ExpectOnePerAxis(const Wire& x, const Sizes& list, std::string_view name);
void ExpectLength(const Sizes& list, int64_t length, std::string_view name);
void ExpectSameCount(const Wire& x, const Wire& reshaped);

// A 0 is a size like any other.
Wire Reshaped(const Wire& x, const std::vector<Sizes>& dims);
Wire Transposed(const Wire& x, const Shape& order);
// With so many more axes of size 1 at the end.
Wire Trailed(const Wire& x, int64_t count);
// A tensor of x's type, with `number` in every element.
Wire Filled(const Wire& x, double number, const Sizes& dims);

// x as [outer, x.shape[axis], inner], which lets an operator with a fixed axis serve for one that a run chooses.
// The axis counts from the start.
Wire AroundAxis(const Wire& x, const Sizes& axis);

}  // namespace mortise::host::ascend
