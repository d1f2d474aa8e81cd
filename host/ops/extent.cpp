#include "ops/extent.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace mortise::host {
namespace {

Wire LiteralOfSizes(const Shape& sizes) {
  const Tensor tensor = Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(sizes)}, sizes);
  return {.type = tensor.type, .constant = tensor};
}

template <class Fold>
Extent CombineExtents(const char* type, const Extent& a, const Extent& b, const Fold& fold) {
  const std::optional<int64_t> left = a.known();
  const std::optional<int64_t> right = b.known();
  if (left && right) return fold(*left, *right);
  return Extent(CastTo(Op(type, {a.wire(), b.wire()}), DataType::kInt64));
}

}  // namespace

Extent::Extent(int64_t number) : wire_(LiteralOfSizes({number})) {}

std::optional<int64_t> Extent::known() const {
  return wire_.constant ? std::optional(wire_.constant->elements<int64_t>()[0]) : std::nullopt;
}

Extent operator+(const Extent& a, const Extent& b) {
  return a.known() == 0 ? b : b.known() == 0 ? a : CombineExtents("Add", a, b, std::plus());
}

Extent operator-(const Extent& a, const Extent& b) { return CombineExtents("Sub", a, b, std::minus()); }

Extent operator*(const Extent& a, const Extent& b) {
  return CombineExtents("Mul", a, b, [](int64_t left, int64_t right) {
    int64_t product = 0;
    if (__builtin_mul_overflow(left, right, &product)) Reject("a size of ", left, " times ", right, " is too large");
    return product;
  });
}

Extent operator/(const Extent& a, const Extent& b) {
  if (b.known() == 0) Reject("a dimension of 0 cannot divide another");
  return CombineExtents("Div", a, b, std::divides());
}

Extent MinExtent(const Extent& a, const Extent& b) { return CombineExtents("Min", a, b, std::ranges::min); }

Extent MaxExtent(const Extent& a, const Extent& b) { return CombineExtents("Max", a, b, std::ranges::max); }

Extent OneIfEqual(const Extent& a, const Extent& b) {
  return CombineExtents("Equal", a, b, [](int64_t left, int64_t right) { return left == right ? 1 : 0; });
}

int64_t KnownExtentOf(const Wire& x, int64_t axis) {
  if (!x.type.shape) return MORTISE_UNKNOWN;
  const int64_t rank = std::ssize(*x.type.shape);
  if (axis < -rank || axis >= rank) Reject("a tensor of shape ", Dims(*x.type.shape), " has no axis ", axis);
  return (*x.type.shape)[axis < 0 ? axis + rank : axis];
}

Extent ExtentOf(const Wire& x, int64_t axis) {
  if (const int64_t known = KnownExtentOf(x, axis); known >= 0) return known;
  if (!x.type.shape) return Extent(Op("Gather", {Op("Shape", {x}), Extent(axis).wire()}));
  const int64_t start = axis < 0 ? axis + std::ssize(*x.type.shape) : axis;
  return Extent(Op("Shape", {x}, {IntAttr("start", start), IntAttr("end", start + 1)}));
}

Extent RankExtentOf(const Wire& x) {
  return x.type.shape ? Extent(std::ssize(*x.type.shape)) : Extent(Op("Shape", {Op("Shape", {x})}));
}

Wire ExtentList(const Extents& extents) {
  Shape sizes;
  Wires wires;
  for (const Extent& extent : extents) {
    if (const std::optional<int64_t> size = extent.known()) sizes.push_back(*size);
    wires.push_back(extent.wire());
  }
  if (sizes.size() == extents.size()) return LiteralOfSizes(sizes);
  return wires.size() == 1 ? wires[0] : Op("Concat", wires, {IntAttr("axis", 0)});
}

}  // namespace mortise::host
