// The table of aicpu's operators. To add one, write its kernel in any file of this store, and give it a row here.
// row.hpp describes the fields.
//
// An ONNX operator with no row is control flow, works on sequences or optionals, or is a function whose body the host
// runs in its place.
#include "operators.hpp"

#include "common/convert.hpp"
#include "row.hpp"

namespace mortise::aicpu {
namespace {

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
  return Ok();
}

// A few operators that compute with elements have schemas that allow every type.
Status CheckReal(Node node) {
  const DataType type = node.Input(0).type();
  return IsReal(type) ? Ok() : Refuse("arithmetic on ", type, " is not implemented");
}

Status CheckRealIfCombining(Node node) {
  const bool only_copies =
      node.StringAttr("mode", "nearest") == "nearest" && node.StringAttr("reduction", "none") == "none";
  return only_copies ? Ok() : CheckReal(node);
}

}  // namespace

Op ToOp(const Row& row) {
  const Op::Check check = [own_check = row.check](Node node) {
    if (Status status = CheckTensors(node); !status.ok()) return status;
    return own_check != nullptr ? own_check(node) : Ok();
  };
  Op op = row.prepare != nullptr ? Op(row.op_type, check, Op::Prepare(row.prepare))
                                 : Op(row.op_type, check, Kernel(row.kernel));
  op.Domain(row.domain.name).Versions(row.since, row.domain.newest_opset).Attributes(row.attributes).Plan(row.plan);
  op.Table(row.table);
  if (row.attributes.size() == 0) op.AllAttributes();
  if (row.is_random) op.NeverFold();
  if (row.any_lengths) op.AnyLengths();
  return op;
}

std::vector<Op> Operators() {
  // clang-format off
  const Row rows[] = {
      {"Abs", KERNEL(Abs)},
      {"Acos", KERNEL(Acos)},
      {"Acosh", KERNEL(Acosh)},
      {"Add", KERNEL(Add)},
      {"AffineGrid", KERNEL(AffineGrid)},
      {"And", KERNEL(And)},
      {"ArgMax", KERNEL(ArgMax)},
      {"ArgMin", KERNEL(ArgMin)},
      {"Asin", KERNEL(Asin)},
      {"Asinh", KERNEL(Asinh)},
      {"Atan", KERNEL(Atan)},
      {"Atanh", KERNEL(Atanh)},
      {"AveragePool", KERNEL(AveragePool)},
      {"BatchNormalization", KERNEL(BatchNormalization)},
      {.op_type = "Bernoulli", .prepare = PREPARE(PrepareBernoulli), .is_random = true},
      {"BitCast", KERNEL(BitCast)},
      {"BitShift", KERNEL(BitShift)},
      {"BitwiseAnd", KERNEL(BitwiseAnd)},
      {"BitwiseNot", KERNEL(BitwiseNot)},
      {"BitwiseOr", KERNEL(BitwiseOr)},
      {"BitwiseXor", KERNEL(BitwiseXor)},
      {.op_type = "Cast", .kernel = KERNEL(Cast), .since = 6},
      {"CausalConvWithState", KERNEL(CausalConvWithState)},
      {"Ceil", KERNEL(Ceil)},
      {"Celu", KERNEL(Celu)},
      {"CenterCropPad", KERNEL(CenterCropPad)},
      {"Clip", KERNEL(Clip)},
      {.op_type = "Col2Im", .kernel = KERNEL(Col2Im), .check = CheckReal},
      {"Compress", KERNEL(Compress)},
      {.op_type = "Concat", .kernel = KERNEL(Concat), .check = CheckAllGiven, .plan = PLAN(PlanConcat)},
      {"ConstantOfShape", KERNEL(ConstantOfShape)},
      {.op_type = "Conv", .kernel = KERNEL(Conv), .plan = PLAN(PlanConv), .any_lengths = false},
      {"ConvInteger", KERNEL(ConvInteger)},
      {"ConvTranspose", KERNEL(ConvTranspose)},
      {"Cos", KERNEL(Cos)},
      {"Cosh", KERNEL(Cosh)},
      {"CumProd", KERNEL(CumProd)},
      {"CumSum", KERNEL(CumSum)},
      {"DeformConv", KERNEL(DeformConv)},
      {"DepthToSpace", KERNEL(DepthToSpace)},
      {"DequantizeLinear", KERNEL(DequantizeLinear)},
      {.op_type = "DequantizePacked", .kernel = KERNEL(DequantizePacked), .check = CHECK(CheckDequantizePacked)},
      {"Det", KERNEL(Det)},
      {.op_type = "DFT", .prepare = PREPARE(PrepareDFT)},
      {"Div", KERNEL(Div)},
      {.op_type = "Dropout", .prepare = PREPARE(PrepareDropout), .is_random = true},
      {.op_type = "Einsum", .prepare = PREPARE(PrepareEinsum), .check = CheckAllGiven, .any_lengths = true},
      {"Elu", KERNEL(Elu)},
      {"Equal", KERNEL(Equal)},
      {"Erf", KERNEL(Erf)},
      {"Exp", KERNEL(Exp)},
      {"Expand", KERNEL(Expand)},
      {"Expm1", KERNEL(Expm1)},
      {"EyeLike", KERNEL(EyeLike)},
      {"Flatten", KERNEL(Reshape)},
      {"Floor", KERNEL(Floor)},
      {"Gather", KERNEL(Gather)},
      {"GatherElements", KERNEL(GatherElements)},
      {"GatherND", KERNEL(GatherND)},
      {"Gelu", KERNEL(Gelu)},
      {"Gemm", KERNEL(Gemm)},
      {"GlobalAveragePool", KERNEL(GlobalAveragePool)},
      {"GlobalLpPool", KERNEL(GlobalLpPool)},
      {"GlobalMaxPool", KERNEL(GlobalMaxPool)},
      {"Greater", KERNEL(Greater)},
      {"GreaterOrEqual", KERNEL(GreaterOrEqual)},
      {.op_type = "GridSample", .kernel = KERNEL(GridSample), .check = CheckReal},
      {"GroupedMatMul", KERNEL(GroupedMatMul)},
      {"GroupNormalization", KERNEL(GroupNormalization)},
      {.op_type = "GRU", .kernel = KERNEL(GRU), .since = 3},
      {"Hardmax", KERNEL(Hardmax)},
      {"HardSigmoid", KERNEL(HardSigmoid)},
      {"HardSwish", KERNEL(HardSwish)},
      {"Identity", KERNEL(Identity)},
      {"InstanceNormalization", KERNEL(InstanceNormalization)},
      {"IsInf", KERNEL(IsInf)},
      {"IsNaN", KERNEL(IsNaN)},
      {"LayerNormalization", KERNEL(LayerNormalization)},
      {"LeakyRelu", KERNEL(LeakyRelu)},
      {"Less", KERNEL(Less)},
      {"LessOrEqual", KERNEL(LessOrEqual)},
      {"Log", KERNEL(Log)},
      {"Log1p", KERNEL(Log1p)},
      {"LogCumSumExp", KERNEL(LogCumSumExp)},
      {"LogSoftmax", KERNEL(LogSoftmax)},
      {"LpNormalization", KERNEL(LpNormalization)},
      {"LpPool", KERNEL(LpPool)},
      {"LRN", KERNEL(LRN)},
      {"LSTM", KERNEL(LSTM)},
      {"MatMul", KERNEL(MatMul)},
      {"MatMulInteger", KERNEL(MatMulInteger)},
      {.op_type = "Max", .kernel = KERNEL(Max), .check = CheckAllGiven},
      {"MaxPool", KERNEL(MaxPool)},
      {"MaxRoiPool", KERNEL(MaxRoiPool)},
      {"MaxUnpool", KERNEL(MaxUnpool)},
      {.op_type = "Mean", .kernel = KERNEL(Mean), .check = CheckAllGiven},
      {"MeanVarianceNormalization", KERNEL(MeanVarianceNormalization)},
      {"MelWeightMatrix", KERNEL(MelWeightMatrix)},
      {.op_type = "Min", .kernel = KERNEL(Min), .check = CheckAllGiven},
      {"Mish", KERNEL(Mish)},
      {"Mod", KERNEL(Mod)},
      {"Mul", KERNEL(Mul)},
      {.op_type = "Multinomial", .prepare = PREPARE(PrepareMultinomial), .is_random = true},
      {"Neg", KERNEL(Neg)},
      {"NegativeLogLikelihoodLoss", KERNEL(NegativeLogLikelihoodLoss)},
      {"NonMaxSuppression", KERNEL(NonMaxSuppression)},
      {"NonZero", KERNEL(NonZero)},
      {"Not", KERNEL(Not)},
      {"OneHot", KERNEL(OneHot)},
      {"Or", KERNEL(Or)},
      {"Pack", KERNEL(Pack)},
      {.op_type = "Pad", .kernel = KERNEL(Pad), .since = 2},
      {"Pow", KERNEL(Pow)},
      {"PRelu", KERNEL(PRelu)},
      {"QLinearConv", KERNEL(QLinearConv)},
      {"QLinearMatMul", KERNEL(QLinearMatMul)},
      {"QuantizeLinear", KERNEL(QuantizeLinear)},
      {.op_type = "RandomNormal", .prepare = PREPARE(PrepareRandomNormal), .is_random = true},
      {.op_type = "RandomNormalLike", .prepare = PREPARE(PrepareRandomNormal), .is_random = true},
      {.op_type = "RandomUniform", .prepare = PREPARE(PrepareRandomUniform), .is_random = true},
      {.op_type = "RandomUniformLike", .prepare = PREPARE(PrepareRandomUniform), .is_random = true},
      {"Range", KERNEL(Range)},
      {"Reciprocal", KERNEL(Reciprocal)},
      {"ReduceL1", KERNEL(ReduceL1)},
      {"ReduceL2", KERNEL(ReduceL2)},
      {"ReduceLogSum", KERNEL(ReduceLogSum)},
      {"ReduceLogSumExp", KERNEL(ReduceLogSumExp)},
      {"ReduceMax", KERNEL(ReduceMax)},
      {"ReduceMean", KERNEL(ReduceMean)},
      {"ReduceMin", KERNEL(ReduceMin)},
      {"ReduceProd", KERNEL(ReduceProd)},
      {"ReduceSum", KERNEL(ReduceSum)},
      {"ReduceSumSquare", KERNEL(ReduceSumSquare)},
      {.op_type = "RegexFullMatch", .prepare = PREPARE(PrepareRegexFullMatch), .check = CHECK(CheckRegexFullMatch)},
      {"Relu", KERNEL(Relu)},
      {.op_type = "Reshape", .kernel = KERNEL(Reshape), .since = 5},
      {.op_type = "Resize", .kernel = KERNEL(Resize), .check = CheckRealIfCombining, .any_lengths = false},
      {"ReverseSequence", KERNEL(ReverseSequence)},
      {"RNN", KERNEL(RNN)},
      {"RoiAlign", KERNEL(RoiAlign)},
      {"RotaryEmbedding", KERNEL(RotaryEmbedding)},
      {"Round", KERNEL(Round)},
      {"Scatter", KERNEL(ScatterElements)},
      {.op_type = "ScatterElements", .kernel = KERNEL(ScatterElements), .check = CheckRealIfCombining,
       .plan = PLAN(PlanScatter)},
      {.op_type = "ScatterND", .kernel = KERNEL(ScatterND), .check = CheckRealIfCombining, .plan = PLAN(PlanScatter)},
      {"Selu", KERNEL(Selu)},
      {.op_type = "Shape", .kernel = KERNEL(ShapeOf), .plan = PLAN(PlanShapeOnly)},
      {"Shrink", KERNEL(Shrink)},
      {"Sigmoid", KERNEL(Sigmoid)},
      {"Sign", KERNEL(Sign)},
      {"Sin", KERNEL(Sin)},
      {"Sinh", KERNEL(Sinh)},
      {.op_type = "Size", .kernel = KERNEL(SizeOf), .plan = PLAN(PlanShapeOnly)},
      {"Slice", KERNEL(Slice)},
      {"Softmax", KERNEL(Softmax)},
      {"Softplus", KERNEL(Softplus)},
      {"Softsign", KERNEL(Softsign)},
      {"SpaceToDepth", KERNEL(SpaceToDepth)},
      {.op_type = "Split", .kernel = KERNEL(Split), .since = 2},
      {"Sqrt", KERNEL(Sqrt)},
      {"Squeeze", KERNEL(Reshape)},
      {.op_type = "STFT", .prepare = PREPARE(PrepareSTFT)},
      {"StringConcat", KERNEL(StringConcat)},
      {.op_type = "StringNormalizer", .prepare = PREPARE(PrepareStringNormalizer)},
      {"StringSplit", KERNEL(StringSplit)},
      {"Sub", KERNEL(Sub)},
      {.op_type = "Sum", .kernel = KERNEL(Sum), .check = CheckAllGiven},
      {"Swish", KERNEL(Swish)},
      {"Tan", KERNEL(Tan)},
      {"Tanh", KERNEL(Tanh)},
      {.op_type = "TensorScatter", .kernel = KERNEL(TensorScatter), .plan = PLAN(PlanScatter)},
      {.op_type = "TfIdfVectorizer", .prepare = PREPARE(PrepareTfIdfVectorizer), .table = TABLE(TfIdfVectorizerTable)},
      {"ThresholdedRelu", KERNEL(ThresholdedRelu)},
      {.op_type = "Tile", .kernel = KERNEL(Tile), .since = 6},
      {"TopK", KERNEL(TopK)},
      {"Transpose", KERNEL(Transpose)},
      {"Trilu", KERNEL(Trilu)},
      {"Unique", KERNEL(Unique)},
      {"Unpack", KERNEL(Unpack)},
      {"Unsqueeze", KERNEL(Reshape)},
      {.op_type = "Upsample", .kernel = KERNEL(Resize), .since = 7, .check = CheckRealIfCombining, .any_lengths = false},
      {"Where", KERNEL(Where)},
      {"Xor", KERNEL(Xor)},

      {.op_type = MORTISE_TRANS_DATA, .kernel = KERNEL(TransData), .domain = kMortise,
       .attributes = {"dst_format", "src_format"}, .check = CHECK(CheckTransData), .plan = PLAN(PlanTransData),
       .any_lengths = false},
  };
  // clang-format on
  std::vector<Op> ops = MlOperators();
  for (const Row& row : rows) ops.push_back(ToOp(row));
  return ops;
}

}  // namespace mortise::aicpu
