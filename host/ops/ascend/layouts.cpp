// Each blocked format is a padding, a split of axes into blocks and a transposition, and is undone in the
// opposite order. docs/single-op.md says where each element goes.
#include "ops/ascend/layouts.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/sizes.hpp"

namespace mortise::host::ascend {
namespace {

constexpr int64_t kRows = 16;  // The number of rows in a fractal, which is the same in every data type.

// Adds zeros to an axis, until it has `size`.
Wire Padded(const Wire& x, int64_t axis, const Sizes& size) {
  const Sizes extra = size - DimOf(x, axis);
  if (extra.single() == 0) return x;
  return Op("Pad", {x, Chain({0, extra}).wire(), {}, Sizes(axis).wire()});
}

Wire Cropped(const Wire& x, int64_t axis, const Sizes& size, int64_t step = 1) {
  if (step == 1 && size.single() && size.single() == DimOf(x, axis).single()) return x;
  return Op("Slice", {x, Sizes(0).wire(), size.wire(), Sizes(axis).wire(), Sizes(step).wire()});
}

// Cuts the padding off an axis, unless the origin shape leaves its size open.
Wire CroppedToOrigin(const Wire& x, int64_t axis, int64_t size) { return size < 0 ? x : Cropped(x, axis, size); }

Wire PackImage(const Wire& x, int64_t c0) {
  const Sizes c1 = CeilDiv(DimOf(x, 1), c0);
  return Transposed(Reshaped(Padded(x, 1, c1 * c0), {DimOf(x, 0), c1, c0, DimOf(x, 2), DimOf(x, 3)}), {0, 1, 3, 4, 2});
}

Wire UnpackImage(const Wire& x, const Shape& origin) {
  const Wire blocks = Transposed(x, {0, 1, 4, 2, 3});
  return CroppedToOrigin(Reshaped(blocks, {DimOf(x, 0), DimOf(x, 1) * DimOf(x, 4), DimOf(x, 2), DimOf(x, 3)}), 1,
                         origin[1]);
}

// The leading axes, and then `last` for those that follow them.
Shape OrderOfLast(int64_t leading, const Shape& last) {
  Shape order(leading);
  std::ranges::iota(order, 0);
  for (const int64_t axis : last) order.push_back(leading + axis);
  return order;
}

Wire PackMatrices(Wire x, int64_t c0) {
  if (RankOf(x) < 2) x = Reshaped(x, {1, DimsOf(x).Product()});
  const Sizes m1 = CeilDiv(DimOf(x, -2), kRows);
  const Sizes k1 = CeilDiv(DimOf(x, -1), c0);
  const Wire blocks = Reshaped(Padded(Padded(x, -2, m1 * kRows), -1, k1 * c0), {DimsOf(x, 0, -2), m1, kRows, k1, c0});
  return Transposed(blocks, OrderOfLast(RankOf(x) - 2, {2, 0, 1, 3}));
}

Wire UnpackMatrices(const Wire& x, const Shape& origin) {
  const auto rank = std::ssize(origin);
  const Wire blocks = Transposed(x, OrderOfLast(std::max<int64_t>(rank - 2, 0), {1, 2, 0, 3}));
  Wire y = Reshaped(blocks, {DimsOf(x, 0, -4), DimOf(x, -3) * DimOf(x, -2), DimOf(x, -4) * DimOf(x, -1)});
  y = CroppedToOrigin(CroppedToOrigin(y, -2, rank < 2 ? 1 : origin[rank - 2]), -1, rank < 1 ? 1 : origin[rank - 1]);
  return rank < 2 ? Reshaped(y, {DimsOf(y, 2 - rank)}) : y;
}

// In FRACTAL_Z, `merged` groups at a time become one, whose filter is block diagonal.
struct FilterLayout {
  FilterLayout(const std::optional<Shape>& nchw, int64_t group_count, int64_t block) : groups(group_count), c0(block) {
    if (!nchw || std::ranges::min(*nchw) < 1) Throw(Code::kUnsupported, "FRACTAL_Z needs a filter of a fixed shape");
    if (groups < 1 || (*nchw)[0] % groups != 0) Reject((*nchw)[0], " filters do not make ", groups, " groups");
    outputs = (*nchw)[0] / groups;
    inputs = (*nchw)[1];
    area = (*nchw)[2] * (*nchw)[3];
    merged = std::min(groups, std::lcm(c0 / std::gcd(inputs, c0), kRows / std::gcd(outputs, kRows)));
    outer = (groups + merged - 1) / merged;
    n1 = (merged * outputs + kRows - 1) / kRows;
    c1 = (merged * inputs + c0 - 1) / c0;
  }

  int64_t groups, c0;
  int64_t outputs, inputs, area;  // Of one group.
  int64_t merged, outer, n1, c1;
};

// Entries that are merged + 1 apart in a list are the diagonal of the square that it fills.
Wire PackFilter(const Wire& x, const FilterLayout& f) {
  Wire y = x;
  if (f.groups > 1) {
    y = Padded(Reshaped(y, {f.groups, f.outputs, f.inputs * f.area}), 0, f.outer * f.merged);
    y = Padded(Reshaped(y, {f.outer, f.merged, 1, f.outputs * f.inputs * f.area}), 2, f.merged + 1);
    y = Cropped(Reshaped(y, {f.outer, f.merged * (f.merged + 1), DimOf(y, 3)}), 1, f.merged * f.merged);
    y = Transposed(Reshaped(y, {f.outer, f.merged, f.merged, f.outputs, f.inputs * f.area}), {0, 1, 3, 2, 4});
  }
  y = Reshaped(y, {f.outer, f.merged * f.outputs, f.merged * f.inputs, f.area});
  y = Reshaped(Padded(Padded(y, 1, f.n1 * kRows), 2, f.c1 * f.c0), {f.outer, f.n1 * kRows, f.c1, f.c0, f.area});
  return Reshaped(Transposed(y, {0, 2, 4, 1, 3}), {f.outer * f.c1 * f.area, f.n1, kRows, f.c0});
}

Wire UnpackFilter(const Wire& x, const FilterLayout& f, const Shape& origin) {
  Wire y = Transposed(Reshaped(x, {f.outer, f.c1, f.area, f.n1 * kRows, f.c0}), {0, 3, 1, 4, 2});
  y = Reshaped(y, {f.outer, f.n1 * kRows, f.c1 * f.c0, f.area});
  y = Cropped(Cropped(y, 1, f.merged * f.outputs), 2, f.merged * f.inputs);
  if (f.groups > 1) {
    y = Transposed(Reshaped(y, {f.outer, f.merged, f.outputs, f.merged, f.inputs * f.area}), {0, 1, 3, 2, 4});
    y = Reshaped(y, {f.outer, f.merged * f.merged, f.outputs * f.inputs * f.area});
    y = Cropped(y, 1, kToTheEnd, f.merged + 1);
    y = Cropped(Reshaped(y, {f.outer * f.merged, DimOf(y, 2)}), 0, f.groups);
  }
  return Reshaped(y, {Sizes(origin)});
}

}  // namespace

Wire Reordered(const Wire& x, int32_t from, int32_t to) {
  if (from == to) return x;
  const std::string_view source = AxisLetters(from);
  const std::string_view target = AxisLetters(to);
  if ((from == kFormatNd && !target.empty()) || (to == kFormatNd && !source.empty())) return x;
  if (source.empty() || !std::ranges::is_permutation(source, target)) {
    Throw(Code::kUnsupported, "there is no conversion from ", FormatName(from), " to ", FormatName(to));
  }
  Shape order;
  for (const char letter : target) order.push_back(static_cast<int64_t>(source.find(letter)));
  return Transposed(x, order);
}

Wire Packed(const Wire& x, int32_t from, const Blocking& to) {
  if (to.format == kFormatFractalNz) return PackMatrices(x, to.c0);
  // A vector in NC1HWC0 has one value for each channel.
  if (to.format == kFormatNc1hwc0 && x.has_rank(1)) return PackImage(Reshaped(x, {1, DimOf(x, 0), 1, 1}), to.c0);
  const Wire nchw = Transposed(Reordered(x, from, kFormatNchw), {0, 1, 2, 3});
  if (to.format == kFormatNc1hwc0) return PackImage(nchw, to.c0);
  return PackFilter(nchw, FilterLayout(nchw.type.shape, to.groups, to.c0));
}

Wire Unpacked(const Wire& x, const Blocking& from, int32_t to, const Shape& origin) {
  // Packing a stand-in for the result tells the storage shape.
  Body scratch;
  const Wire stand_in = scratch.AddInput({x.data_type(), origin}, std::nullopt);
  const ValueType wanted = Packed(stand_in, to, from).type;
  if (!MayBeEqual(wanted.shape, x.type.shape)) {
    Reject(FormatName(to), " ", origin, " is stored in ", FormatName(from.format), " as ", *wanted.shape,
           ", but the shape is declared as ", *x.type.shape);
  }
  if (from.format == kFormatFractalNz) return UnpackMatrices(x, origin);
  if (origin.size() == 1) {
    const Wire image = UnpackImage(x, {1, origin[0], 1, 1});
    return Reshaped(image, {DimOf(image, 1)});
  }
  const Shape nchw = *Reordered(stand_in, to, kFormatNchw).type.shape;
  const bool is_image = from.format == kFormatNc1hwc0;
  return Reordered(is_image ? UnpackImage(x, nchw) : UnpackFilter(x, FilterLayout(nchw, from.groups, from.c0), nchw),
                   kFormatNchw, to);
}

}  // namespace mortise::host::ascend
