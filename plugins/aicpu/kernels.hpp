// Every kernel, under the file that defines it. store.cpp says which operators each one serves.
#pragma once

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

using KernelFunction = void(const KernelContext& context);
using RandomKernelFunction = void(const KernelContext& context, uint64_t launch);
using CheckFunction = Status(Node node);
using PlanFunction = void(StoreSession& session, Node node, const RunningParam& param);

// elementwise/activations.cpp
KernelFunction Relu, LeakyRelu, PRelu, ThresholdedRelu, Elu, Selu, Celu, Sigmoid, HardSigmoid, Swish, HardSwish,
    Softsign, Softplus, Mish, Gelu, Shrink, Clip;
// elementwise/arithmetic.cpp
KernelFunction Add, Sub, Mul, Div, Mod, Pow, Max, Min, Sum, Mean;
// elementwise/cast.cpp
KernelFunction Cast, BitCast;
// elementwise/logic.cpp
KernelFunction Equal, Less, LessOrEqual, Greater, GreaterOrEqual, IsNaN, IsInf, Not, And, Or, Xor, BitwiseNot,
    BitwiseAnd, BitwiseOr, BitwiseXor, BitShift, Where;
// elementwise/math.cpp
KernelFunction Abs, Neg, Sign, Round, Reciprocal, Ceil, Floor, Sqrt, Exp, Log, Erf, Sin, Cos, Tan, Asin, Acos, Atan,
    Sinh, Cosh, Tanh, Asinh, Acosh, Atanh;
// elementwise/rotary_embedding.cpp
KernelFunction RotaryEmbedding;
// generators/patterns.cpp
KernelFunction Range, EyeLike, OneHot;
// generators/random.cpp
RandomKernelFunction RandomUniform, RandomNormal, Bernoulli, Multinomial, Dropout;
// image/affine_grid.cpp
KernelFunction AffineGrid;
// image/grid_sample.cpp
KernelFunction GridSample;
// image/non_max_suppression.cpp
KernelFunction NonMaxSuppression;
// image/regions.cpp
KernelFunction RoiAlign, MaxRoiPool;
// image/resize.cpp
KernelFunction Resize;
// indexing/gather.cpp
KernelFunction Gather, GatherElements, GatherND;
// indexing/scatter.cpp
KernelFunction ScatterElements, ScatterND, TensorScatter;
// indexing/select.cpp
KernelFunction NonZero, Compress;
// indexing/unique.cpp
KernelFunction Unique;
// layouts/trans_data.cpp
KernelFunction TransData;
CheckFunction CheckTransData;
PlanFunction PlanTransData;
// movement/concat.cpp
KernelFunction Concat, Split;
// movement/pad.cpp
KernelFunction Pad, CenterCropPad;
// movement/partial_copy.cpp
KernelFunction Trilu, ReverseSequence;
// movement/repeat.cpp
KernelFunction Expand, Tile, ConstantOfShape;
// movement/reshape.cpp
KernelFunction Identity, Reshape, ShapeOf, SizeOf;
PlanFunction PlanShapeOnly;
// movement/slice.cpp
KernelFunction Slice;
// movement/transpose.cpp
KernelFunction Transpose, DepthToSpace, SpaceToDepth;
// normalization/softmax.cpp
KernelFunction Softmax, LogSoftmax, Hardmax, LpNormalization;
// normalization/standardize.cpp
KernelFunction BatchNormalization, InstanceNormalization, GroupNormalization, LayerNormalization;
KernelFunction MeanVarianceNormalization, LRN;
// products/det.cpp
KernelFunction Det;
// products/einsum.cpp
KernelFunction Einsum;
// products/matmul.cpp
KernelFunction MatMul, Gemm;
// quantization/linear.cpp
KernelFunction QuantizeLinear, DequantizeLinear;
// quantization/products.cpp
KernelFunction MatMulInteger, ConvInteger, QLinearMatMul, QLinearConv;
// recurrent/steps.cpp
KernelFunction RNN, GRU, LSTM;
// reduction/cumulative.cpp
KernelFunction CumSum, CumProd;
// reduction/loss.cpp
KernelFunction NegativeLogLikelihoodLoss;
// reduction/rank.cpp
KernelFunction ArgMax, ArgMin, TopK;
// reduction/reduce.cpp
KernelFunction ReduceMean, ReduceMax, ReduceMin, ReduceSum, ReduceSumSquare, ReduceProd, ReduceL1, ReduceL2,
    ReduceLogSum, ReduceLogSumExp, GlobalAveragePool, GlobalMaxPool, GlobalLpPool;
// signal/fourier.cpp
KernelFunction DFT, STFT;
// signal/mel.cpp
KernelFunction MelWeightMatrix;
// text/regex.cpp
KernelFunction RegexFullMatch;
CheckFunction CheckRegex;
// text/strings.cpp
KernelFunction StringConcat, StringSplit, StringNormalizer;
// text/tf_idf.cpp
KernelFunction TfIdfVectorizer;
// windows/causal_conv.cpp
KernelFunction CausalConvWithState;
// windows/conv.cpp
KernelFunction Conv;
PlanFunction PlanConv;
// windows/deform_conv.cpp
KernelFunction DeformConv;
// windows/fold.cpp
KernelFunction ConvTranspose, Col2Im, MaxUnpool;
// windows/pool.cpp
KernelFunction MaxPool, AveragePool, LpPool;

}  // namespace mortise::aicpu
