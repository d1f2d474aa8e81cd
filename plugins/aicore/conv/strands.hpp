// A convolution with one axis, stride 1 and dilation d is d convolutions without dilation: outputs that are d apart
// read only inputs that are d apart. Each such set of an image is a strand.
#pragma once

#include <algorithm>

#include "arithmetic.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

// Neighbouring outputs of one strand.
struct StrandBlock {
  int64_t image;
  int64_t first;  // The position of the first along the axis.
  int64_t count;  // May be 0 at the end of a strand.
};

// Cuts all the strands into blocks. The window's stride or its dilation must be 1.
class Strands {
 public:
  // The outputs in the longest strand.
  static size_t LengthOf(const Window& window) { return DivideUp(window.width.output, window.width.dilation); }

  // Blocks have about `most` outputs at most, in a multiple of `unit`.
  Strands(const Window& window, size_t most, size_t unit)
      : window_(window), block_length_(EvenShare(LengthOf(window), most, unit)) {}

  size_t block_length() const { return block_length_; }
  size_t blocks() const { return window_.batch * blocks_per_strand() * window_.width.dilation; }

  // Blocks that interleave in memory are numbered together.
  StrandBlock Block(size_t index) const {
    const WindowAxis& axis = window_.width;
    const size_t span = index / axis.dilation;
    const auto first =
        static_cast<int64_t>(span % blocks_per_strand() * block_length_ * axis.dilation + index % axis.dilation);
    const size_t left = DivideUp(std::max<int64_t>(axis.output - first, 0), axis.dilation);
    return {static_cast<int64_t>(span / blocks_per_strand()), first,
            static_cast<int64_t>(std::min(left, block_length_))};
  }

  size_t OutputPixel(const StrandBlock& block, size_t index) const {
    return block.image * window_.width.output + block.first + index * window_.width.dilation;
  }
  // The pixel at `index` among the inputs that the block reads, or -1 for padding.
  int64_t InputPixel(const StrandBlock& block, size_t index) const {
    const int64_t at = window_.width.Source(block.first, static_cast<int64_t>(index));
    return at >= 0 && at < window_.width.input ? block.image * window_.width.input + at : -1;
  }

 private:
  size_t blocks_per_strand() const { return DivideUp(LengthOf(window_), block_length_); }

  Window window_;
  size_t block_length_;
};

}  // namespace mortise::aicore
