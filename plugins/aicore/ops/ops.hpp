// What the operators' files use of one another.
#pragma once

#include "table.hpp"

namespace mortise::aicore {

Check CheckConv;
Compile CompileConv;
Factory MakeConv;

// A MatMul whose right-hand side is a batch of matrices.
Factory MakeBatchedGemm;

// Whether a Conv, MatMul or Gemm has weights that can be packed ahead of its runs.
bool HasFixedWeights(Node node);
// The input axis behind each output axis of a Transpose.
Shape PermutationOf(Node transpose);

}  // namespace mortise::aicore
