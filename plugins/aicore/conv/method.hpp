// The family of algorithms that a convolution uses. It is chosen once, from the weights and attributes, since it
// decides which constants are derived. Each shape then picks within the family.
#pragma once

#include "conv/algorithm.hpp"

namespace mortise::aicore {

// Compiled files hold these numbers.
enum class ConvMethod : uint32_t {
  kPlain,  // Depthwise, or im2col.
  kWinograd,
  kNarrowGroups,
  kOverlapped,
  kWinograd1d,
  kStoredWinograd,  // Release 1.0's, whose tasks have their weights transformed whatever the image.
};

// Whether each shape packs the weights as it needs them, so that the originals must stay.
constexpr bool PacksPerShape(ConvMethod method) {
  return method == ConvMethod::kWinograd || method == ConvMethod::kStoredWinograd;
}

// For a Conv with fixed weights. It reads them.
ConvMethod ChooseMethod(Node conv, const Settings& settings);

// With what compiling a Conv or a FusedConv writes, after the encoding.
void RecordMethod(ConvMethod method, const Writer& writer);
// The recorded method, or else the one that release 1.0 used. `conv` is the head of `node`.
ConvMethod MethodOf(Node node, Node conv);
// For a node that release 1.0 compiled, whose method is kStoredWinograd whatever its weights: whether they rule that
// out.
bool MustAvoidWinograd(Node node);

std::unique_ptr<ConvAlgorithm> ChooseAlgorithm(ConvMethod method, const ConvShape& shape, const Settings& settings);

}  // namespace mortise::aicore
