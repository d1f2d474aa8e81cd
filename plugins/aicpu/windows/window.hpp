// The geometry of a window that slides over an image of any rank, for convolutions and pooling.
#pragma once

#include "common/function_ref.hpp"
#include "common/shapes.hpp"

namespace mortise::aicpu {

// Consecutive positions of the window along the last axis, at which one of its taps is inside the image.
struct Run {
  int64_t position;  // This and `pixel` are row-major indices.
  int64_t pixel;     // The pixel under the tap at the first position.
  int64_t count;
  int64_t step;  // Between pixels.
};

struct Window {
  // From strides, dilations, pads and auto_pad. The caller then says where the window stops.
  Window(Node node, Dims image_dims, Dims kernel_dims);

  // Sets `positions`, and the pads that auto_pad asks for.
  void Slide(Node node);

  size_t rank() const { return image.size(); }
  int64_t Reach(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  // Which taps along an axis fall in the pixels from `low` up to `high`, with the window at `position`.
  int64_t CountTaps(size_t axis, int64_t position, int64_t low, int64_t high) const;
  // The runs of one tap, among the positions from `begin` up to `end`. They never leave the image.
  void ForEachRun(int64_t tap, int64_t begin, int64_t end, FunctionRef<void(const Run&)> visit) const;
  // [batch, channels, positions...]
  Ints OutputDims(int64_t batch, int64_t channels) const;

  Ints image;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads_before;
  Ints pads_after;
  Ints positions;
};

enum class AutoPad { kNotSet, kValid, kSameUpper, kSameLower };
AutoPad AutoPadOf(Node node);

}  // namespace mortise::aicpu
