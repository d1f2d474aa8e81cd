#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// A larger result is computed in each run, rather than kept.
inline constexpr size_t kLargestFoldedResult = size_t{64} << 20;

// Whether equal inputs always give equal outputs, as far as the host can tell.
bool IsDeterministic(const Node& node);

// Runs a node whose inputs are constants, and makes constants of its outputs. False if it has to stay.
bool TryFold(const Compilation& compilation, const Node& node, size_t largest_result = kLargestFoldedResult);

}  // namespace mortise::host
