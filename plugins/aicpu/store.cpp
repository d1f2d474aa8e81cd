// aicpu: every ONNX operator and data type, plainly written. It is the reference that other stores are judged by.
//
// An operator with no row here is control flow, works on sequences or optionals, or is an ONNX function whose body
// the host runs in its place.
#include "common/convert.hpp"
#include "generators/session.hpp"
#include "kernels.hpp"
#include "mortise/plugin.hpp"

namespace mortise::aicpu {
namespace {

constexpr int kCost = 30;

// A kernel implements every attribute and type of every version up to this one. A later meaning is refused.
constexpr int kNewestOpset = 27;

Status CheckTensors(Node node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.Input(i) && !node.Input(i).is_tensor())
      return Refuse("input ", i, " is no tensor; only tensors are implemented");
  }
  return Ok();
}

// The schema of a variadic operator lets a model leave out an input, but gives that no meaning.
Status CheckAllGiven(Node node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.Input(i)) return Refuse("input ", i, " is left out");
  }
  return CheckTensors(node);
}

// A few operators that compute with elements have schemas that allow every type.
Status CheckReal(Node node) {
  const DataType type = node.Input(0).type();
  return IsReal(type) ? CheckTensors(node) : Refuse("arithmetic on ", type, " is not implemented");
}

Status CheckRealIfCombining(Node node) {
  const bool only_copies =
      node.StringAttr("mode", "nearest") == "nearest" && node.StringAttr("reduction", "none") == "none";
  return only_copies ? CheckTensors(node) : CheckReal(node);
}

struct Row {
  const char* op_type;
  KernelFunction* kernel;
  int since = 1;
  CheckFunction* check = CheckTensors;
  PlanFunction* plan = nullptr;
};

constexpr Row kRows[] = {
    {"Abs", Abs},
    {"Acos", Acos},
    {"Acosh", Acosh},
    {"Add", Add},
    {"AffineGrid", AffineGrid},
    {"And", And},
    {"ArgMax", ArgMax},
    {"ArgMin", ArgMin},
    {"Asin", Asin},
    {"Asinh", Asinh},
    {"Atan", Atan},
    {"Atanh", Atanh},
    {"AveragePool", AveragePool},
    {"BatchNormalization", BatchNormalization},
    {"BitCast", BitCast},
    {"BitShift", BitShift},
    {"BitwiseAnd", BitwiseAnd},
    {"BitwiseNot", BitwiseNot},
    {"BitwiseOr", BitwiseOr},
    {"BitwiseXor", BitwiseXor},
    {.op_type = "Cast", .kernel = Cast, .since = 6},
    {"CausalConvWithState", CausalConvWithState},
    {"Ceil", Ceil},
    {"Celu", Celu},
    {"CenterCropPad", CenterCropPad},
    {"Clip", Clip},
    {.op_type = "Col2Im", .kernel = Col2Im, .check = CheckReal},
    {"Compress", Compress},
    {.op_type = "Concat", .kernel = Concat, .check = CheckAllGiven},
    {"ConstantOfShape", ConstantOfShape},
    {.op_type = "Conv", .kernel = Conv, .plan = PlanConv},
    {"ConvInteger", ConvInteger},
    {"ConvTranspose", ConvTranspose},
    {"Cos", Cos},
    {"Cosh", Cosh},
    {"CumProd", CumProd},
    {"CumSum", CumSum},
    {"DeformConv", DeformConv},
    {"DepthToSpace", DepthToSpace},
    {"DequantizeLinear", DequantizeLinear},
    {"Det", Det},
    {"DFT", DFT},
    {"Div", Div},
    {.op_type = "Einsum", .kernel = Einsum, .check = CheckAllGiven},
    {"Elu", Elu},
    {"Equal", Equal},
    {"Erf", Erf},
    {"Exp", Exp},
    {"Expand", Expand},
    {"EyeLike", EyeLike},
    {"Flatten", Reshape},
    {"Floor", Floor},
    {"Gather", Gather},
    {"GatherElements", GatherElements},
    {"GatherND", GatherND},
    {"Gelu", Gelu},
    {"Gemm", Gemm},
    {"GlobalAveragePool", GlobalAveragePool},
    {"GlobalLpPool", GlobalLpPool},
    {"GlobalMaxPool", GlobalMaxPool},
    {"Greater", Greater},
    {"GreaterOrEqual", GreaterOrEqual},
    {.op_type = "GridSample", .kernel = GridSample, .check = CheckReal},
    {"GroupNormalization", GroupNormalization},
    {.op_type = "GRU", .kernel = GRU, .since = 3},
    {"Hardmax", Hardmax},
    {"HardSigmoid", HardSigmoid},
    {"HardSwish", HardSwish},
    {"Identity", Identity},
    {"InstanceNormalization", InstanceNormalization},
    {"IsInf", IsInf},
    {"IsNaN", IsNaN},
    {"LayerNormalization", LayerNormalization},
    {"LeakyRelu", LeakyRelu},
    {"Less", Less},
    {"LessOrEqual", LessOrEqual},
    {"Log", Log},
    {"LogSoftmax", LogSoftmax},
    {"LpNormalization", LpNormalization},
    {"LpPool", LpPool},
    {"LRN", LRN},
    {"LSTM", LSTM},
    {"MatMul", MatMul},
    {"MatMulInteger", MatMulInteger},
    {.op_type = "Max", .kernel = Max, .check = CheckAllGiven},
    {"MaxPool", MaxPool},
    {"MaxRoiPool", MaxRoiPool},
    {"MaxUnpool", MaxUnpool},
    {.op_type = "Mean", .kernel = Mean, .check = CheckAllGiven},
    {"MeanVarianceNormalization", MeanVarianceNormalization},
    {"MelWeightMatrix", MelWeightMatrix},
    {.op_type = "Min", .kernel = Min, .check = CheckAllGiven},
    {"Mish", Mish},
    {"Mod", Mod},
    {"Mul", Mul},
    {"Neg", Neg},
    {"NegativeLogLikelihoodLoss", NegativeLogLikelihoodLoss},
    {"NonMaxSuppression", NonMaxSuppression},
    {"NonZero", NonZero},
    {"Not", Not},
    {"OneHot", OneHot},
    {"Or", Or},
    {.op_type = "Pad", .kernel = Pad, .since = 2},
    {"Pow", Pow},
    {"PRelu", PRelu},
    {"QLinearConv", QLinearConv},
    {"QLinearMatMul", QLinearMatMul},
    {"QuantizeLinear", QuantizeLinear},
    {"Range", Range},
    {"Reciprocal", Reciprocal},
    {"ReduceL1", ReduceL1},
    {"ReduceL2", ReduceL2},
    {"ReduceLogSum", ReduceLogSum},
    {"ReduceLogSumExp", ReduceLogSumExp},
    {"ReduceMax", ReduceMax},
    {"ReduceMean", ReduceMean},
    {"ReduceMin", ReduceMin},
    {"ReduceProd", ReduceProd},
    {"ReduceSum", ReduceSum},
    {"ReduceSumSquare", ReduceSumSquare},
    {.op_type = "RegexFullMatch", .kernel = RegexFullMatch, .check = CheckRegex},
    {"Relu", Relu},
    {.op_type = "Reshape", .kernel = Reshape, .since = 5},
    {.op_type = "Resize", .kernel = Resize, .check = CheckRealIfCombining},
    {"ReverseSequence", ReverseSequence},
    {"RNN", RNN},
    {"RoiAlign", RoiAlign},
    {"RotaryEmbedding", RotaryEmbedding},
    {"Round", Round},
    {"Scatter", ScatterElements},
    {.op_type = "ScatterElements", .kernel = ScatterElements, .check = CheckRealIfCombining},
    {.op_type = "ScatterND", .kernel = ScatterND, .check = CheckRealIfCombining},
    {"Selu", Selu},
    {.op_type = "Shape", .kernel = ShapeOf, .plan = PlanShapeOnly},
    {"Shrink", Shrink},
    {"Sigmoid", Sigmoid},
    {"Sign", Sign},
    {"Sin", Sin},
    {"Sinh", Sinh},
    {.op_type = "Size", .kernel = SizeOf, .plan = PlanShapeOnly},
    {"Slice", Slice},
    {"Softmax", Softmax},
    {"Softplus", Softplus},
    {"Softsign", Softsign},
    {"SpaceToDepth", SpaceToDepth},
    {.op_type = "Split", .kernel = Split, .since = 2},
    {"Sqrt", Sqrt},
    {"Squeeze", Reshape},
    {"STFT", STFT},
    {"StringConcat", StringConcat},
    {"StringNormalizer", StringNormalizer},
    {"StringSplit", StringSplit},
    {"Sub", Sub},
    {.op_type = "Sum", .kernel = Sum, .check = CheckAllGiven},
    {"Swish", Swish},
    {"Tan", Tan},
    {"Tanh", Tanh},
    {"TensorScatter", TensorScatter},
    {"TfIdfVectorizer", TfIdfVectorizer},
    {"ThresholdedRelu", ThresholdedRelu},
    {.op_type = "Tile", .kernel = Tile, .since = 6},
    {"TopK", TopK},
    {"Transpose", Transpose},
    {"Trilu", Trilu},
    {"Unique", Unique},
    {"Unsqueeze", Reshape},
    {.op_type = "Upsample", .kernel = Resize, .since = 7, .check = CheckRealIfCombining},
    {"Where", Where},
    {"Xor", Xor},
};

constexpr std::pair<const char*, RandomKernelFunction*> kRandomRows[] = {
    {"Bernoulli", Bernoulli},
    {"Dropout", Dropout},
    {"Multinomial", Multinomial},
    {"RandomNormal", RandomNormal},
    {"RandomNormalLike", RandomNormal},
    {"RandomUniform", RandomUniform},
    {"RandomUniformLike", RandomUniform},
};

Op::Prepare CountingLaunches(RandomKernelFunction* kernel) {
  return [kernel](const KernelSetup& setup) -> Kernel {
    std::atomic<uint64_t>& launches = static_cast<Session&>(setup.session).LaunchesOf(setup.node);
    return [kernel, &launches](const KernelContext& context) { kernel(context, launches++); };
  };
}

std::vector<Op> Ops() {
  std::vector<Op> ops;
  for (const Row& row : kRows) {
    Op& op = ops.emplace_back(row.op_type, row.check, Kernel(row.kernel));
    op.Versions(row.since, kNewestOpset).AllAttributes().Plan(row.plan);
  }
  for (const auto& [op_type, kernel] : kRandomRows) {
    ops.emplace_back(op_type, CheckTensors, CountingLaunches(kernel));
    ops.back().Versions(1, kNewestOpset).AllAttributes().NeverFold();
  }
  ops.emplace_back(MORTISE_TRANS_DATA, CheckTransData, Kernel(TransData));
  ops.back().Domain(MORTISE_DOMAIN).Attributes({"src_format", "dst_format"}).Plan(PlanTransData);
  return ops;
}

class AiCpuStore final : public KernelStore {
 public:
  AiCpuStore()
      : KernelStore({.name = "aicpu",
                     .version = MORTISE_VERSION,
                     .compatibility_key = "1",
                     .is_reference = true,
                     .prefers_float32 = true},
                    Ops(), kCost) {}

  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    session = std::make_unique<Session>(options);
    return Ok();
  }
};

}  // namespace
}  // namespace mortise::aicpu

MORTISE_PLUGIN(mortise::aicpu::AiCpuStore)
