// The attributes that Conv and the pooling operators share.
#pragma once

#include <vector>

#include "mortise/window.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

Status CheckWindow(Node node, int spatial_rank);
// The node must have passed CheckWindow, and its shapes must be known.
Window WindowOf(Node node, const std::vector<WindowAxis>& axes);
inline Window WindowOf(Node node) { return WindowOf(node, SlidingWindow(node).axes()); }

}  // namespace mortise::aicore
