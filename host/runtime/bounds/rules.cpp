#include "runtime/bounds/rules.hpp"

#include <map>
#include <ranges>

#include "base/error.hpp"
#include "graph/onnx/operators.hpp"

namespace mortise::host::bounds {
namespace {

struct RuleRow {
  Rule* rule;
  std::string_view operators;
};

// An operator that is not here bounds nothing, which is always safe.
constexpr RuleRow kRules[] = {
    {SameShape,
     "Acos Acosh Asin Asinh Atan Atanh Bernoulli BitCast BitwiseNot Celu Cos Cosh CumProd CumSum DequantizeLinear Elu "
     "Erf Exp EyeLike Gelu GroupNormalization Hardmax HardSigmoid HardSwish InstanceNormalization IsInf IsNaN "
     "LeakyRelu Log LogSoftmax LpNormalization LRN MeanVarianceNormalization Mish PRelu QuantizeLinear "
     "RandomNormalLike RandomUniformLike Reciprocal RegexFullMatch Relu ReverseSequence RMSNormalization "
     "RotaryEmbedding Round Scatter ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus "
     "Softsign Sqrt Swish Tan Tanh TensorScatter ThresholdedRelu Trilu"},
    {Elementwise,
     "Abs Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Cast Ceil Clip Div Equal Floor Greater GreaterOrEqual Less "
     "LessOrEqual Max Mean Min Mod Mul Neg Not Or Pow StringConcat Sub Sum Where Xor"},
    {GrowsWithFirstInput,
     "AffineGrid ArgMax ArgMin AveragePool BatchNormalization BlackmanWindow CausalConvWithState CenterCropPad Col2Im "
     "Conv ConvInteger ConvTranspose DeformConv DepthToSpace Det DFT Dropout DynamicQuantizeLinear GlobalAveragePool "
     "GlobalLpPool GlobalMaxPool GRU HammingWindow HannWindow LayerNormalization LpPool LSTM MaxPool MaxUnpool "
     "Multinomial OneHot QLinearConv ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
     "ReduceSum ReduceSumSquare RNN SpaceToDepth STFT TfIdfVectorizer Upsample"},
    {GrowsWithInputs,
     "Attention GatherElements GatherND GridSample LinearAttention MaxRoiPool NegativeLogLikelihoodLoss RoiAlign "
     "SoftmaxCrossEntropyLoss"},
    {Concat, "Concat"},
    {ConstantOfShape, "ConstantOfShape"},
    {Einsum, "Einsum"},
    {Expand, "Expand"},
    {Flatten, "Flatten"},
    {Gather, "Gather"},
    {Gemm, "Gemm"},
    {Identity, "Identity"},
    {MatMul, "MatMul MatMulInteger QLinearMatMul"},
    {Pad, "Pad"},
    {Range, "Range"},
    {ReduceProd, "ReduceProd"},
    {Reshape, "Reshape"},
    {Resize, "Resize"},
    {ShapeOf, "Shape"},
    {SizeOf, "Size"},
    {Slice, "Slice"},
    {Split, "Split"},
    {Squeeze, "Squeeze"},
    {Tile, "Tile"},
    {TopK, "TopK"},
    {Transpose, "Transpose"},
    {Unsqueeze, "Unsqueeze"},
};

}  // namespace

Rule* FindRule(const Operator& op) {
  static const auto rules = [] {
    std::map<std::string_view, Rule*> by_name;
    for (const RuleRow& row : kRules) {
      for (const auto name : std::views::split(row.operators, ' ')) by_name.emplace(name, row.rule);
    }
    return by_name;
  }();
  const auto found = rules.find(op.type);
  return op.domain.empty() && HasSchema(op) && found != rules.end() ? found->second : nullptr;
}

const Sizes& Call::Dims(size_t input) const {
  if (!Has(input)) Reject("input ", input, " is absent");
  return *inputs[input]->shape;
}

std::optional<Sizes> Call::List(size_t input, std::string_view attribute) const {
  if (!Has(input)) return std::ranges::to<Sizes>(node.op->Ints(attribute));
  const SymbolicTensor& tensor = *inputs[input];
  if (!tensor.may_have_elements()) return std::nullopt;
  Sizes list(*Product(*tensor.shape).number());
  for (size_t i = 0; i < list.size(); ++i) {
    const Size* whole = tensor.elements ? std::get_if<Size>(&(*tensor.elements)[i]) : nullptr;
    list[i] = whole != nullptr ? *whole : Size::Any();
  }
  return list;
}

std::optional<Shape> Call::ConstantList(size_t input, std::string_view attribute) const {
  const std::optional<Sizes> list = List(input, attribute);
  if (!list) return std::nullopt;
  Shape numbers;
  for (const Size& size : *list) {
    if (!size.number()) return std::nullopt;
    numbers.push_back(*size.number());
  }
  return numbers;
}

size_t ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) Reject("a tensor of rank ", rank, " has no axis ", axis);
  return axis < 0 ? axis + count : axis;
}

}  // namespace mortise::host::bounds
