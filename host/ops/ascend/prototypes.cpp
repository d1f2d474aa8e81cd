#include "ops/ascend/prototypes.hpp"

#include <algorithm>

#include "base/words.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formats.hpp"

namespace mortise::host::ascend {
namespace {

// Concat's axis input moved from last to first in 2022, and files of both kinds are in use.
bool HasAxisFirst(const SingleOpBuildParam& entry) {
  const auto likeness = [](const SingleOpTensorDesc& desc) {
    const bool is_one_integer =
        IsSignedInteger(desc.data_type) && desc.type().has_static_shape() && ElementCount(*desc.shape) == 1;
    return std::tuple(desc.name == "concat_dim", is_one_integer, desc.dynamic_input.empty(), desc.shape == Shape(),
                      desc.constant.has_value());
  };
  return entry.inputs.empty() || likeness(entry.inputs.front()) >= likeness(entry.inputs.back());
}

// Some operators have formats of their own, such as FRACTAL_ZN_LSTM and NDC1HWC0. A store gets those as they are
// stored.
bool HasKnownFormats(const SingleOpBuildParam& entry) {
  const auto is_known = [](const SingleOpTensorDesc& desc) {
    return desc.is_absent() || IsPlain(desc.format) || IsBlocked(desc.format);
  };
  return std::ranges::all_of(entry.inputs, is_known) && std::ranges::all_of(entry.outputs, is_known);
}

using enum Padding;

// The rows depart from GraphEngine's headers in a few ways. Outputs that only training reads are optional. An operator
// that must find the channels of an image has a data_format, and GroupNorm's defaults to NCHW, the order that its
// header describes. DepthToSpace's mode and ScatterElements' reduction are ONNX's.
// clang-format off
constexpr Prototype kPrototypes[] = {
    {"Abs",                 "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"Acos",                "x",                        "y",             RealInOnnx,      "", kMapped},
    {"Acosh",               "x",                        "y",             RealInOnnx,      "", kMapped},
    {"AdaptiveAvgPool2d",   "x",                        "y",             AdaptiveAvgPool2d,
     "output_size:list_int data_format:string=NCHW", kOfChannels},
    {"Add",                 "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"AddN",                "x*",                       "y",             AddN,            "N:int", kMapped},
    {"AddRmsNorm",          "x1 x2 gamma",              "y rstd? x?",    AddRmsNorm,      "epsilon:float=1e-6"},
    {"Adds",                "x",                        "y",             Adds,            "value:float", kMapped},
    {"AddV2",               "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"ArgMaxD",             "x",                        "y",             ArgMax,
     "dimension:int dtype:data_type=9"},
    {"ArgMaxV2",            "x dimension",              "y",             ArgMax,          "dtype:data_type=9"},
    {"ArgMaxWithValue",     "x",                        "indice values", ArgMaxWithValue,
     "dimension:int keep_dims:bool=0"},
    {"ArgMin",              "x dimension",              "y",             ArgMin,          "dtype:data_type=9"},
    {"ArgMinD",             "x",                        "y",             ArgMin,
     "dimension:int dtype:data_type=9"},
    {"ArgMinWithValue",     "x",                        "indice values", ArgMinWithValue,
     "dimension:int keep_dims:bool=0"},
    {"AscendAntiQuant",     "x",                        "y",             AscendAntiQuant,
     "scale:float offset:float dtype:int=0 sqrt_mode:bool=0", kOfChannels},
    {"AscendDequant",       "x deq_scale",              "y",             AscendDequant,
     "sqrt_mode:bool=0 relu_flag:bool=0 dtype:int=0 data_format:string=NHWC", kOfChannels},
    {"AscendQuant",         "x",                        "y",             AscendQuant,
     "scale:float offset:float sqrt_mode:bool=0 round_mode:string=Round dst_type:int=2", kOfChannels},
    {"Asin",                "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Asinh",               "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Atan",                "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Atan2",               "x1 x2",                    "y",             Atan2,           "", kMapped},
    {"Atanh",               "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"AvgPool",             "x",                        "y",             AvgPool,
     "ksize:list_int strides:list_int padding:string data_format:string=NHWC", kOfImages},
    {"AvgPool3D",           "x",                        "y",             AvgPool3D,
     "ksize:list_int strides:list_int pads:list_int ceil_mode:bool=0 count_include_pad:bool=1 divisor_override:int=0 "
     "data_format:string=NDHWC", kMixed, HasKnownFormats},
    {"AvgPoolV2",           "x",                        "y",             AvgPoolV2,
     "ksize:list_int strides:list_int padding_mode:string=CALCULATED pads:list_int=0,0,0,0 data_format:string=NCHW "
     "global_pooling:bool=0 ceil_mode:bool=0 exclusive:bool=1", kOfImages},
    {"BatchMatMul",         "x1 x2",                    "y",             BatchMatMul,
     "adj_x1:bool=0 adj_x2:bool=0", kOfMatrices},
    {"BatchMatMulV2",       "x1 x2 bias? offset_w?",    "y",             BatchMatMul,
     "adj_x1:bool=0 adj_x2:bool=0 offset_x:int=0", kOfMatrices},
    {"BatchNorm",           "x scale offset mean? variance?",
     "y batch_mean? batch_variance? reserve_space_1? reserve_space_2? reserve_space_3?", BatchNorm,
     "epsilon:float=1e-4 data_format:string=NHWC is_training:bool=1", kOfChannels, HasKnownFormats},
    {"BiasAdd",             "x bias",                   "y",             BiasAdd,
     "data_format:string=NHWC", kOfBiasedAxis},
    {"BitwiseAnd",          "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"BitwiseOr",           "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"BitwiseXor",          "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"BNInfer",             "x scale offset mean variance", "y",         BNInfer,
     "epsilon:float data_format:string=NCHW", kOfChannels, HasKnownFormats},
    {"BroadcastTo",         "x shape",                  "y",             BroadcastTo},
    {"BroadcastToD",        "x",                        "y",             BroadcastTo,     "shape:list_int"},
    {"Cast",                "x",                        "y",             Identity,        "dst_type:int", kKeptZero},
    {"Ceil",                "x",                        "y",             Rounded,         "", kKeptZero},
    {"CeluV2",              "x",                        "y",             Celu,            "alpha:float=1", kKeptZero},
    {"ClipByValue",         "x clip_value_min clip_value_max", "y",      ClipByValue,     "", kMapped},
    {"Concat",              "concat_dim x*",            "y",             ConcatAxisFirst,
     "N:int", kMixed, HasAxisFirst},
    {"Concat",              "x* concat_dim",            "y",             ConcatAxisLast,  "N:int"},
    {"ConcatD",             "x*",                       "y",             ConcatD,         "concat_dim:int N:int"},
    {"ConcatV2",            "x* concat_dim",            "y",             ConcatAxisLast,  "N:int"},
    {"ConcatV2D",           "x*",                       "y",             ConcatD,         "concat_dim:int N:int"},
    {"Const",               "",                         "y",             Const,           "value:any"},
    {"Constant",            "",                         "y",             Const,           "value:any"},
    {"Conv2D",              "x filter bias? offset_w?", "y",             Convolution,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 data_format:string=NHWC offset_x:int=0",
     kOfImages},
    {"Conv2DBackpropInput", "input_size filter out_backprop", "y",       TransposedConvolution,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 data_format:string=NHWC", kOfImages},
    {"Conv2DBackpropInputD", "filter out_backprop",     "y",             TransposedConvolution,
     "input_size:list_int strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 "
     "data_format:string=NHWC", kOfImages},
    {"Conv2DTranspose",     "input_size x filter bias? offset_w?", "y",  TransposedConvolution,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 data_format:string=NHWC "
     "output_padding:list_int=0,0,0,0 offset_x:int=0", kOfImages},
    {"Conv2DTransposeD",    "x filter bias? offset_w?", "y",             TransposedConvolution,
     "input_size:list_int strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 "
     "data_format:string=NHWC output_padding:list_int=0,0,0,0 offset_x:int=0", kOfImages},
    {"Conv3D",              "x filter bias? offset_w?", "y",             Convolution,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1,1 groups:int=1 data_format:string=NDHWC offset_x:int=0",
     kMixed, HasKnownFormats},
    {"Conv3DTranspose",     "input_size x filter bias? offset_w?", "y",  TransposedConvolution,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1,1 groups:int=1 data_format:string=NDHWC "
     "output_padding:list_int=0,0,0,0,0 offset_x:int=0", kMixed, HasKnownFormats},
    {"Cos",                 "x",                        "y",             RealInOnnx,      "", kMapped},
    {"Cosh",                "x",                        "y",             RealInOnnx,      "", kMapped},
    {"Cumprod",             "x axis",                   "y",             Cumprod,
     "exclusive:bool=0 reverse:bool=0"},
    {"CumprodD",            "x",                        "y",             Cumprod,
     "axis:int exclusive:bool=0 reverse:bool=0"},
    {"Cumsum",              "x axis",                   "y",             Cumsum,
     "exclusive:bool=0 reverse:bool=0"},
    {"CumsumD",             "x",                        "y",             Cumsum,
     "axis:int exclusive:bool=0 reverse:bool=0"},
    {"Data",                "x",                        "y",             Identity,        "index:int=0", kKeptZero},
    {"Deconvolution",       "x filter bias? offset_w?", "y",             Deconvolution,
     "strides:list_int=1,1 pads:list_int=0,0,0,0 dilations:list_int=1,1,1,1 groups:int=1 data_format:string=NCHW "
     "offset_x:int=0", kOfImages},
    {"DepthToSpace",        "x",                        "y",             DepthToSpace,
     "block_size:int mode:string=DCR data_format:string=NHWC"},
    {"DepthwiseConv2D",     "x filter bias? offset_w?", "y",             DepthwiseConv2D,
     "strides:list_int dilations:list_int=1,1,1,1 pads:list_int data_format:string=NHWC offset_x:int=0", kOfImages},
    {"Div",                 "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"DivNoNan",            "x1 x2",                    "y",             DivNoNan,        "", kMapped},
    {"DynamicGRUV2",        "x weight_input weight_hidden bias_input? bias_hidden? seq_length? init_h?",
     "y output_h? update? reset? new? hidden_new?",                      DynamicGru,
     "direction:string=UNIDIRECTIONAL cell_depth:int=1 keep_prob:float=1 cell_clip:float=-1 num_proj:int=0 "
     "time_major:bool=1 activation:string=tanh gate_order:string=zrh reset_after:bool=1 is_training:bool=1",
     kMixed, HasKnownFormats},
    {"DynamicRNN",          "x w b seq_length? init_h? init_c? wci? wcf? wco? mask?",
     "y output_h? output_c? i? j? f? o? tanhc?",                         DynamicRnn,
     "cell_type:string=LSTM direction:string=UNIDIRECTIONAL cell_depth:int=1 use_peephole:bool=0 keep_prob:float=1 "
     "cell_clip:float=-1 num_proj:int=0 time_major:bool=1 activation:string=tanh forget_bias:float=0 "
     "gate_order:string=ijfo is_training:bool=1", kMixed, HasKnownFormats},
    {"Einsum",              "x*",                       "y",             Einsum,          "equation:string N:int"},
    {"Eltwise",             "x*",                       "y",             Eltwise,
     "N:int mode:int=1 coeff:list_float=", kMapped},
    {"Elu",                 "x",                        "y",             WithAlpha,       "alpha:float=1", kKeptZero},
    {"Equal",               "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"Erf",                 "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"EuclideanNorm",       "x axes",                   "y",             EuclideanNorm,   "keep_dims:bool=0"},
    {"Exp",                 "x",                        "y",             Exp,
     "base:float=-1 scale:float=1 shift:float=0", kMapped},
    {"ExpandDims",          "x axis",                   "y",             Unsqueeze},
    {"Expm1",               "x",                        "y",             Expm1,           "", kKeptZero},
    {"FastGelu",            "x",                        "y",             FastGelu,        "", kKeptZero},
    {"Fill",                "dims value",               "y",             Fill},
    {"FillD",               "value",                    "y",             Fill,            "dims:list_int"},
    {"Flatten",             "x",                        "y",             Flatten,         "axis:int=1"},
    {"Floor",               "x",                        "y",             Rounded,         "", kKeptZero},
    {"FloorDiv",            "x1 x2",                    "y",             FloorDiv,        "", kMapped},
    {"FloorMod",            "x1 x2",                    "y",             FloorMod,        "", kMapped},
    {"FullyConnection",     "x w b? offset_w?",         "y",             FullyConnection,
     "num_output:int transpose:bool=0 axis:int=1 offset_x:int=0"},
    {"Gather",              "x indices",                "y",             Gather,
     "validate_indices:bool=1 batch_dims:int=0"},
    {"GatherElements",      "x index",                  "y",             GatherElements,  "dim:int=0"},
    {"GatherNd",            "x indices",                "y",             GatherNd},
    {"GatherV2",            "x indices axis",           "y",             GatherV2,        "batch_dims:int=0"},
    {"GatherV2D",           "x indices",                "y",             GatherV2,        "axis:int batch_dims:int=0"},
    {"Gelu",                "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"GEMM",                "a b c alpha beta",         "y",             Gemm,
     "transpose_a:bool=0 transpose_b:bool=0", kOfMatrices},
    {"GlobalAveragePool",   "x",                        "y",             GlobalAveragePool,
     "data_format:string=NCHW", kOfChannels},
    {"Greater",             "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"GreaterEqual",        "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"GroupNorm",           "x gamma beta",             "y mean? variance?", GroupNorm,
     "num_groups:int data_format:string=NCHW eps:float=1e-4 is_training:bool=1"},
    {"HardShrink",          "input_x",                  "output_y",      HardShrink,      "lambd:float=0.5", kKeptZero},
    {"HardSigmoid",         "input_x",                  "output_y",      HardSigmoid,
     "alpha:float=0.16666666 beta:float=0.5", kMapped},
    {"HardSwish",           "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Identity",            "x",                        "y",             Identity,        "", kKeptZero},
    {"InstanceNorm",        "x gamma beta",             "y mean? variance?", InstanceNorm,
     "data_format:string=NDHWC epsilon:float=1e-6", kOfChannels, HasKnownFormats},
    {"Inv",                 "x",                        "y",             RealInOnnx,      "", kMapped},
    {"Invert",              "x",                        "y",             SameInOnnx,      "", kMapped},
    {"IsFinite",            "x",                        "y",             IsFinite,        "", kMapped},
    {"IsInf",               "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"IsNan",               "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"L2Normalize",         "x",                        "y",             L2Normalize,
     "axis:list_int= eps:float=1e-4"},
    {"LayerNorm",           "x gamma beta",             "y mean variance", LayerNorm,
     "begin_norm_axis:int=0 begin_params_axis:int=0 epsilon:float=1e-7"},
    {"LeakyRelu",           "x",                        "y",             LeakyRelu,
     "negative_slope:float=0", kKeptZero},
    {"Less",                "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"LessEqual",           "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"Log",                 "x",                        "y",             Log,
     "base:float=-1 scale:float=1 shift:float=0", kMapped},
    {"Log1p",               "x",                        "y",             Log1p,           "", kKeptZero},
    {"LogicalAnd",          "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"LogicalNot",          "x",                        "y",             SameInOnnx,      "", kMapped},
    {"LogicalOr",           "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"LogSigmoid",          "x",                        "y",             LogSigmoid,      "", kMapped},
    {"LogSoftmaxV2",        "logits",                   "logsoftmax",    LogSoftmax,      "axes:list_int=-1"},
    {"LRN",                 "x",                        "y",             Lrn,
     "depth_radius:int=5 bias:float=1 alpha:float=1 beta:float=0.5 norm_region:string=ACROSS_CHANNELS "
     "data_format:string=NHWC"},
    {"MaskedFill",          "x mask value",             "y",             MaskedFill,      "", kMapped},
    {"MatMul",              "x1 x2 bias?",              "y",             MatMul,
     "transpose_x1:bool=0 transpose_x2:bool=0", kOfMatrices},
    {"MatMulV2",            "x1 x2 bias? offset_w?",    "y",             MatMul,
     "transpose_x1:bool=0 transpose_x2:bool=0 offset_x:int=0", kOfMatrices},
    {"Maximum",             "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"MaxPool",             "x",                        "y",             MaxPool,
     "ksize:list_int strides:list_int padding:string data_format:string=NHWC", kOfImages},
    {"MaxPool3D",           "x",                        "y",             MaxPool3D,
     "ksize:list_int strides:list_int padding:string pads:list_int=0,0,0,0,0,0 dilation:list_int=1,1,1,1,1,1 "
     "ceil_mode:int=0 data_format:string=NDHWC", kMixed, HasKnownFormats},
    {"MaxPoolV3",           "x",                        "y",             MaxPoolV3,
     "ksize:list_int strides:list_int padding_mode:string=CALCULATED pads:list_int=0,0,0,0 data_format:string=NCHW "
     "global_pooling:bool=0 ceil_mode:bool=0", kOfImages},
    {"Minimum",             "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"MirrorPad",           "x paddings",               "y",             MirrorPad,       "mode:string"},
    {"Mish",                "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Mod",                 "x1 x2",                    "y",             TruncateMod,     "", kMapped},
    {"Mul",                 "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"Muls",                "x",                        "y",             Muls,            "value:float", kKeptZero},
    {"Neg",                 "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"NotEqual",            "x1 x2",                    "y",             NotEqual,        "", kMapped},
    {"OneHot",              "x depth on_value off_value", "y",           OneHot,          "axis:int=-1"},
    {"OneHotD",             "x on_value off_value",     "y",             OneHot,          "depth:int axis:int=-1"},
    {"OnesLike",            "x",                        "y",             OnesLike,        "", kMapped},
    {"Pack",                "x*",                       "y",             Pack,            "axis:int=0 N:int"},
    {"Pad",                 "x paddings",               "y",             Pad},
    {"PadD",                "x",                        "y",             Pad,             "paddings:list_list_int"},
    {"PadV2",               "x paddings constant_values", "y",           Pad},
    {"PadV3",               "x paddings constant_values?", "y",          PadV3,
     "mode:string=constant paddings_contiguous:bool=1"},
    {"Pooling",             "x",                        "y",             Pooling,
     "mode:int=0 global_pooling:bool=0 window:list_int=1,1 stride:list_int=1,1 pad:list_int=0,0,0,0 "
     "dilation:list_int=1,1,1,1 ceil_mode:int=0 data_format:string=NCHW", kOfImages},
    {"Pow",                 "x1 x2",                    "y",             Pow,             "", kMapped},
    {"Power",               "x",                        "y",             Power,
     "power:float=1 scale:float=1 shift:float=0", kMapped},
    {"PRelu",               "x weight",                 "y",             PRelu,
     "data_format:string=NCHW", kOfChannels},
    {"Range",               "start limit delta",        "y",             Range},
    {"RealDiv",             "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"Reciprocal",          "x",                        "y",             RealInOnnx,      "", kMapped},
    {"ReduceAll",           "x axes",                   "y",             ReduceAll,       "keep_dims:bool=0"},
    {"ReduceAllD",          "x",                        "y",             ReduceAll,
     "axes:list_int keep_dims:bool=0"},
    {"ReduceAny",           "x axes",                   "y",             ReduceAny,       "keep_dims:bool=0"},
    {"ReduceAnyD",          "x",                        "y",             ReduceAny,
     "axes:list_int keep_dims:bool=0"},
    {"ReduceMax",           "x axes",                   "y",             ReduceMax,       "keep_dims:bool=0"},
    {"ReduceMaxD",          "x",                        "y",             ReduceMax,
     "axes:list_int keep_dims:bool=0"},
    {"ReduceMean",          "x axes",                   "y",             ReduceMean,
     "keep_dims:bool=0 noop_with_empty_axes:bool=1"},
    {"ReduceMeanD",         "x",                        "y",             ReduceMean,
     "axes:list_int keep_dims:bool=0 noop_with_empty_axes:bool=0"},
    {"ReduceMin",           "x axes",                   "y",             ReduceMin,       "keep_dims:bool=0"},
    {"ReduceMinD",          "x",                        "y",             ReduceMin,
     "axes:list_int keep_dims:bool=0"},
    {"ReduceProd",          "x axes",                   "y",             ReduceProd,      "keep_dims:bool=0"},
    {"ReduceProdD",         "x",                        "y",             ReduceProd,
     "axes:list_int keep_dims:bool=0"},
    {"ReduceSum",           "x axes",                   "y",             ReduceSum,       "keep_dims:bool=0"},
    {"ReduceSumD",          "x",                        "y",             ReduceSum,
     "axes:list_int keep_dims:bool=0"},
    {"Relu",                "x",                        "y",             Relu,            "", kKeptZero},
    {"Relu6",               "x",                        "y",             Relu6,           "", kKeptZero},
    {"Reshape",             "x shape",                  "y",             Reshape,         "axis:int=0 num_axes:int=-1"},
    {"ResizeBilinearV2",    "x size",                   "y",             ResizeBilinear,
     "align_corners:bool=0 half_pixel_centers:bool=0 data_format:string=NHWC", kOfChannels},
    {"ResizeNearestNeighborV2", "x size",               "y",             ResizeNearest,
     "align_corners:bool=0 half_pixel_centers:bool=0 data_format:string=NHWC", kOfChannels},
    {"ReverseV2",           "x axis",                   "y",             Reverse},
    {"ReverseV2D",          "x",                        "y",             Reverse,         "axis:list_int"},
    {"Rint",                "x",                        "y",             Rounded,         "", kKeptZero},
    {"RmsNorm",             "x gamma",                  "y rstd?",       RmsNorm,         "epsilon:float=1e-6"},
    {"Round",               "x",                        "y",             Rounded,         "", kKeptZero},
    {"Rsqrt",               "x",                        "y",             Rsqrt,           "", kMapped},
    {"Scale",               "x scale bias?",            "y",             Scale,
     "axis:int=1 num_axes:int=1 scale_from_blob:bool=1"},
    {"ScatterElements",     "data indices updates",     "y",             ScatterElements,
     "axis:int=0 reduction:string=none"},
    {"ScatterNd",           "indices x shape",          "y",             ScatterNd},
    {"ScatterNdD",          "indices x",                "y",             ScatterNd,       "shape:list_int"},
    {"Select",              "condition x1 x2",          "y",             Select,          "", kMapped},
    {"SelectV2",            "condition then else",      "result",        SelectV2,        "", kMapped},
    {"Selu",                "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Shape",               "x",                        "y",             ShapeOf,         "dtype:int=3"},
    {"Shrink",              "input_x",                  "output_y",      Shrink,
     "lambd:float=0.5 bias:float=0", kMapped},
    {"Sigmoid",             "x",                        "y",             SameInOnnx,      "", kMapped},
    {"Sign",                "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"Sin",                 "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Sinh",                "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Size",                "x",                        "y",             SizeOf,          "dtype:int=3"},
    {"Slice",               "x offsets size",           "y",             Slice},
    {"SliceD",              "x",                        "y",             Slice,
     "offsets:list_int size:list_int"},
    {"SoftmaxV2",           "x",                        "y",             Softmax,         "axes:list_int=-1"},
    {"Softplus",            "x",                        "y",             RealInOnnx,      "", kMapped},
    {"SoftplusV2",          "x",                        "y",             SoftplusV2,
     "beta:float=1 threshold:float=20", kMapped},
    {"SoftShrink",          "input_x",                  "output_y",      SoftShrink,      "lambd:float=0.5", kKeptZero},
    {"Softsign",            "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"SpaceToDepth",        "x",                        "y",             SpaceToDepth,
     "block_size:int data_format:string=NHWC"},
    {"Split",               "split_dim x",              "y*",            Split,           "num_split:int"},
    {"SplitD",              "x",                        "y*",            Split,
     "split_dim:int num_split:int"},
    {"SplitV",              "x size_splits split_dim",  "y*",            SplitV,          "num_split:int"},
    {"SplitVD",             "x",                        "y*",            SplitV,
     "size_splits:list_int split_dim:int num_split:int"},
    {"Sqrt",                "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"Square",              "x",                        "y",             Square,          "", kKeptZero},
    {"SquaredDifference",   "x1 x2",                    "y",             SquaredDifference, "", kMapped},
    {"Squeeze",             "x",                        "y",             Squeeze,         "axis:list_int="},
    {"StridedSlice",        "x begin end strides",      "y",             StridedSlice,
     "begin_mask:int=0 end_mask:int=0 ellipsis_mask:int=0 new_axis_mask:int=0 shrink_axis_mask:int=0"},
    {"StridedSliceD",       "x",                        "y",             StridedSlice,
     "begin:list_int end:list_int strides:list_int begin_mask:int=0 end_mask:int=0 ellipsis_mask:int=0 "
     "new_axis_mask:int=0 shrink_axis_mask:int=0"},
    {"StridedSliceV2",      "x begin end axes? strides?", "y",           StridedSliceV2,
     "begin_mask:int=0 end_mask:int=0 ellipsis_mask:int=0 new_axis_mask:int=0 shrink_axis_mask:int=0"},
    {"Sub",                 "x1 x2",                    "y",             SameInOnnx,      "", kMapped},
    {"Swish",               "x",                        "y",             Swish,           "scale:float=1", kKeptZero},
    {"Tan",                 "x",                        "y",             RealInOnnx,      "", kKeptZero},
    {"Tanh",                "x",                        "y",             SameInOnnx,      "", kKeptZero},
    {"TensorScatterAdd",    "x indices updates",        "y",             ScatterAdd},
    {"TensorScatterUpdate", "x indices updates",        "y",             ScatterUpdate},
    {"ThresholdedRelu",     "x",                        "y",             WithAlpha,       "alpha:float=1", kKeptZero},
    {"Tile",                "x multiples",              "y",             Tile},
    {"TileD",               "x",                        "y",             Tile,            "multiples:list_int"},
    {"TopK",                "x k",                      "values indices", TopK,
     "sorted:bool=1 largest:bool=1 dim:int=-1"},
    {"TopKV2",              "x k",                      "values indices", TopK,
     "sorted:bool=1 largest:bool=1 dim:int=-1"},
    {"TransData",           "src",                      "dst",           TransData,
     "src_format:string dst_format:string group:int=1 groups:int=1 src_subformat:int=0 dst_subformat:int=0"},
    {"Transpose",           "x perm",                   "y",             Transpose},
    {"TransposeD",          "x",                        "y",             Transpose,       "perm:list_int"},
    {"Tril",                "x",                        "y",             Tril,            "diagonal:int=0"},
    {"Triu",                "x",                        "y",             Triu,            "diagonal:int=0"},
    {"Trunc",               "input_x",                  "output_y",      Trunc,           "", kKeptZero},
    {"TruncateDiv",         "x1 x2",                    "y",             TruncateDiv,     "", kMapped},
    {"TruncateMod",         "x1 x2",                    "y",             TruncateMod,     "", kMapped},
    {"Unique",              "x",                        "y idx",         Unique,          "out_idx:data_type=3"},
    {"Unpack",              "x",                        "y*",            Unpack,          "num:int axis:int=0"},
    {"Unsqueeze",           "x",                        "y",             Unsqueeze,       "axes:list_int="},
    {"Where",               "x",                        "y",             Where},
    {"ZerosLike",           "x",                        "y",             ZerosLike,       "", kKeptZero},
};
// clang-format on

}  // namespace

std::span<const Prototype> Prototypes() { return kPrototypes; }

const Prototype* FindPrototype(const SingleOpBuildParam& entry) {
  for (const Prototype& row : kPrototypes) {
    if (row.op == entry.op && (row.applies == nullptr || row.applies(entry))) return &row;
  }
  return nullptr;
}

size_t InputIndex(const SingleOpBuildParam& entry, std::string_view port) {
  const std::vector<std::string_view> ports = Words(FindPrototype(entry)->inputs, ' ');
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].substr(0, ports[i].find('?')) == port) return i;
  }
  return SIZE_MAX;
}

size_t ImageIndex(const SingleOpBuildParam& entry) {
  return std::min(InputIndex(entry, "x"), InputIndex(entry, "out_backprop"));
}

}  // namespace mortise::host::ascend
