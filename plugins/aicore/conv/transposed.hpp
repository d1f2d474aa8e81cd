// Transposed convolution of channels-last images, by GEMM and col2im. A GEMM multiplies input pixels by one row of the
// kernel's taps, and each tap's products are added to the output pixel under it. No zeros are stuffed between pixels.
#pragma once

#include "conv/algorithm.hpp"

namespace mortise::aicore {

// How many rows of the kernel one GEMM takes. It is one, unless there are so few outputs that several fit in a vector.
// Only the kernel, the stride and the dilation of the axes count.
size_t KernelRowsAtOnce(const FilterShape& filters, const WindowAxis& height, const WindowAxis& width);
// ONNX's weights are [inputs, outputs / groups, taps] here. Each GEMM takes `gemm_taps` of those.
WeightLayout TransposedLayout(const FilterShape& filters, size_t gemm_taps);

class TransposedConv {
 public:
  // The window is that of the convolution which this one transposes: its `input` is our output, and its `output` our
  // input.
  TransposedConv(const ConvShape& shape, size_t threads);

  size_t scratch_size() const { return columns_size_ * team_.size(); }
  void Run(ThreadPool pool, const ConvOperands& operands) const;

 private:
  // Outputs that are finished together, while they are in cache. A box of several lines has the whole of each.
  struct Box {
    int64_t image;
    int64_t plane;
    Range lines;
    Range pixels;
  };

  size_t OutputOffset(const Box& box, int64_t line, int64_t pixel) const {
    return window_.Pixel(box.image, box.plane, line, pixel) * filters_.outputs;
  }
  void RunBox(ThreadPool pool, const ConvOperands& operands, const Box& box) const;
  void AddKernelRows(ThreadPool pool, const ConvOperands& operands, const Box& box, int64_t input_plane,
                     int64_t plane_tap, int64_t first_tap) const;

  FilterShape filters_;
  Window window_;
  int64_t kernel_rows_;  // Of one GEMM.
  size_t columns_;       // Of its products, in whole vectors, since masked stores are slow.
  int64_t box_lines_ = 1;
  int64_t box_pixels_;
  size_t boxes_;
  size_t columns_size_;
  Team team_;       // Shares out the boxes.
  Team gemm_team_;  // Shares each GEMM instead, if the boxes are too few.
};

}  // namespace mortise::aicore
