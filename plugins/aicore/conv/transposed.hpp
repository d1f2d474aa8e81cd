// Transposed convolution of channels-last images, by GEMM and col2im. A GEMM multiplies input pixels by one row of the
// kernel's taps, and each tap's products are added to the output pixel under it. No zeros are stuffed between pixels.
#pragma once

#include "conv/algorithm.hpp"

namespace mortise::aicore {

// ONNX's weights are [inputs, outputs / groups, taps] here. `row_taps` is the kernel's extent along the last axis.
WeightLayout TransposedLayout(const FilterShape& filters, size_t row_taps);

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
  void AddKernelRow(ThreadPool pool, const ConvOperands& operands, const Box& box, int64_t input_plane,
                    int64_t plane_tap, int64_t line_tap) const;

  FilterShape filters_;
  Window window_;
  int64_t box_lines_ = 1;
  int64_t box_pixels_;
  size_t boxes_;
  size_t columns_size_;
  Team team_;       // Shares out the boxes.
  Team gemm_team_;  // Shares each GEMM instead, if the boxes are too few.
};

}  // namespace mortise::aicore
