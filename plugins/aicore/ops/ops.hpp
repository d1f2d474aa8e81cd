// The parts of the rows in the store's table.
// Except for Cast and the quantised operators, a check is asked only of nodes whose operands are float32.
#pragma once

#include "operation.hpp"

namespace mortise::aicore {

using Check = Status(Node node);
// Asks for the derived constants that no shape changes.
using Compile = void(Node node, const Settings& settings, const Writer& writer);

Factory MakeAttention;

Check CheckBatchNorm;
Compile CompileBatchNorm;
Factory MakeBatchNorm;

Factory MakeBinary;

Check CheckCast;
Factory MakeCast;

Factory MakeConcat;

Check CheckConv;
Compile CompileConv;
Factory MakeConv;
Factory MakeSeparableConv;

// QuantizeLinear and DequantizeLinear.
Check CheckConversion;
Factory MakeConversion;

Check CheckDynamicQuantize;
Factory MakeDynamicQuantize;

Check CheckIntegerProduct;
Compile CompileIntegerProduct;
Factory MakeIntegerProduct;

Check CheckLayerNorm;
Factory MakeLayerNorm;

// MatMul and Gemm. MakeProduct turns to MakeBatchedProduct where the right-hand side is a batch of matrices.
Compile CompileProduct;
Factory MakeProduct;
Factory MakeBatchedProduct;

Check CheckPool;
Factory MakePool;

// ReduceMean and GlobalAveragePool.
Check CheckMean;
Factory MakeMean;

Factory MakeSoftmax;

Check CheckTransData;
Factory MakeTransData;
Factory MakeTranspose;

Check CheckUnary;
Factory MakeUnary;

// Whether a Conv, MatMul or Gemm has weights that can be packed ahead of its runs.
bool HasFixedWeights(Node node);
// The input axis behind each output axis of a Transpose.
Shape PermutationOf(Node transpose);

}  // namespace mortise::aicore
