// The groups around a product with block weights. Parts in brackets are optional:
//
//   product [Add of a bias] [Add of a residual] [activation]
//   product, activation, Mul by a second product of the same input
//
// A product is MatMulNBits, or DequantizeLinear by blocks, [Transpose], MatMul.
#pragma once

#include <vector>

#include "blocks/source.hpp"
#include "chain.hpp"
#include "table.hpp"

namespace mortise::aicore {

std::vector<Node> MatchBlockGroup(const OfferedGraph& graph, Node first, const Accepts& accepts);

// The parts of such a group, or of a MatMulNBits by itself.
struct BlockGroup {
  struct Product {
    BlockSource source;
    size_t bias;
  };

  static BlockGroup Of(Node whole);

  // The first product, and what follows it up to any Mul by the second.
  Chain chain;
  std::vector<Product> products;
  // Whether the model lets activations be rounded to 8 bits.
  bool may_round;
  // The operands that are read only to be packed.
  std::vector<size_t> packed_operands;
};

}  // namespace mortise::aicore
