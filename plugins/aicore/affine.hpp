// Runs of nodes that only scale and shift each channel: BatchNormalization, and arithmetic with constants.
#pragma once

#include <string>
#include <vector>

#include "mortise/node.hpp"

namespace mortise::aicore {

// Whether `node` does that to `x`, the result of a Conv or a BatchNormalization `head` or of more such nodes after it.
// Only shapes decide, since a loaded task no longer has the constants.
bool IsAffineAfter(Node head, Node node, Value x);
// The largest magnitude by which it multiplies a channel, or NaN if a factor is.
double LargestFactor(Node node, size_t channels);

// Whether a BatchNormalization has a mean so many deviations from 0 that x * scale + shift would lose its digits.
bool NeedsCentring(Node batch_norm);

// y = x * scale + shift. If `is_centred`, the first node is a BatchNormalization, and x stands for x less its mean.
struct ChannelAffine {
  ChannelAffine(const std::vector<Node>& nodes, size_t channels, bool is_centred = false);

  std::vector<float> scale;
  std::vector<float> shift;
};
// Names it, for the key of a derived constant.
std::string ChannelAffineKey(const std::vector<Node>& nodes);

}  // namespace mortise::aicore
