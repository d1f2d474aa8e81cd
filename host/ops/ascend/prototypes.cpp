#include "ops/ascend/prototypes.hpp"

#include "graph/elements.hpp"
#include "ops/ascend/decompositions.hpp"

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

using enum Padding;

// clang-format off
constexpr Prototype kPrototypes[] = {
    {"Abs",             "x",                        "y",                SameInOnnx,      "", kKeptZero},
    {"Add",             "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"AddN",            "x*",                       "y",                AddN,            "N:int", kMapped},
    {"Adds",            "x",                        "y",                Adds,            "value:float", kMapped},
    {"ArgMaxD",         "x",                        "y",                ArgMax,          "dimension:int dtype:data_type=9"},
    {"ArgMaxV2",        "x dimension",              "y",                ArgMax,          "dtype:data_type=9"},
    {"ArgMaxWithValue", "x",                        "indice values",    ArgMaxWithValue, "dimension:int keep_dims:bool=0"},
    {"AvgPool",         "x",                        "y",                AvgPool,
     "ksize:list_int strides:list_int padding:string data_format:string=NHWC", kOfImages},
    {"BatchMatMul",     "x1 x2",                    "y",                BatchMatMul,
     "adj_x1:bool=0 adj_x2:bool=0", kOfMatrices},
    {"BatchMatMulV2",   "x1 x2 bias? offset_w?",    "y",                BatchMatMul,
     "adj_x1:bool=0 adj_x2:bool=0 offset_x:int=0", kOfMatrices},
    {"BiasAdd",         "x bias",                   "y",                BiasAdd,
     "data_format:string=NHWC", kOfBiasedAxis},
    {"Cast",            "x",                        "y",                Identity,        "dst_type:int", kKeptZero},
    {"Concat",          "concat_dim x*",            "y",                ConcatAxisFirst, "N:int", kMixed, HasAxisFirst},
    {"Concat",          "x* concat_dim",            "y",                ConcatAxisLast,  "N:int"},
    {"ConcatD",         "x*",                       "y",                ConcatD,         "concat_dim:int N:int"},
    {"ConcatV2",        "x* concat_dim",            "y",                ConcatAxisLast,  "N:int"},
    {"ConcatV2D",       "x*",                       "y",                ConcatD,         "concat_dim:int N:int"},
    {"Const",           "",                         "y",                Const,           "value:any"},
    {"Constant",        "",                         "y",                Const,           "value:any"},
    {"Conv2D",          "x filter bias? offset_w?", "y",                Conv2D,
     "strides:list_int pads:list_int dilations:list_int=1,1,1,1 groups:int=1 data_format:string=NHWC offset_x:int=0",
     kOfImages},
    {"Data",            "x",                        "y",                Identity,        "index:int=0", kKeptZero},
    {"DepthwiseConv2D", "x filter bias? offset_w?", "y",                DepthwiseConv2D,
     "strides:list_int dilations:list_int=1,1,1,1 pads:list_int data_format:string=NHWC offset_x:int=0", kOfImages},
    {"Div",             "x1 x2",                    "y",                Div,             "", kMapped},
    {"Equal",           "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"Exp",             "x",                        "y",                Exp,
     "base:float=-1 scale:float=1 shift:float=0", kMapped},
    {"ExpandDims",      "x axis",                   "y",                Unsqueeze},
    {"Fill",            "dims value",               "y",                Fill},
    {"Flatten",         "x",                        "y",                Flatten,         "axis:int=1"},
    {"Gather",          "x indices",                "y",                Gather,
     "validate_indices:bool=1 batch_dims:int=0"},
    {"GatherV2",        "x indices axis",           "y",                GatherV2,        "batch_dims:int=0"},
    {"GatherV2D",       "x indices",                "y",                GatherV2,        "axis:int batch_dims:int=0"},
    {"Gelu",            "x",                        "y",                SameInOnnx,      "", kKeptZero},
    {"GEMM",            "a b c alpha beta",         "y",                Gemm,
     "transpose_a:bool=0 transpose_b:bool=0", kOfMatrices},
    {"Greater",         "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"Identity",        "x",                        "y",                Identity,        "", kKeptZero},
    {"LayerNorm",       "x gamma beta",             "y mean variance",  LayerNorm,
     "begin_norm_axis:int=0 begin_params_axis:int=0 epsilon:float=1e-7"},
    {"LeakyRelu",       "x",                        "y",                LeakyRelu,
     "negative_slope:float=0", kKeptZero},
    {"Less",            "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"Log",             "x",                        "y",                Log,
     "base:float=-1 scale:float=1 shift:float=0", kMapped},
    {"LogSoftmaxV2",    "logits",                   "logsoftmax",       LogSoftmax,      "axes:list_int=-1"},
    {"MatMul",          "x1 x2 bias?",              "y",                MatMul,
     "transpose_x1:bool=0 transpose_x2:bool=0", kOfMatrices},
    {"MatMulV2",        "x1 x2 bias? offset_w?",    "y",                MatMul,
     "transpose_x1:bool=0 transpose_x2:bool=0 offset_x:int=0", kOfMatrices},
    {"Maximum",         "x1 x2",                    "y",                Maximum,         "", kMapped},
    {"MaxPool",         "x",                        "y",                MaxPool,
     "ksize:list_int strides:list_int padding:string data_format:string=NHWC", kOfImages},
    {"MaxPoolV3",       "x",                        "y",                MaxPoolV3,
     "ksize:list_int strides:list_int padding_mode:string=CALCULATED pads:list_int=0,0,0,0 data_format:string=NCHW "
     "global_pooling:bool=0 ceil_mode:bool=0", kOfImages},
    {"Minimum",         "x1 x2",                    "y",                Minimum,         "", kMapped},
    {"Mul",             "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"Muls",            "x",                        "y",                Muls,            "value:float", kKeptZero},
    {"Neg",             "x",                        "y",                SameInOnnx,      "", kKeptZero},
    {"Pack",            "x*",                       "y",                Pack,            "axis:int=0 N:int"},
    {"Pad",             "x paddings",               "y",                Pad},
    {"Pooling",         "x",                        "y",                Pooling,
     "mode:int=0 global_pooling:bool=0 window:list_int=1,1 stride:list_int=1,1 pad:list_int=0,0,0,0 "
     "dilation:list_int=1,1,1,1 ceil_mode:int=0 data_format:string=NCHW", kOfImages},
    {"Pow",             "x1 x2",                    "y",                Pow,             "", kMapped},
    {"RealDiv",         "x1 x2",                    "y",                Div,             "", kMapped},
    {"ReduceMax",       "x axes",                   "y",                ReduceMax,       "keep_dims:bool=0"},
    {"ReduceMaxD",      "x",                        "y",                ReduceMax,       "axes:list_int keep_dims:bool=0"},
    {"ReduceMean",      "x axes",                   "y",                ReduceMean,
     "keep_dims:bool=0 noop_with_empty_axes:bool=1"},
    {"ReduceMeanD",     "x",                        "y",                ReduceMean,
     "axes:list_int keep_dims:bool=0 noop_with_empty_axes:bool=0"},
    {"ReduceSum",       "x axes",                   "y",                ReduceSum,       "keep_dims:bool=0"},
    {"ReduceSumD",      "x",                        "y",                ReduceSum,       "axes:list_int keep_dims:bool=0"},
    {"Relu",            "x",                        "y",                Relu,            "", kKeptZero},
    {"Relu6",           "x",                        "y",                Relu6,           "", kKeptZero},
    {"Reshape",         "x shape",                  "y",                Reshape,         "axis:int=0 num_axes:int=-1"},
    {"Rsqrt",           "x",                        "y",                Rsqrt,           "", kMapped},
    {"Select",          "condition x1 x2",          "y",                Select,          "", kMapped},
    {"Shape",           "x",                        "y",                ShapeOf,         "dtype:int=3"},
    {"Sigmoid",         "x",                        "y",                SameInOnnx,      "", kMapped},
    {"Size",            "x",                        "y",                SizeOf,          "dtype:int=3"},
    {"Slice",           "x offsets size",           "y",                Slice},
    {"SliceD",          "x",                        "y",                Slice,           "offsets:list_int size:list_int"},
    {"SoftmaxV2",       "x",                        "y",                Softmax,         "axes:list_int=-1"},
    {"Split",           "split_dim x",              "y*",               Split,           "num_split:int"},
    {"SplitD",          "x",                        "y*",               SplitD,          "split_dim:int num_split:int"},
    {"SplitVD",         "x",                        "y*",               SplitVD,
     "size_splits:list_int split_dim:int num_split:int"},
    {"Sqrt",            "x",                        "y",                SameInOnnx,      "", kKeptZero},
    {"Square",          "x",                        "y",                Square,          "", kKeptZero},
    {"Squeeze",         "x",                        "y",                Squeeze,         "axis:list_int="},
    {"Sub",             "x1 x2",                    "y",                SameInOnnx,      "", kMapped},
    {"Tanh",            "x",                        "y",                SameInOnnx,      "", kKeptZero},
    {"Tile",            "x multiples",              "y",                Tile},
    {"TopK",            "x k",                      "values indices",   TopK,
     "sorted:bool=1 largest:bool=1 dim:int=-1"},
    {"TopKV2",          "x k",                      "values indices",   TopK,
     "sorted:bool=1 largest:bool=1 dim:int=-1"},
    {"TransData",       "src",                      "dst",              TransData,
     "src_format:string dst_format:string group:int=1 groups:int=1 src_subformat:int=0 dst_subformat:int=0"},
    {"Transpose",       "x perm",                   "y",                Transpose},
    {"TransposeD",      "x",                        "y",                Transpose,       "perm:list_int"},
    {"Unique",          "x",                        "y idx",            Unique,          "out_idx:data_type=3"},
    {"Unsqueeze",       "x",                        "y",                Unsqueeze,       "axes:list_int="},
    {"Where",           "x",                        "y",                Where},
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

}  // namespace mortise::host::ascend
