// Turns a model's block weights into the derived constant that kernels read.
#pragma once

#include "blocks/source.hpp"
#include "mortise/services.hpp"
#include "simd/blocks.hpp"

namespace mortise::aicore {

// The sizes alone, which is enough for planning.
BlockWeights ShapeOfBlocks(const BlockSource& source);
void RequestBlocks(const BlockSource& source, const Writer& writer);
// `shape`, with the constant that RequestBlocks made.
BlockWeights LoadBlocks(const BlockWeights& shape, Value constant);

}  // namespace mortise::aicore
