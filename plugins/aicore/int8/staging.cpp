#include "int8/staging.hpp"

#include <utility>

namespace mortise::aicore {
namespace {

// `plane` is the distance between the channels of x.
template <class Term>
void StagePlanes(const uint8_t* x, size_t plane, size_t pixels, size_t channels, uint8_t flip, uint8_t* to) {
  for (size_t channel = 0; channel < channels; ++channel, x += plane) {
    Term* const terms = reinterpret_cast<Term*>(to) + channel;
#pragma GCC unroll 4
    for (size_t pixel = 0; pixel < pixels; ++pixel) terms[pixel * channels] = x[pixel] ^ flip;
  }
}

}  // namespace

StagedImage::StagedImage(const Int8Problem& problem)
    : problem_(problem),
      channels_(problem.shape.groups * problem.shape.channels),
      depth_(PaddedExtent(problem.window.depth)),
      height_(PaddedExtent(problem.window.height)),
      width_(PaddedExtent(problem.window.width)),
      team_(problem.threads, Offset(problem.window.batch, 0, 0, 0) * (problem.is_planar ? kElementWork : 1)) {}

bool StagedImage::IsInPlace(const Microkernel& kernel) const {
  const Window& window = problem_.window;
  const bool is_padded = std::cmp_not_equal(depth_ * height_ * width_, window.Pixel(1, 0, 0, 0));
  return !is_padded && !problem_.is_signed && !problem_.is_planar && kernel.term_size() == 1 &&
         problem_.shape.run_terms() % kernel.kr == 0;
}

size_t StagedImage::SizeFor(const Microkernel& kernel) const {
  return IsInPlace(kernel) ? 0 : Offset(problem_.window.batch, 0, 0, 0) * kernel.term_size() + kInt8Slack;
}

const uint8_t* StagedImage::Stage(ThreadPool pool, const Microkernel& kernel, const Int8Operands& operands) const {
  if (IsInPlace(kernel)) return operands.x;
  team_.ForRanges(pool, problem_.window.batch * depth_ * height_, [&](size_t begin, size_t end, size_t /*member*/) {
    for (size_t line = begin; line < end; ++line) StageLine(kernel, operands, line);
  });
  return operands.workspace;
}

void StagedImage::StageLine(const Microkernel& kernel, const Int8Operands& operands, size_t line) const {
  const Window& window = problem_.window;
  const auto at = [&](size_t x) { return operands.workspace + (line * width_ + x) * channels_ * kernel.term_size(); };
  const auto pad = [&](size_t begin, size_t end) { operands.Pad(kernel, at(begin), at(end)); };
  const int64_t y = static_cast<int64_t>(line % height_) - window.height.pad_begin;
  const int64_t z = static_cast<int64_t>(line / height_ % depth_) - window.depth.pad_begin;
  const auto image = static_cast<int64_t>(line / height_ / depth_);
  if (y < 0 || y >= window.height.input || z < 0 || z >= window.depth.input) return pad(0, width_);

  const size_t first = window.width.pad_begin;
  const size_t pixels = window.width.input;
  pad(0, first);
  if (problem_.is_planar) {
    const size_t plane = window.Pixel(1, 0, 0, 0);
    const uint8_t* const x = operands.x + image * channels_ * plane + window.Pixel(0, z, y, 0);
    const auto stage = kernel.term_size() == 1 ? StagePlanes<uint8_t> : StagePlanes<uint16_t>;
    stage(x, plane, pixels, channels_, operands.flip, at(first));
  } else {
    kernel.int8.stage(operands.x + window.Pixel(image, z, y, 0) * channels_, operands.flip, pixels * channels_,
                      at(first));
  }
  pad(first + pixels, width_);
}

}  // namespace mortise::aicore
