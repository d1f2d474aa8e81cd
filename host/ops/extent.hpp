// Sizes in a decomposition. Those that are known are numbers, and the others are shape arithmetic for the planner.
#pragma once

#include "ops/body.hpp"

namespace mortise::host {

class Extent {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): a number stands wherever a size does.
  Extent(int64_t number);
  // From an int64 vector of one element.
  explicit Extent(Wire vector) : wire_(std::move(vector)) {}

  std::optional<int64_t> known() const;
  // An int64 vector of one element. It is a literal, which belongs to no body, if the size is known.
  const Wire& wire() const { return wire_; }

 private:
  Wire wire_;
};

using Extents = std::vector<Extent>;

Extent operator+(const Extent& a, const Extent& b);
Extent operator-(const Extent& a, const Extent& b);
Extent operator*(const Extent& a, const Extent& b);
Extent operator/(const Extent& a, const Extent& b);
Extent MinExtent(const Extent& a, const Extent& b);
Extent MaxExtent(const Extent& a, const Extent& b);
Extent OneIfEqual(const Extent& a, const Extent& b);

// A negative axis counts from the end. The first gives MORTISE_UNKNOWN for an open dimension, and adds no node.
int64_t KnownExtentOf(const Wire& x, int64_t axis);
Extent ExtentOf(const Wire& x, int64_t axis);
Extent RankExtentOf(const Wire& x);

// An int64 vector, as Reshape and Expand take.
Wire ExtentList(const Extents& extents);

}  // namespace mortise::host
