// A Pad before a convolution, taken as more padding of its window.
#pragma once

#include <vector>

#include "mortise/window.hpp"

namespace mortise::aicore {

// Whether the Pad only adds zeros, by constant amounts, to the spatial axes. The Conv must have fixed weights.
bool FoldsIntoWindow(Node pad, Node conv);
// Turns the axes of a window over the Pad's output into those of one over its input.
void FoldIntoWindow(Node pad, std::vector<WindowAxis>& axes);

}  // namespace mortise::aicore
