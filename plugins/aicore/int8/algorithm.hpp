// The ways to compute a quantised convolution.
#pragma once

#include <algorithm>
#include <memory>

#include "int8/filters.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

// The operands of one run. The output and the residual are channels-last.
struct Int8Operands {
  // Adds the residual to results that are still in cache. The offset counts elements.
  void Finish(size_t offset, size_t count) const {
    if (residual != nullptr) CombineBytes(*addition, {y + offset}, {residual + offset}, y + offset, count);
  }
  // Fills some of a kernel's input with terms that stand for zero.
  void Pad(const Microkernel& kernel, uint8_t* begin, uint8_t* end) const {
    const auto zero = static_cast<uint8_t>(requantization.x_zero);
    if (kernel.term_size() == 1) return std::fill(begin, end, zero);
    std::fill(reinterpret_cast<int16_t*>(begin), reinterpret_cast<int16_t*>(end), zero);
  }

  const uint8_t* x;
  uint8_t flip;
  Requantization requantization;
  uint8_t* y;
  const uint8_t* residual;
  const ByteArithmetic* addition;
  uint8_t* workspace;
};

struct Int8Problem {
  Int8FilterShape shape;
  Window window;
  bool is_signed;
  bool is_planar;  // Whether x is ND and not channels-last.
  size_t threads;
};

// The input along an axis, with as much padding as any window reads.
inline size_t PaddedExtent(const WindowAxis& axis) {
  return axis.pad_begin + std::max(axis.input, axis.Source(axis.output - 1, axis.kernel - 1) + 1);
}

class Int8Algorithm {
 public:
  virtual ~Int8Algorithm() = default;

  // In bytes, and enough for any kernel, since the weights choose that and a plan cannot see them.
  virtual size_t workspace_size() const = 0;
  virtual void Load(const Int8Filters& filters) = 0;
  virtual void Run(ThreadPool pool, const Int8Operands& operands) const = 0;
};

std::unique_ptr<Int8Algorithm> MakeDenseInt8(const Int8Problem& problem);
// x must be channels-last.
std::unique_ptr<Int8Algorithm> MakeDepthwiseInt8(const Int8Problem& problem);

}  // namespace mortise::aicore
