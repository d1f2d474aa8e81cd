// The attributes that Conv and the pooling operators share.
#pragma once

#include "mortise/node.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

Status CheckWindow(Node node, int spatial_rank);
// The node must have passed CheckWindow, and its shapes must be known.
Window WindowOf(Node node, Dims kernel);

}  // namespace mortise::aicore
