// Runs of nodes that only scale and shift each channel: BatchNormalization, and arithmetic with constants.
#pragma once

#include <string>
#include <vector>

#include "mortise/node.hpp"

namespace mortise::aicore {

// Whether `node` only scales and shifts each channel of `x`. `x` is the result of `head`, a Conv or a
// BatchNormalization, or of affine nodes after it. Only shapes decide, since a loaded task no longer has the constants'
// data.
bool IsAffineAfter(Node head, Node node, Value x);
// The largest magnitude by which an affine node multiplies a channel. It is NaN if any factor is NaN.
double LargestFactor(Node node, size_t channels);

// Whether a BatchNormalization has a mean so many deviations from 0 that x * scale + shift would lose its digits.
bool NeedsCentring(Node batch_norm);

// y = x * scale + shift. If `is_centred`, the first node is a BatchNormalization, and x stands for x less its mean.
struct ChannelAffine {
  ChannelAffine(const std::vector<Node>& nodes, size_t channels, bool is_centred = false);

  std::vector<float> scale;
  std::vector<float> shift;
};
// A name for the ChannelAffine of these nodes, to be used in the key of a derived constant.
std::string ChannelAffineKey(const std::vector<Node>& nodes);

}  // namespace mortise::aicore
