// Convolution whose groups are so narrow that one vector of outputs spans several, and reads one vector of inputs.
#pragma once

#include <cstdint>

#include "simd/window.hpp"

namespace mortise::aicore {

struct NarrowGroups {
  size_t inputs;
  size_t outputs;
  size_t group_inputs;
  // For each output, the first input of its group. The last is repeated up to a whole vector.
  const int32_t* first_inputs;
  const float* x;
  const float* weights;  // [vector of outputs, tap, input of the group, lane]
  const float* bias;
};

// Some pixels of one line. `y` points at the first of them.
void ConvolveNarrowGroups(const Window& window, const NarrowGroups& conv, size_t line, Range pixels, float* y);

}  // namespace mortise::aicore
