// From a Conv node to its shape and its derived constants.
#pragma once

#include <optional>

#include "conv/algorithm.hpp"

namespace mortise::aicore {

FilterShape FiltersOf(Node conv);
// At concrete shapes.
ConvShape ShapeOf(Node conv);

// Whether its attributes and weights leave it to the image whether Winograd's algorithm is used.
bool MaySuitWinograd(Node conv);
// False if a filter's weights all have one sign. Sums of squares and the like are made that way, and their sign must be
// exact, even where the filter reads only zeros among other channels that are large. Also false if a filter skips much
// of its window, since large inputs that it does not read would hide an outlier from the check of each tile.
bool WeightsAllowWinograd(Node conv);
// That of any other convolution, which is the same for every image, so that the originals can be dropped.
WeightLayout FixedLayout(Node conv, Encoding encoding);

// The bias of each output, and then the factor by which the chain scales its filter.
void RequestBias(const Chain& chain, const Writer& writer);
// For each input channel, the largest magnitude among its weights, with that factor applied.
void RequestGains(const Chain& chain, const Writer& writer);
// With that factor applied.
void RequestWeights(const Chain& chain, const WeightLayout& layout, const Writer& writer);

}  // namespace mortise::aicore
