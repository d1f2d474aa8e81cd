// The checks, compile steps and factories that the table in store.cpp names.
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
Check CheckQuantizeOrDequantize;
Factory MakeQuantizeOrDequantize;

Check CheckDynamicQuantize;
Factory MakeDynamicQuantize;

Check CheckIntegerGemm;
Compile CompileIntegerGemm;
Factory MakeIntegerGemm;

Check CheckLayerNorm;
Factory MakeLayerNorm;

// MatMul and Gemm. MakeGemm turns to MakeBatchedGemm where the right-hand side is a batch of matrices.
Check CheckGemm;
Compile CompileGemm;
Factory MakeGemm;
Factory MakeBatchedGemm;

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
