#pragma once

#include "windows/window.hpp"

namespace mortise::aicpu {

// A convolution by im2col and GEMM: the filters of a group, times a matrix with a column of input pixels for each
// position of the window.
class Convolution {
 public:
  Convolution(Node node, Value x, Value w);

  const Window& window() const { return window_; }
  int64_t groups() const { return groups_; }
  Ints dims() const { return window_.OutputDims(batch_, groups_ * filters_); }
  // In elements.
  int64_t ScratchSize(size_t thread_count) const;

  // For float and double. `bias` may be null.
  template <class T>
  void Apply(ThreadPool pool, const T* x, const T* w, const T* bias, T* y, T* scratch) const;

 private:
  Window window_;
  int64_t batch_;
  int64_t groups_;
  int64_t channels_;  // Per group, as are the filters.
  int64_t filters_;
  int64_t depth_;  // The height of a column.
  int64_t tile_;   // How many columns im2col makes at a time.
  bool is_pointwise_;
};

// The spatial shape of the weights, once it agrees with the image's rank and with kernel_shape.
Dims KernelDims(Node node, Value x, Value w);

}  // namespace mortise::aicpu
