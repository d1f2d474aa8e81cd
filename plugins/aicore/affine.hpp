// Runs of nodes that only scale and shift each channel: BatchNormalization, and arithmetic with constants.
#pragma once

#include <string>
#include <vector>

#include "mortise/pattern.hpp"

namespace mortise::aicore {

// Any number of such nodes after the part `stage + "head"`, which is a Conv, a ConvTranspose or a BatchNormalization.
// They are named `stage + "affine"`.
Pattern AffineNodes(const std::string& stage = "");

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
