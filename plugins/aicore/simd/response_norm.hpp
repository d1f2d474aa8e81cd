// The kernel of LRN.
#pragma once

#include <cstddef>

namespace mortise::aicore {

// y = x / (bias + weight * the sum of its neighbours' squares) ^ beta
struct ResponseNorm {
  float bias;
  float weight;
  float beta;
};

// The neighbours of element i are first[i], first[i + stride], and so on. The element is one of them.
struct Neighbours {
  const float* first;
  size_t count;
  size_t stride;
};

// `y` overlaps nothing that is read.
void NormalizeResponses(const ResponseNorm& norm, const float* x, Neighbours neighbours, float* y, size_t count);

}  // namespace mortise::aicore
