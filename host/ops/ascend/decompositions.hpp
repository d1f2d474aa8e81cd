// Every decomposition, under the file that defines it. prototypes.cpp says which operators each one serves.
#pragma once

#include "ops/ascend/call.hpp"

namespace mortise::host::ascend {

// activations.cpp
Decomposition Relu, Relu6, LeakyRelu, PRelu, WithAlpha, HardSigmoid, Shrink, Swish, FastGelu, Celu, SoftplusV2,
    LogSigmoid, HardShrink, SoftShrink;
// convolutions.cpp
Decomposition Convolution, DepthwiseConv2D, Deconvolution, TransposedConvolution;
// elementwise.cpp
Decomposition SameInOnnx, RealInOnnx, Pow, Rsqrt, Square, SquaredDifference, Exp, Log, Power, Adds, Muls, AddN, Eltwise,
    BiasAdd, Scale;
// indexing.cpp
Decomposition Gather, GatherV2, GatherNd, GatherElements, ScatterNd, ScatterUpdate, ScatterAdd, ScatterElements, OneHot,
    Tril, Triu, TopK, Unique, Where;
// logic.cpp
Decomposition NotEqual, IsFinite, Select, SelectV2, MaskedFill, ClipByValue;
// math.cpp
Decomposition Rounded, Trunc, TruncateDiv, FloorDiv, TruncateMod, FloorMod, DivNoNan, Expm1, Log1p, Atan2;
// movement.cpp
Decomposition Transpose, ConcatD, ConcatAxisFirst, ConcatAxisLast, Pack, Unpack, Split, SplitV, Tile;
// normalization.cpp
Decomposition LayerNorm, RmsNorm, AddRmsNorm, BNInfer, BatchNorm, InstanceNorm, GroupNorm, L2Normalize, Lrn;
// pads.cpp
Decomposition Pad, PadV3, MirrorPad;
// pools.cpp
Decomposition AvgPool, MaxPool, MaxPoolV3, AvgPoolV2, MaxPool3D, AvgPool3D, Pooling, GlobalAveragePool,
    AdaptiveAvgPool2d;
// products.cpp
Decomposition MatMul, BatchMatMul, Gemm, FullyConnection, Einsum;
// quantization.cpp
Decomposition AscendQuant, AscendAntiQuant, AscendDequant;
// recurrent.cpp
Decomposition DynamicRnn, DynamicGru;
// reductions.cpp
Decomposition ReduceSum, ReduceProd, ReduceMax, ReduceMin, ReduceAll, ReduceAny, ReduceMean, EuclideanNorm, ArgMax,
    ArgMin, ArgMaxWithValue, ArgMinWithValue, Cumsum, Cumprod, Softmax, LogSoftmax;
// resampling.cpp
Decomposition ResizeBilinear, ResizeNearest, DepthToSpace, SpaceToDepth;
// shapes.cpp
Decomposition Identity, Const, Fill, ZerosLike, OnesLike, Range, BroadcastTo, Reshape, ShapeOf, SizeOf, Squeeze,
    Unsqueeze, Flatten;
// slices.cpp
Decomposition Slice, StridedSlice, StridedSliceV2, Reverse;
// trans_data.cpp
Decomposition TransData;

}  // namespace mortise::host::ascend
