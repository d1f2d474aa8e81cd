// The nodes that a quantised convolution or matrix product computes in its epilogue.
#pragma once

#include "int8/filters.hpp"
#include "mortise/pattern.hpp"

namespace mortise::aicore {

// The product is its "head". A residual's QLinearAdd is its "add", and a Clip of that is its "last clip".
const Pattern& Int8ChainPattern();

// It reads constants of any size, so it is only for compiling.
Int8Rescaling RescalingOfChain(const Match& match);
// Of the bytes before any residual is added. The chain must end in bytes.
ByteOutput ByteOutputOfChain(const Match& match);

}  // namespace mortise::aicore
