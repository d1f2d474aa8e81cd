// From a Conv node to its shape and its derived constants.
#pragma once

#include <optional>

#include "conv/algorithm.hpp"

namespace mortise::aicore {

FilterShape FiltersOf(Node conv);
// With the chain's Pad as part of the window. The shapes must be known.
ConvShape ShapeOf(const Chain& chain);

// Whether the attributes and the weights' shape allow Winograd's algorithm. If so, the size of the image decides.
bool MaySuitWinograd(Node conv);
// False if a filter's weights all have one sign. Sums of squares and the like are made that way, and their sign must be
// exact, even where the filter reads only zeros among other channels that are large. Also false if a filter skips much
// of its window, since large inputs that it does not read would hide an outlier from the check of each tile.
bool WeightsAllowWinograd(Node conv);
// The layout of the weights for the depthwise and im2col algorithms. It is the same for every image, so the original
// weights can be dropped.
WeightLayout FixedLayout(Node conv, Encoding encoding);

// These ask the host for derived constants. This one has the bias of each output channel, and then the factor by which
// the chain's affine nodes scale that channel's filter.
void RequestBias(const Chain& chain, const Writer& writer);
// For each input channel, the largest magnitude among its weights, after scaling by the affine nodes.
void RequestGains(const Chain& chain, const Writer& writer);
// The weights, scaled by the affine nodes and packed in `layout`.
void RequestWeights(const Chain& chain, const WeightLayout& layout, const Writer& writer);

}  // namespace mortise::aicore
