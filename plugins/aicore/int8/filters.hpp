// The constants of a quantised convolution or matrix product, and how they are packed for the microkernels.
#pragma once

#include <vector>

#include "mortise/kernel.hpp"
#include "simd/int8_kernel.hpp"

namespace mortise::aicore {

// The positions of an operator's inputs. The first is always x.
struct Int8Ports {
  // For QLinearConv, ConvInteger, QLinearMatMul or QGemm.
  explicit Int8Ports(Node node);

  size_t x_scale = 1;
  size_t x_zero = 2;
  size_t weights = 3;
  size_t weight_scale = 4;
  size_t weight_zero = 5;
  size_t y_scale = 6;
  size_t bias = 8;
};

// The weights as filters. Each column of a matrix is a filter of one tap.
struct Int8FilterShape {
  explicit Int8FilterShape(Node node);

  size_t taps() const { return rows * width; }
  size_t total_filters() const { return groups * filters; }
  bool is_depthwise() const { return groups > 1 && filters == 1 && channels == 1; }
  // A run is the terms of a window that are neighbours in a channels-last image.
  size_t runs() const { return taps() / run_taps; }
  size_t run_terms() const { return run_taps * channels; }
  // Whether a kernel runs this shape, and spends at least a quarter of its steps on it.
  bool Suits(const Microkernel& kernel) const;
  // The terms of a packed filter, with those that only fill up a step.
  size_t PackedTerms(const Microkernel& kernel) const;
  // The columns of one group's panels. The groups of a depthwise convolution share theirs.
  size_t PackedColumns(const Microkernel& kernel) const;

  bool is_conv;
  bool has_filters_in_rows;
  size_t groups = 1;
  size_t filters = 0;  // These two are those of one group.
  size_t channels = 0;
  size_t rows = 1;  // Of a window, over all its planes.
  size_t width = 1;
  size_t run_taps = 1;
};

// A view of the derived constants that PackInt8Filters asked for.
struct Int8Filters {
  Int8Filters() = default;
  Int8Filters(const Int8FilterShape& shape, const std::vector<Value>& constants);

  const Microkernel* kernel = nullptr;
  const uint8_t* panels = nullptr;
  bool is_shifted = false;
  Requantization requantization{};  // Only its arrays are set.
};

// What a group makes of a ConvInteger's sums: (sum * scale + offset) / y_scale. Each constant is absent, one float32,
// or one for each filter.
struct Int8Rescaling {
  Value scale;
  Value offset;
  float y_scale = 1;
};

Status CheckInt8Filters(Node node);
void PackInt8Filters(Node node, const Int8Rescaling& rescaling, const Writer& writer);

}  // namespace mortise::aicore
