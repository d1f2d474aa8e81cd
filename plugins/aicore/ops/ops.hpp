// What the operators' files use of one another.
#pragma once

#include "chain.hpp"
#include "simd/microkernel.hpp"
#include "table.hpp"

namespace mortise::aicore {

Factory MakeConv;
// [Pad], a Conv with fixed weights, and its affine nodes.
Pattern ConvNodes(const std::string& stage = "");
// What may end a group of convolutions: [Add of a residual] [activation].
Pattern ConvEnding();
// Of a Conv or a FusedConv.
Chain ConvChainOf(Node node);
void CompileConvolutions(const std::vector<Chain>& chains, const Settings& settings, const Writer& writer);

// For a norm over the axes from `axis` on, whose scale and bias must have just those.
Check CheckLayerNorm;

// A MatMul whose right-hand side is a batch of matrices.
Factory MakeBatchedGemm;

// For a chain of a MatMul or Gemm with one right-hand matrix, at known shapes. It fails if they do not match.
GemmSize SizeOfGemm(const Chain& chain);
// Asks for the chain's weights, packed, as one derived constant, and releases the originals.
void PackGemmWeights(const Chain& chain, const Settings& settings, const Writer& writer);
// Packs alpha times a constant, which has that layout, once for all the nodes that ask alike.
void RequestPackedMatrix(Value weights, StridedMatrix layout, float alpha, const Microkernel& kernel,
                         const Writer& writer);

// Whether a Conv, MatMul or Gemm has weights that can be packed ahead of its runs.
bool HasFixedWeights(Node node);
// The input axis behind each output axis of a Transpose.
Shape PermutationOf(Node transpose);

}  // namespace mortise::aicore
