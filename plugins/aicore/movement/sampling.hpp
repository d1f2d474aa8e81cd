// The geometry of Resize and Upsample: which input pixels make each output pixel along an axis, and with what weights.
#pragma once

#include <vector>

#include "operation.hpp"

namespace mortise::aicore {

struct AxisTaps {
  size_t pixels() const { return sources.size() / taps; }

  size_t input_size;
  bool is_unchanged;
  size_t taps;  // For each output pixel.
  std::vector<size_t> sources;
  std::vector<float> weights;
};

// The attributes, and the inputs that must be constants.
Status CheckSampling(Node node);
bool IsNearest(Node node);
// For each axis, in ONNX's order.
std::vector<AxisTaps> TapsOfAxes(Node node);

}  // namespace mortise::aicore
