#include "ops/ascend/sizes.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "graph/elements.hpp"

namespace mortise::host::ascend {
namespace {

Shape PartOf(const Shape& list, int64_t begin, int64_t end) {
  const auto clamp = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + std::ssize(list) : at, 0, list.size());
  };
  return {list.begin() + clamp(begin), list.begin() + std::max(clamp(begin), clamp(end))};
}

Body* BodyOf(const Sizes& a, const Sizes& b) { return a.wire().body != nullptr ? a.wire().body : b.wire().body; }

// `combine` returns whether the result is undefined, as the compiler's checked arithmetic does.
Sizes Combine(const char* op_type, const Sizes& a, const Sizes& b, bool (*combine)(int64_t, int64_t, int64_t*)) {
  std::optional<Shape> left = a.known();
  const std::optional<Shape> right = b.known();
  if (!left || !right || (right->size() != 1 && right->size() != left->size())) {
    return Sizes(Op(op_type, {a.wire(), b.wire()}));
  }
  for (size_t i = 0; i < left->size(); ++i) {
    const int64_t size = (*left)[i];
    const int64_t other = (*right)[right->size() == 1 ? 0 : i];
    if (combine(size, other, &(*left)[i]))
      Reject("the sizes ", size, " and ", other, " are out of range for ", op_type);
  }
  return Sizes(*left, BodyOf(a, b));
}

}  // namespace

Sizes::Sizes(const Shape& sizes, Body* body) {
  Tensor tensor = Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(sizes)}, sizes);
  wire_ = {.body = body, .type = tensor.type, .constant = tensor};
}

Sizes::Sizes(const Wire& integers) : wire_(integers) {
  const DataType type = integers.data_type();
  if (!IsSignedInteger(type) && !IsUnsignedInteger(type)) {
    Reject("an input that gives sizes or axes is ", ToString(integers.type), "; wanted integers");
  }
  if (integers.constant && type == DataType::kInt32) {
    const Span<const int32_t> narrow = integers.constant->elements<int32_t>();
    *this = Sizes(Shape(narrow.begin(), narrow.end()), integers.body);
  } else if (integers.constant && type == DataType::kInt64) {
    *this = Sizes(integers.constant->elements<int64_t>().ToVector(), integers.body);
  } else {
    if (type != DataType::kInt64) wire_ = Op("Cast", {wire_}, {IntAttr("to", MORTISE_INT64)});
    if (!wire_.has_rank(1)) wire_ = Op("Reshape", {wire_, Sizes(-1).wire()});
  }
}

std::optional<Shape> Sizes::known() const {
  return wire_.constant ? std::optional(wire_.constant->elements<int64_t>().ToVector()) : std::nullopt;
}

std::optional<int64_t> Sizes::single() const {
  const std::optional<Shape> sizes = known();
  return sizes && sizes->size() == 1 ? std::optional(sizes->front()) : std::nullopt;
}

Sizes Sizes::Part(const Sizes& begin, const Sizes& end) const {
  if (known() && begin.single() && end.single())
    return Sizes(PartOf(*known(), *begin.single(), *end.single()), wire_.body);
  return Sizes(Op("Slice", {wire_, begin.wire(), end.wire()}));
}

Sizes Sizes::Product() const {
  const std::optional<Shape> sizes = known();
  if (!sizes) return Sizes(Op("ReduceProd", {wire_}));
  return Sizes(Shape{static_cast<int64_t>(CheckedElementCount(*sizes))}, wire_.body);
}

Sizes operator+(const Sizes& a, const Sizes& b) {
  return Combine("Add", a, b, [](int64_t x, int64_t y, int64_t* z) { return __builtin_add_overflow(x, y, z); });
}

Sizes operator-(const Sizes& a, const Sizes& b) {
  return Combine("Sub", a, b, [](int64_t x, int64_t y, int64_t* z) { return __builtin_sub_overflow(x, y, z); });
}

Sizes operator*(const Sizes& a, const Sizes& b) {
  return Combine("Mul", a, b, [](int64_t x, int64_t y, int64_t* z) { return __builtin_mul_overflow(x, y, z); });
}

Sizes operator/(const Sizes& a, const Sizes& b) {
  return Combine("Div", a, b, [](int64_t x, int64_t y, int64_t* z) {
    if (y > 0) *z = x / y;
    return y <= 0;
  });
}

Sizes Min(const Sizes& a, const Sizes& b) {
  return Combine("Min", a, b, [](int64_t x, int64_t y, int64_t* z) {
    *z = std::min(x, y);
    return false;
  });
}

Sizes Max(const Sizes& a, const Sizes& b) {
  return Combine("Max", a, b, [](int64_t x, int64_t y, int64_t* z) {
    *z = std::max(x, y);
    return false;
  });
}

Sizes CeilDiv(const Sizes& a, const Sizes& b) { return (a + (b - 1)) / b; }

Sizes Chain(const std::vector<Sizes>& parts) {
  Wires wires;
  Shape sizes;
  Body* body = nullptr;
  for (const Sizes& part : parts) {
    wires.push_back(part.wire());
    sizes.append_range(part.known().value_or(Shape()));
    if (body == nullptr) body = part.wire().body;
  }
  if (std::ranges::all_of(wires, [](const Wire& wire) { return wire.constant.has_value(); })) return Sizes(sizes, body);
  return Sizes(wires.size() == 1 ? wires[0] : Op("Concat", wires, {IntAttr("axis", 0)}));
}

Sizes Deinterleaved(const Sizes& pairs) {
  const std::optional<Shape> known = pairs.known();
  if (!known) return Sizes(Transposed(Reshaped(pairs.wire(), {-1, 2}), {1, 0}));
  Shape sides[2];
  for (size_t i = 0; i < known->size(); ++i) sides[i % 2].push_back((*known)[i]);
  return Chain({Sizes(sides[0], pairs.wire().body), Sizes(sides[1])});
}

Wire AsScalar(const Sizes& size) {
  if (!size.single()) return Reshaped(size.wire(), {});
  const Tensor tensor = Tensor::Of<int64_t>(DataType::kInt64, {}, *size.known());
  return {.body = size.wire().body, .type = tensor.type, .constant = tensor};
}

Sizes Iota(const Sizes& count) {
  const Wire end = AsScalar(count);
  return Sizes(Op("Range", {ScalarLike(end, 0), end, ScalarLike(end, 1)}));
}

Sizes DimsOf(const Wire& x, const Sizes& begin, const Sizes& end) {
  if (!begin.single() || !end.single()) return DimsOf(x).Part(begin, end);
  if (x.type.shape) {
    const Shape dims = PartOf(*x.type.shape, *begin.single(), *end.single());
    if (!std::ranges::contains(dims, MORTISE_UNKNOWN)) return Sizes(dims, x.body);
  }
  return Sizes(Op("Shape", {x}, {IntAttr("start", *begin.single()), IntAttr("end", *end.single())}));
}

Sizes DimOf(const Wire& x, int64_t axis) {
  if (x.type.shape) ResolveAxis(x, axis);
  return DimsOf(x, axis, axis == -1 ? kToTheEnd : axis + 1);
}

bool MayBeEqual(const std::optional<Shape>& a, const std::optional<Shape>& b) {
  return !a || !b || std::ranges::equal(*a, *b, [](int64_t x, int64_t y) { return x < 0 || y < 0 || x == y; });
}

int64_t RankOf(const Wire& x) {
  if (!x.type.shape) Throw(Code::kUnsupported, "it needs the rank of an input whose shape is [-2]");
  return std::ssize(*x.type.shape);
}

int64_t ResolveAxis(const Wire& x, int64_t axis) {
  if (!x.type.shape && axis >= 0) return axis;
  const int64_t rank = RankOf(x);
  if (axis < -rank || axis >= rank) Reject(ToString(x.type), " has no axis ", axis);
  return axis < 0 ? axis + rank : axis;
}

Sizes ResolveAxis(const Wire& x, const Sizes& axis) {
  const ValueType& type = axis.wire().type;
  if (type.has_static_shape() && *type.shape != Shape{1})
    Reject("it is given ", type.shape->front(), " axes; wanted one");
  if (axis.single() && x.type.shape) return ResolveAxis(x, *axis.single());
  if (axis.single() >= 0) return axis;
  return Pick(AxesOf(x), axis, "the axis");
}

Sizes AxesOf(const Wire& x) { return Iota(DimsOf(DimsOf(x).wire())); }

Sizes Pick(const Sizes& list, const Sizes& positions, const std::string& name) {
  const Wire picked = Op("Gather", {list.wire(), positions.wire()});
  picked.body->NameLastNode(name);
  return Sizes(picked);
}

Sizes Checked(const Sizes& value, const Sizes& margins, const std::string& rule) {
  if (const std::optional<Shape> known = margins.known()) {
    if (std::ranges::all_of(*known, [](int64_t margin) { return margin >= 0; })) return value;
    Reject(rule, value.known() ? StrCat("; found [", Join(*value.known(), ",", std::identity()), "]") : "");
  }
  const Sizes shortfall = Sizes(0) - Sizes(Op("ReduceMin", {Chain({0, margins}).wire()}));
  return value + Pick(0, shortfall, rule);
}

void ExpectOnePerAxis(const Wire& x, const Sizes& list, std::string_view name) {
  const std::optional<int64_t> length = DimOf(list.wire(), 0).single();
  if (!x.type.shape || !length || *length == RankOf(x)) return;
  Reject(name, " has ", *length, " entries; wanted one for each axis of ", ToString(x.type));
}

void ExpectLength(const Sizes& list, int64_t length, std::string_view name) {
  const ValueType& type = list.wire().type;
  if (type.has_static_shape() && *type.shape != Shape{length})
    Reject(name, " has ", type.shape->front(), " entries; wanted ", length);
}

// ONNX's rule for Reshape leaves this to the run.
void ExpectSameCount(const Wire& x, const Wire& reshaped) {
  if (!x.type.has_static_shape() || !reshaped.type.has_static_shape()) return;
  if (CheckedElementCount(*x.type.shape) == CheckedElementCount(*reshaped.type.shape)) return;
  Reject("the elements of ", ToString(x.type), " do not make shape ", *reshaped.type.shape);
}

Wire Reshaped(const Wire& x, const std::vector<Sizes>& dims) {
  const Sizes shape = Chain(dims);
  if (shape.known() && x.type.shape == shape.known()) return x;
  Wire result = Op("Reshape", {x, shape.wire()}, {IntAttr("allowzero", 1)});
  ExpectSameCount(x, result);
  // ONNX's rule gives up on a shape that is known only in part.
  Shape partial;
  for (const Sizes& part : dims) {
    const ValueType& type = part.wire().type;
    if (shape.known() || !type.has_static_shape()) return result;
    partial.append_range(part.known().value_or(Shape(type.shape->front(), MORTISE_UNKNOWN)));
  }
  result.type.shape = std::move(partial);
  return result;
}

Wire Transposed(const Wire& x, const Shape& order) {
  if (x.type.shape && !x.has_rank(order.size())) Reject(ToString(x.type), " does not have ", order.size(), " axes");
  return std::ranges::is_sorted(order) ? x : Op("Transpose", {x}, {IntsAttr("perm", order)});
}

Wire Trailed(const Wire& x, int64_t count) {
  if (count < 1) return x;
  Shape axes(count);
  std::ranges::iota(axes, -count);
  return Op("Unsqueeze", {x, Sizes(axes).wire()});
}

Wire Filled(const Wire& x, double number, const Sizes& dims) {
  return Op("Expand", {ScalarLike(x, number), dims.wire()});
}

Wire AroundAxis(const Wire& x, const Sizes& axis) {
  return Reshaped(x, {DimsOf(x, 0, axis).Product(), DimsOf(x, axis, axis + 1), DimsOf(x, axis + 1).Product()});
}

}  // namespace mortise::host::ascend
