// The probabilities of classes, from those of each against each other one.
#pragma once

#include "mortise/span.hpp"

namespace mortise::aicpu {

// `pairwise` has, for each pair of classes i < j in order, the probability of i given that it is one of the two.
void CoupleProbabilities(Span<const double> pairwise, Span<double> probabilities);

}  // namespace mortise::aicpu
