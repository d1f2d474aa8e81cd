// Every decomposition, under the file that defines it. prototypes.cpp says which operators each one serves.
#pragma once

#include "ops/ascend/call.hpp"

namespace mortise::host::ascend {

// elementwise.cpp
Decomposition SameInOnnx, Div, Maximum, Minimum, Pow, Relu, Relu6, LeakyRelu, Rsqrt, Square, Exp, Log, Adds, Muls, AddN,
    BiasAdd, Select;
// indexing.cpp
Decomposition Gather, GatherV2, Slice, TopK, Unique, Where;
// movement.cpp
Decomposition Transpose, ConcatD, ConcatAxisFirst, ConcatAxisLast, Pack, Split, SplitD, SplitVD, Tile, Pad;
// products.cpp
Decomposition MatMul, BatchMatMul, Gemm;
// reductions.cpp
Decomposition ReduceSum, ReduceMean, ReduceMax, ArgMax, ArgMaxWithValue, Softmax, LogSoftmax, LayerNorm;
// shapes.cpp
Decomposition Identity, Const, Fill, Reshape, ShapeOf, SizeOf, Squeeze, Unsqueeze, Flatten;
// trans_data.cpp
Decomposition TransData;
// windows.cpp
Decomposition Conv2D, DepthwiseConv2D, MaxPool, AvgPool, MaxPoolV3, Pooling;

}  // namespace mortise::host::ascend
