// The image as the dense microkernels read it: padded, channels-last, unsigned, and in terms of their encoding.
#pragma once

#include "int8/algorithm.hpp"
#include "team.hpp"

namespace mortise::aicore {

class StagedImage {
 public:
  explicit StagedImage(const Int8Problem& problem);

  // Whether the input is that already. It is not if a step would read past its end.
  bool IsInPlace(const Microkernel& kernel) const;
  // In bytes. It is 0 in place.
  size_t SizeFor(const Microkernel& kernel) const;
  // Returns the image, which is the input or the workspace.
  const uint8_t* Stage(ThreadPool pool, const Microkernel& kernel, const Int8Operands& operands) const;

  // In terms. The coordinates count padding too.
  size_t Offset(size_t image, size_t z, size_t y, size_t x) const {
    return (((image * depth_ + z) * height_ + y) * width_ + x) * channels_;
  }

 private:
  void StageLine(const Microkernel& kernel, const Int8Operands& operands, size_t line) const;

  Int8Problem problem_;
  size_t channels_;
  size_t depth_;
  size_t height_;
  size_t width_;
  Team team_;
};

}  // namespace mortise::aicore
