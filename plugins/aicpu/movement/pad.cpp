#include <algorithm>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"
#include "movement/remap.hpp"

namespace mortise::aicpu {
namespace {

enum class Mode { kConstant, kReflect, kEdge, kWrap };

// The bound on a pad's magnitude. It is low enough that adding a few pads and a size cannot overflow.
constexpr int64_t kLargestPad = int64_t{1} << 60;

int64_t PaddingSource(int64_t position, int64_t size, Mode mode) {
  if (position >= 0 && position < size) return position;
  if (mode == Mode::kConstant) return kNowhere;
  if (size <= 0) Fail("an empty axis can be padded only with a constant");
  if (mode == Mode::kWrap) return Wrap(position, size);
  if (mode == Mode::kEdge || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t phase = Wrap(position, 2 * (size - 1));
  return phase < size ? phase : 2 * (size - 1) - phase;
}

// Negative pads crop first, so the padding repeats only what is left.
AxisMap PaddedAxis(int64_t size, int64_t before, int64_t after, Mode mode) {
  const int64_t cropped = std::max<int64_t>(-before, 0);
  const int64_t left = size - cropped + std::min<int64_t>(after, 0);
  AxisMap map(before + size + after);
  for (int64_t i = 0; i < std::ssize(map); ++i) {
    const int64_t source = PaddingSource(i - before - cropped, left, mode);
    map[i] = source == kNowhere ? kNowhere : cropped + source;
  }
  return map;
}

void FillWithConstant(const KernelContext& context, OutputCells& output) {
  if (const Value value = context.Input(2); value && value.size() > 0) {
    ExpectSize(value, "constant_value", 1);
    output.Fill(Cells(value).at(0));
  } else if (const Value attribute = context.node().Attr("value")) {
    double cell = 0;
    Convert(attribute.type(), attribute.data(), context.Input(0).type(), &cell, 1);
    output.Fill(reinterpret_cast<const uint8_t*>(&cell));
  } else {
    output.Clear();
  }
}

}  // namespace

void Pad(const KernelContext& context) {
  const Value input = context.Input(0);
  const auto mode = Choice<Mode>(context.node(), "mode", {"constant", "reflect", "edge", "wrap"});
  const Ints axes = context.Input(3) ? ResolveAxes(ReadInts(context.Input(3)), input.rank()) : AllAxes(input.rank());
  const Value pads_value = context.Input(1) ? context.Input(1) : context.node().Attr("pads");
  ExpectSize(pads_value, "pads", 2 * std::ssize(axes));
  const Elements<int64_t> pads(pads_value);

  Ints dims = input.dims();
  Ints before = Ints::Filled(dims.size(), 0);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const int64_t axis = axes[i];
    const int64_t after = pads[std::ssize(axes) + i];
    before[axis] = pads[i];
    dims[axis] += pads[i] + after;
    // A crop may reach past the far end of the axis, into the padding there.
    if (std::min(pads[i], after) < -kLargestPad || std::max(pads[i], after) > kLargestPad || dims[axis] < 0) {
      Fail("pads of ", pads[i], " and ", after, " do not fit an axis of size ", input.dim(axis));
    }
  }
  OutputCells output(context, 0, dims);
  if (output.size() > 0) {
    std::vector<AxisMap> maps(dims.size());
    for (int axis = 0; axis < input.rank(); ++axis) {
      maps[axis] = PaddedAxis(input.dim(axis), before[axis], dims[axis] - input.dim(axis) - before[axis], mode);
    }
    if (mode == Mode::kConstant) FillWithConstant(context, output);
    Remap(context, maps, output);
  }
  output.Finish();
}

void CenterCropPad(const KernelContext& context) {
  const Value input = context.Input(0);
  const Value named = context.node().Attr("axes");
  const Ints axes = named ? ResolveAxes(ReadInts(named), input.rank()) : AllAxes(input.rank());
  ExpectSize(context.Input(1), "shape", std::ssize(axes));
  const Ints sizes = ReadInts(context.Input(1));
  Ints dims = input.dims();
  for (size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = sizes[i];

  OutputCells output(context, 0, dims);
  if (output.size() > 0) {
    std::vector<AxisMap> maps(dims.size());
    for (int axis = 0; axis < input.rank(); ++axis) {
      // Of an odd number of elements to add or remove, the end gets the extra one.
      const int64_t growth = dims[axis] - input.dim(axis);
      maps[axis] = PaddedAxis(input.dim(axis), growth / 2, growth - growth / 2, Mode::kConstant);
    }
    output.Clear();
    Remap(context, maps, output);
  }
  output.Finish();
}

}  // namespace mortise::aicpu
