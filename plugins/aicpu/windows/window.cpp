#include "windows/window.hpp"

#include <algorithm>

#include "common/attributes.hpp"

namespace mortise::aicpu {
namespace {

// The upper bound keeps products of two such numbers from overflowing.
void ExpectWithin(Dims values, std::string_view name, int64_t lowest) {
  for (const int64_t value : values) {
    if (value < lowest || value > INT32_MAX) Fail(name, " holds ", value, "; wanted ", lowest, " to ", INT32_MAX);
  }
}

}  // namespace

AutoPad AutoPadOf(Node node) {
  if (node.StringAttr("auto_pad", "").empty()) return AutoPad::kNotSet;
  return Choice<AutoPad>(node, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Window::Window(Node node, Dims image_dims, Dims kernel_dims)
    : image(image_dims),
      kernel(kernel_dims),
      strides(PerAxis(node, "strides", rank(), 1)),
      dilations(PerAxis(node, "dilations", rank(), 1)) {
  if (rank() == 0 || kernel.size() != rank())
    Fail("a kernel of shape ", kernel, " does not fit an image of shape ", image);
  const Dims pads = node.IntsAttr("pads");
  if (!pads.empty() && pads.size() != 2 * rank()) Fail("pads has ", pads.size(), " values; wanted ", 2 * rank());
  ExpectWithin(kernel, "the kernel's shape", 1);
  ExpectWithin(strides, "strides", 1);
  ExpectWithin(dilations, "dilations", 1);
  ExpectWithin(pads, "pads", 0);
  pads_before = pads.empty() ? Ints::Filled(rank(), 0) : Ints(pads.first(rank()));
  pads_after = pads.empty() ? Ints::Filled(rank(), 0) : Ints(pads.subspan(rank()));
}

void Window::Slide(Node node) {
  const AutoPad auto_pad = AutoPadOf(node);
  const bool keeps_partial_step = Flag(node, "ceil_mode");
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t stride = strides[axis];
    if (auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower) {
      const int64_t total =
          std::max<int64_t>((CeilDiv(image[axis], stride) - 1) * stride + Reach(axis) - image[axis], 0);
      pads_before[axis] = auto_pad == AutoPad::kSameUpper ? total / 2 : total - total / 2;
      pads_after[axis] = total - pads_before[axis];
    }
    const int64_t room = pads_before[axis] + image[axis] + pads_after[axis] - Reach(axis);
    int64_t count = (keeps_partial_step ? CeilDiv(room, stride) : room / stride) + 1;
    // No window starts in the padding after the image.
    if (keeps_partial_step && (count - 1) * stride >= pads_before[axis] + image[axis]) --count;
    if (count < 0) Fail("a kernel of shape ", kernel, " does not fit an image of shape ", image);
    positions.Append(count);
  }
}

int64_t Window::CountTaps(size_t axis, int64_t position, int64_t low, int64_t high) const {
  const int64_t start = position * strides[axis] - pads_before[axis];
  const auto taps_below = [&](int64_t pixel) {
    return std::clamp<int64_t>(CeilDiv(pixel - start, dilations[axis]), 0, kernel[axis]);
  };
  return taps_below(high) - taps_below(low);
}

void Window::ForEachRun(int64_t tap, int64_t begin, int64_t end, FunctionRef<void(const Run&)> visit) const {
  if (begin >= end) return;
  Ints shift = Unravel(tap, kernel);  // Becomes the tap's pixel at position 0.
  for (size_t axis = 0; axis < rank(); ++axis) shift[axis] = shift[axis] * dilations[axis] - pads_before[axis];

  const size_t last = rank() - 1;
  const int64_t width = positions[last];
  const int64_t first_inside = std::max<int64_t>(CeilDiv(-shift[last], strides[last]), 0);
  const int64_t end_inside = std::min(CeilDiv(image[last] - shift[last], strides[last]), width);
  Ints position = Unravel(begin, positions);
  for (int64_t row_start = begin - position[last]; row_start < end; row_start += width) {
    int64_t image_row = 0;
    bool inside = true;
    for (size_t axis = 0; axis < last; ++axis) {
      const int64_t pixel = position[axis] * strides[axis] + shift[axis];
      inside = inside && pixel >= 0 && pixel < image[axis];
      image_row = image_row * image[axis] + pixel;
    }
    const int64_t from = std::max(first_inside, begin - row_start);
    const int64_t to = std::min(end_inside, end - row_start);
    if (inside && from < to) {
      visit({row_start + from, image_row * image[last] + from * strides[last] + shift[last], to - from, strides[last]});
    }
    for (size_t axis = last; axis-- > 0;) {
      if (++position[axis] < positions[axis]) break;
      position[axis] = 0;
    }
  }
}

Ints Window::OutputDims(int64_t batch, int64_t channels) const {
  Ints dims{batch, channels};
  dims.Append(positions);
  return dims;
}

}  // namespace mortise::aicpu
