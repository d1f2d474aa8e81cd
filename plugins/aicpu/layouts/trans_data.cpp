// The host's TransData, between ND and each standard format, for a store that asks for one.
#include <algorithm>
#include <cstring>

#include "common/parallel.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// Where a format keeps each element. The tensor is taken as [outer, middle, inner], and an element's place is the sum
// of one offset for each of the three.
struct Placement {
  Placement(int64_t format, Value value) {
    constexpr int64_t kRows = 16;
    const int64_t c0 = BitsOf(value.type()) == 8 ? 32 : 16;
    const Dims dims = value.dims();
    const auto count = [](Dims part) { return static_cast<int64_t>(ElementCount(part)); };
    const auto blocks = [](int64_t size, int64_t block) { return (size + block - 1) / block; };
    if (format == MORTISE_FORMAT_FRACTAL_NZ) {
      const int64_t columns = dims.empty() ? 1 : value.dim(-1);
      const int64_t rows = dims.size() < 2 ? 1 : value.dim(-2);
      const int64_t strip = blocks(rows, kRows) * kRows * c0;
      outer = {dims.size() < 2 ? 1 : count(dims.first(dims.size() - 2)), blocks(columns, c0) * strip};
      middle = {rows, c0};
      inner = {columns, strip, c0};
      size = outer.length * outer.stride;
      return;
    }
    const int64_t channels = dims[1];
    const int64_t area = count(dims.subspan(2));
    if (format == MORTISE_FORMAT_NHWC) {
      outer = {dims[0], area * channels};
      middle = {channels, 1};
      inner = {area, channels};
      size = count(dims);
    } else if (format == MORTISE_FORMAT_NC1HWC0) {
      outer = {dims[0], blocks(channels, c0) * area * c0};
      middle = {channels, area * c0, c0};
      inner = {area, c0};
      size = outer.length * outer.stride;
    } else {
      const int64_t strip = blocks(dims[0], kRows) * kRows * c0;
      outer = {dims[0], c0};
      middle = {channels, area * strip, c0};
      inner = {area, strip};
      size = blocks(channels, c0) * area * strip;
    }
  }

  // Runs of `block` elements lie together, and `stride` apart.
  struct Axis {
    int64_t length = 0;
    int64_t stride = 0;
    int64_t block = 1;

    int64_t OffsetOf(int64_t index) const { return index / block * stride + index % block; }
  };

  Axis outer, middle, inner;
  int64_t size = 0;  // In elements, with the padding.
};

bool IsPacking(Node node) { return node.IntAttr("src_format") == MORTISE_FORMAT_ND; }
int64_t OtherFormat(Node node) { return node.IntAttr(IsPacking(node) ? "dst_format" : "src_format"); }
size_t WidthOf(Value value) { return BitsOf(value.type()) / 8; }

}  // namespace

Status CheckTransData(Node node) {
  const Value input = node.Input(0);
  const int64_t format = OtherFormat(node);
  if (!IsPacking(node) && node.IntAttr("dst_format") != MORTISE_FORMAT_ND) return Refuse("neither format is ND");
  if (!input.is_tensor() || WidthOf(input) == 0) return Refuse("its elements are not whole bytes of a fixed size");
  if (format == MORTISE_FORMAT_FRACTAL_NZ) return Ok();
  if (format != MORTISE_FORMAT_NHWC && format != MORTISE_FORMAT_NC1HWC0 && format != MORTISE_FORMAT_FRACTAL_Z) {
    return Refuse("format ", format, " is not implemented");
  }
  return input.rank() >= 2 ? Ok() : Refuse("the shape is ", input.dims(), "; format ", format, " needs channels");
}

void PlanTransData(StoreSession& /*session*/, Node node, const RunningParam& param) {
  const Value input = node.Input(0);
  if (IsPacking(node)) param.output(0).byte_size = Placement(OtherFormat(node), input).size * WidthOf(input);
}

void TransData(const KernelContext& context) {
  const Value input = context.Input(0);
  const MutableValue output = context.Output(0);
  const bool is_packing = IsPacking(context.node());
  const Placement placement(OtherFormat(context.node()), input);
  const size_t width = WidthOf(input);
  const Value stored = is_packing ? Value(output) : input;
  if (stored.byte_size() < placement.size * width) {
    Fail("the tensor has ", stored.byte_size(), " bytes; its format needs ", placement.size * width);
  }
  if (input.size() == 0) return;
  const auto* from = input.data<char>();
  auto* to = output.mutable_data<char>();
  if (is_packing) std::memset(to, 0, placement.size * width);

  const Placement::Axis& middle = placement.middle;
  const Placement::Axis& inner = placement.inner;
  ParallelFor(context.pool(), placement.outer.length * middle.length, inner.length, [&](int64_t row) {
    const int64_t start = placement.outer.OffsetOf(row / middle.length) + middle.OffsetOf(row % middle.length);
    for (int64_t i = 0; i < inner.length; i += inner.block) {
      const size_t plain = (row * inner.length + i) * width;
      const size_t packed = (start + inner.OffsetOf(i)) * width;
      std::memcpy(to + (is_packing ? packed : plain), from + (is_packing ? plain : packed),
                  std::min(inner.block, inner.length - i) * width);
    }
  });
}

}  // namespace mortise::aicpu
